#include "views/shell/start_page.h"

#include "views/kit/controls.h"
#include "views/kit/plain_text.h"

#include <QAction>
#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>

namespace tl {
namespace {

constexpr int columnWidth = 580;

QLabel* centered(QLabel* label)
{
    label->setAlignment(Qt::AlignCenter);
    return label;
}

} // namespace

StartPage::StartPage(const QList<QAction*>& actions, QWidget* parent)
    : QWidget(parent), m_recentTitle(makeLabel(tr("Recent"), Tone::Muted)), m_recent(new QVBoxLayout)
{
    useSurface(this);
    QLabel* logo = makeLabel();
    logo->setPixmap(QIcon(":/icons/tensorloupe.svg").pixmap(QSize(88, 88), devicePixelRatioF()));
    QLabel* title = makeHeading(2.2);
    title->setText("Tensorloupe");

    auto* buttons = new QHBoxLayout;
    for (QAction* action : actions) {
        QPushButton* button =
            makeButton(action->iconText() + "…", action->toolTip(), action == actions.first() ? "primary" : "");
        button->setMinimumHeight(36);
        connect(button, &QPushButton::clicked, action, &QAction::trigger);
        buttons->addWidget(button, 1);
    }

    auto* column = new QWidget;
    column->setFixedWidth(columnWidth);
    auto* layout = new QVBoxLayout(column);
    layout->setSpacing(8);
    layout->addStretch(2);
    layout->addWidget(centered(logo));
    layout->addWidget(centered(title));
    layout->addWidget(centered(makeLabel(
        tr("Look inside safetensors, PyTorch and NumPy files.\nNothing in a file is ever run."), Tone::Muted)));
    layout->addSpacing(16);
    layout->addLayout(buttons);
    layout->addWidget(centered(makeLabel(tr("Or drop a file or folder here. Drop two to compare them."), Tone::Muted)));
    layout->addSpacing(24);
    m_recentTitle->setIndent(9);
    layout->addWidget(m_recentTitle);
    m_recent->setSpacing(2);
    layout->addLayout(m_recent);
    layout->addStretch(3);
    (new QHBoxLayout(this))->addWidget(column);
}

void StartPage::setRecentPaths(const QStringList& paths)
{
    while (const std::unique_ptr<QLayoutItem> item{m_recent->takeAt(0)}) {
        item->widget()->hide();
        item->widget()->deleteLater();
    }
    m_recentTitle->setVisible(!paths.isEmpty());
    for (const QString& path : paths) {
        const QString text = shown(path.toStdString());
        QPushButton* link =
            makeButton(withoutMnemonics(fontMetrics().elidedText(text, Qt::ElideLeft, columnWidth - 48)),
                       plainToolTip(text), "link");
        connect(link, &QPushButton::clicked, this, [this, path] { emit recentChosen(path); });
        m_recent->addWidget(link);
    }
}

} // namespace tl
