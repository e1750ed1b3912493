#pragma once

#include <QWidget>

class QAction;

namespace tl {

/// Something that a click opens.
struct StartEntry {
    /// As it would be typed.
    QString path;
    QString name;
    /// The folder that holds it, or `@` and the revision of a model.
    QString where;
    /// Empty if it is not known.
    QString size;
};

/// What the window shows while nothing is open.
class StartPage final : public QWidget {
    Q_OBJECT

public:
    /// Each action gets a button; the first is the main one. `sample` gets a link.
    StartPage(const QList<QAction*>& actions, QAction* sample, QWidget* parent = nullptr);

    void setRecent(const QList<StartEntry>& entries);
    void setCachedModels(const QList<StartEntry>& entries);

signals:
    void pathChosen(const QString& path);
    void shownAgain();

protected:
    void showEvent(QShowEvent* event) override;

private:
    class Shelf;

    Shelf* m_recent;
    Shelf* m_cached;
};

} // namespace tl
