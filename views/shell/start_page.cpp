#include "views/shell/start_page.h"

#include "views/kit/column_fitter.h"
#include "views/kit/controls.h"
#include "views/kit/plain_text.h"
#include "views/kit/roles.h"

#include <QAction>
#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>
#include <QStandardItemModel>
#include <QTreeView>

namespace tl {
namespace {

QLabel* centered(QLabel* label)
{
    label->setAlignment(Qt::AlignCenter);
    return label;
}

QPushButton* buttonFor(QAction* action, const QString& text, const char* role)
{
    QPushButton* button = makeButton(text, action->toolTip(), role);
    QObject::connect(button, &QPushButton::clicked, action, &QAction::trigger);
    return button;
}

} // namespace

/// A titled list of entries, or a line that says why there are none.
class StartPage::Shelf final : public QWidget {
public:
    Shelf(const QString& title, const QString& textIfEmpty, StartPage* page)
        : m_rows(new QStandardItemModel(0, 3, this)),
          m_list(makeList(title, m_rows)),
          m_empty(makeLabel(textIfEmpty, Tone::Muted))
    {
        m_list->setHeaderHidden(true);
        m_list->viewport()->setCursor(Qt::PointingHandCursor);
        new ColumnFitter(m_list, {.stretching = 1});
        QLabel* heading = makeHeading(1.0, title);
        heading->setIndent(6);
        m_empty->setIndent(6);
        m_empty->setAlignment(Qt::AlignTop);
        auto* layout = new QVBoxLayout(this);
        layout->addWidget(heading);
        layout->addWidget(m_list, 1);
        layout->addWidget(m_empty, 1);
        setEntries({});

        // The first click of two has already put a tab in the page's place.
        for (const auto signal : {&QTreeView::clicked, &QTreeView::activated}) {
            connect(m_list, signal, page, [this, page](const QModelIndex& index) {
                if (isVisible())
                    emit page->pathChosen(QString(m_entries.at(index.row()).path));
            });
        }
    }

    void setEntries(const QList<StartEntry>& entries)
    {
        m_entries = entries;
        m_rows->setRowCount(0);
        for (const StartEntry& entry : entries) {
            const QList<QStandardItem*> cells{new QStandardItem(entry.name), new QStandardItem(entry.where),
                                              new QStandardItem(entry.size)};
            for (QStandardItem* cell : cells) {
                cell->setToolTip(plainToolTip(shown(entry.path.toStdString())));
                cell->setData(toneData(cell == cells.front() ? Tone::Plain : Tone::Muted), ToneRole);
            }
            cells.back()->setData(alignmentData(true), Qt::TextAlignmentRole);
            m_rows->appendRow(cells);
        }
        m_list->setVisible(!entries.isEmpty());
        m_empty->setVisible(entries.isEmpty());
    }

private:
    QList<StartEntry> m_entries;
    QStandardItemModel* m_rows;
    QTreeView* m_list;
    QLabel* m_empty;
};

StartPage::StartPage(const QList<QAction*>& actions, QAction* sample, QWidget* parent)
    : QWidget(parent),
      m_recent(new Shelf(tr("Recent"), tr("What you open is listed here."), this)),
      m_cached(new Shelf(tr("In the Hugging Face cache"), tr("Models that you download are listed here."), this))
{
    useSurface(this);
    QLabel* logo = makeLabel();
    logo->setPixmap(iconNamed("tensorloupe").pixmap(QSize(72, 72), devicePixelRatioF()));

    auto* buttons = new QHBoxLayout;
    buttons->addStretch();
    for (QAction* action : actions) {
        QPushButton* button = buttonFor(action, action->text().remove('&'), action == actions.first() ? "primary" : "");
        button->setMinimumSize(136, 36);
        buttons->addWidget(button);
    }
    buttons->addStretch();

    auto* shelves = new QHBoxLayout;
    shelves->addWidget(m_recent, 1);
    shelves->addWidget(m_cached, 1);

    auto* column = new QWidget;
    column->setMaximumWidth(1000);
    auto* layout = new QVBoxLayout(column);
    layout->setSpacing(8);
    layout->addStretch(1);
    layout->addWidget(centered(logo));
    layout->addWidget(centered(makeHeading(2.2, "Tensorloupe")));
    layout->addWidget(centered(makeLabel(
        tr("Look inside safetensors, GGUF, PyTorch and NumPy files. Nothing in a file is ever run."), Tone::Muted)));
    layout->addSpacing(12);
    layout->addLayout(buttons);
    layout->addWidget(centered(makeLabel(tr("Or drop a file or folder here. Drop two to compare them."), Tone::Muted)));
    QPushButton* link = buttonFor(sample, tr("New here? Find the bug in the sample pair"), "link");
    layout->addWidget(link, 0, Qt::AlignHCenter);
    link->setVisible(sample->isEnabled());
    layout->addSpacing(16);
    layout->addLayout(shelves, 4);
    (new QHBoxLayout(this))->addWidget(column);
}

void StartPage::setRecent(const QList<StartEntry>& entries)
{
    m_recent->setEntries(entries);
}

void StartPage::setCachedModels(const QList<StartEntry>& entries)
{
    m_cached->setEntries(entries);
}

void StartPage::showEvent(QShowEvent* /*event*/)
{
    emit shownAgain();
}

} // namespace tl
