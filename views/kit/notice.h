#pragma once

#include "views/kit/theme.h"

#include <QFrame>

#include <functional>

class QHBoxLayout;
class QLabel;

namespace tl {

/// For the warnings of a job, which the window shows nowhere else.
inline constexpr qsizetype mostWarningLines = 10;

/// The first lines for a notice's detail, and a count of the rest.
QString firstFew(const QStringList& lines, qsizetype mostLines = 3);

/// A coloured strip with a message: the window's way to report something without blocking it.
class Notice final : public QFrame {
    Q_OBJECT

public:
    explicit Notice(QWidget* parent = nullptr);

    /// A headline, a sentence, and a quieter line below them.
    void setMessage(Tone tone, const QString& text, const QString& detail = {}, const QString& figures = {});
    /// Adds a sentence and some code to copy, until the next message.
    void setCode(const QString& advice, const QString& code);
    /// All its lines.
    QString text() const;
    /// Adds a button that removes the notice and then calls `action`, if there is one.
    void addButton(const QString& label, std::function<void()> action = {});

private:
    QHBoxLayout* m_layout;
    QLabel* m_text;
    QLabel* m_detail;
    QLabel* m_figures;
    QLabel* m_advice;
    QLabel* m_code;
    QWidget* m_codeRow;
};

/// Notices that stay until they are dismissed or pushed out by newer ones.
class NoticeStack final : public QWidget {
    Q_OBJECT

public:
    explicit NoticeStack(QWidget* parent = nullptr);

    void clear();

    /// The notice goes when it is dismissed, so keep it in a `QPointer` if at all.
    Notice* post(Tone tone, const QString& text, const QString& detail = {}, const QString& actionLabel = {},
                 std::function<void()> action = {});
    /// The same without a button to dismiss it, for what the user must keep in mind until they act on it.
    Notice* postLasting(Tone tone, const QString& text, const QString& detail, const QString& actionLabel,
                        std::function<void()> action);

private:
    void keepNewest(int count);
};

} // namespace tl
