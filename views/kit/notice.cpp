#include "views/kit/notice.h"

#include "views/kit/controls.h"

#include <QBoxLayout>
#include <QClipboard>
#include <QGuiApplication>
#include <QLabel>
#include <QPushButton>

namespace tl {

QString firstFew(const QStringList& lines, qsizetype mostLines)
{
    // Saying that there is one more would take that one's line.
    if (lines.size() <= mostLines + 1)
        return lines.join('\n');
    return lines.mid(0, mostLines).join('\n') + Notice::tr("\nAnd %1 more.").arg(lines.size() - mostLines);
}

Notice::Notice(QWidget* parent)
    : QFrame(parent),
      m_layout(new QHBoxLayout(this)),
      m_text(makeHeading(1.0)),
      m_detail(makeLabel()),
      m_figures(makeLabel({}, Tone::Muted)),
      m_advice(makeLabel()),
      m_code(makeLabel()),
      m_codeRow(new QWidget)
{
    setProperty("role", "notice");

    auto* lines = new QVBoxLayout;
    lines->setSpacing(2);
    for (QLabel* line : {m_text, m_detail, m_figures, m_advice}) {
        line->setTextInteractionFlags(Qt::TextSelectableByMouse);
        lines->addWidget(line);
    }
    m_code->setProperty("role", "code");
    m_code->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_code->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred); // A long path must not widen the window.
    QPushButton* copy = makeButton(tr("Copy"), tr("Copy this code"), "link");
    auto* code = new QHBoxLayout(m_codeRow);
    code->setContentsMargins({});
    code->addWidget(m_code, 1);
    code->addWidget(copy);
    lines->addWidget(m_codeRow);
    connect(copy, &QPushButton::clicked, this, [this] { QGuiApplication::clipboard()->setText(m_code->text()); });
    setCode({}, {});
    m_layout->setContentsMargins(12, 6, 10, 6);
    m_layout->addLayout(lines, 1);
}

void Notice::setMessage(Tone tone, const QString& text, const QString& detail, const QString& figures)
{
    setTone(this, tone);
    m_text->setText(text);
    m_detail->setText(detail);
    m_detail->setVisible(!detail.isEmpty());
    m_figures->setText(figures);
    m_figures->setVisible(!figures.isEmpty());
    setCode({}, {});
}

void Notice::setCode(const QString& advice, const QString& code)
{
    m_advice->setText(advice);
    m_code->setText(code);
    m_advice->setVisible(!code.isEmpty());
    m_codeRow->setVisible(!code.isEmpty());
}

QString Notice::text() const
{
    const QString code = m_code->text().isEmpty() ? QString() : '\n' + m_advice->text() + '\n' + m_code->text();
    return m_text->text() + '\n' + m_detail->text() + '\n' + m_figures->text() + code;
}

void Notice::addButton(const QString& label, std::function<void()> action)
{
    QPushButton* button = makeButton(label, {}, "link");
    m_layout->addWidget(button, 0, Qt::AlignVCenter);
    connect(button, &QPushButton::clicked, this, [this, then = std::move(action)] {
        hide();
        deleteLater();
        if (then)
            then();
    });
}

NoticeStack::NoticeStack(QWidget* parent) : QWidget(parent)
{
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
}

Notice* NoticeStack::post(Tone tone, const QString& text, const QString& detail, const QString& actionLabel,
                          std::function<void()> action)
{
    Notice* notice = postLasting(tone, text, detail, actionLabel, std::move(action));
    notice->addButton(tr("Dismiss"));
    return notice;
}

Notice* NoticeStack::postLasting(Tone tone, const QString& text, const QString& detail, const QString& actionLabel,
                                 std::function<void()> action)
{
    constexpr int mostNotices = 4;
    keepNewest(mostNotices - 1);
    auto* notice = new Notice(this);
    notice->setMessage(tone, text, detail);
    if (action)
        notice->addButton(actionLabel, std::move(action));
    layout()->addWidget(notice);
    return notice;
}

void NoticeStack::clear()
{
    keepNewest(0);
}

void NoticeStack::keepNewest(int count)
{
    while (layout()->count() > count) {
        const std::unique_ptr<QLayoutItem> oldest(layout()->takeAt(0));
        oldest->widget()->hide();
        oldest->widget()->deleteLater();
    }
}

} // namespace tl
