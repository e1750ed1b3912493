#include "views/picture/region_panel.h"

#include "model/core/display.h"
#include "views/file/distribution_view.h"
#include "views/kit/column_fitter.h"
#include "views/kit/controls.h"
#include "views/kit/figures.h"
#include "views/kit/plain_text.h"
#include "views/kit/roles.h"

#include <QAction>
#include <QBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QPushButton>
#include <QStandardItemModel>
#include <QTreeView>

namespace tl {

RegionPanel::RegionPanel(QWidget* parent)
    : QWidget(parent),
      m_slice(makeHeading(1.0)),
      m_distribution(new DistributionView(DistributionView::Form::PlotAlone)),
      m_figures(new QStandardItemModel(this))
{
    m_slice->setAccessibleName(tr("Region"));
    m_slice->setToolTip(tr("The region as a NumPy slice"));
    QPushButton* close = makeButton({}, tr("Drop the region (Esc)"), "icon");
    close->setIcon(iconNamed("close"));
    close->setAccessibleName(tr("Drop the region"));
    connect(close, &QPushButton::clicked, this, &RegionPanel::closeWanted);
    // The keys that zoom are the picture's.
    for (QAction* action : m_distribution->findChildren<QAction*>())
        action->setShortcuts(QList<QKeySequence>());

    m_figures->setColumnCount(4);
    m_list = makeList(tr("Statistics of the region"), m_figures);
    m_list->setSelectionMode(QAbstractItemView::NoSelection);
    new ColumnFitter(m_list, {.neededOnlyIfFilled = {2, 3}});

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(10, 0, 0, 0);
    layout->setSpacing(0);
    layout->addLayout(inOneLine({m_slice, close}));
    layout->addWidget(m_distribution, 1);
    layout->addWidget(m_list);
}

void RegionPanel::setRegion(const Arrangement& region, const QStringList& titles)
{
    m_slice->setText(shown(sliceText(region.slice(), region.shape())));
    m_figures->setRowCount(0);
    m_figures->setHorizontalHeaderLabels(QStringList(" ") + (titles.size() > 1 ? titles : QStringList(tr("Region"))));
    for (int column = 1; column <= titles.size(); ++column)
        m_figures->horizontalHeaderItem(column)->setData(alignmentData(true), Qt::TextAlignmentRole);
    setFixedWidth(fontMetrics().horizontalAdvance(QString(titles.size() > 1 ? 40 : 30, '8')));
}

void RegionPanel::showSummaries(const std::vector<Summary>& summaries)
{
    m_figures->setRowCount(0);
    for (int layer = 0; layer < std::ssize(summaries); ++layer) {
        const std::uint64_t count = summaries[layer].count;
        QList<Figure> figures = summaryFigures(summaries[layer], summaries.size() > 1 ? 3 : 5);
        figures.prepend({tr("Count"), shown(shortCount(count)), shown(groupDigits(count))});
        for (int row = 0; row < figures.size(); ++row) {
            auto* label = new QStandardItem(figures[row].label);
            auto* value = new QStandardItem(figures[row].value.isEmpty() ? "–" : figures[row].value);
            label->setData(toneData(Tone::Muted), ToneRole);
            value->setData(toneData(figures[row].tone), ToneRole);
            value->setData(alignmentData(true), Qt::TextAlignmentRole);
            value->setToolTip(plainToolTip(figures[row].exact));
            m_figures->setItem(row, 0, label);
            m_figures->setItem(row, layer + 1, value);
        }
    }
    m_list->setFixedHeight(m_list->header()->sizeHint().height() + m_figures->rowCount() * m_list->sizeHintForRow(0));
}

} // namespace tl
