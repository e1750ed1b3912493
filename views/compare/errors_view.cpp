#include "views/compare/errors_view.h"

#include "model/core/display.h"
#include "views/compare/axis_error_plot.h"
#include "views/compare/density_plot.h"
#include "views/kit/column_fitter.h"
#include "views/kit/controls.h"
#include "views/kit/message_view.h"
#include "views/kit/plain_text.h"
#include "views/kit/roles.h"
#include "views/plots/histogram_plot.h"
#include <QGridLayout>
#include <QStandardItemModel>
#include <QTreeView>

namespace tl {

ErrorsView::ErrorsView(QWidget* parent)
    : QStackedWidget(parent),
      m_message(new MessageView),
      m_axes(new QHBoxLayout),
      m_density(new DensityPlot),
      m_histogram(new HistogramPlot),
      m_worstModel(new QStandardItemModel(this))
{
    useSurface(this);
    m_histogram->setAccessibleName(tr("Histogram of the difference"));
    auto* content = new QWidget;
    auto* layout = new QGridLayout(content);
    layout->setContentsMargins(paneMargin, 6, paneMargin, 0);
    layout->setVerticalSpacing(0);
    layout->addLayout(m_axes, 0, 0, 1, 2);
    layout->addWidget(m_density, 1, 0);
    layout->addWidget(m_histogram, 1, 1);
    layout->addWidget(makeWorstList(), 2, 0, 1, 2);
    for (const auto& [row, stretch] : {std::pair(0, 9), {1, 11}, {2, 5}})
        layout->setRowStretch(row, stretch);
    addWidget(m_message);
    addWidget(content);
}

QWidget* ErrorsView::makeWorstList()
{
    m_worstModel->setHorizontalHeaderLabels({tr("Worst elements; click to go there"), "A", "B", "B − A"});
    for (int column = 1; column < 4; ++column)
        m_worstModel->horizontalHeaderItem(column)->setData(alignmentData(true), Qt::TextAlignmentRole);
    QTreeView* list = makeList(tr("Worst elements"), m_worstModel);
    list->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Ignored);
    new ColumnFitter(list, {.stretching = ColumnPlan::everyColumn});
    for (const auto signal : {&QTreeView::clicked, &QTreeView::activated})
        connect(list, signal, this,
                [this](const QModelIndex& index) { emit elementChosen(m_worst.at(index.row()).index); });
    return list;
}

void ErrorsView::showMessage(const QString& title, const QString& detail, Tone tone)
{
    m_message->setMessage(title, detail, tone);
    setCurrentIndex(0);
}

void ErrorsView::showErrors(const PairProfile& profile, const PairDensity& density, const Histogram& differences)
{
    constexpr std::size_t mostAxes = 4;
    while (const std::unique_ptr<QLayoutItem> item{m_axes->takeAt(0)})
        delete item->widget();
    for (const AxisErrors& axis : std::span(profile.axes).last(std::min(profile.axes.size(), mostAxes)))
        m_axes->addWidget(new AxisErrorPlot(axis, m_axes->count() == 0), 1);
    m_density->setDensity(density);
    m_histogram->reset({differences.edges.front(), differences.edges.back()}, "B − A");
    m_histogram->setHistograms({differences});

    m_worst = profile.worst;
    m_worstModel->setRowCount(0);
    for (const auto& [index, a, b] : m_worst) {
        QList<QStandardItem*> cells{new QStandardItem(shown(displayList(index)))};
        for (const double value : {a, b, b - a}) {
            cells.append(new QStandardItem(shown(displayNumber(value, 7))));
            cells.back()->setData(alignmentData(true), Qt::TextAlignmentRole);
        }
        m_worstModel->appendRow(cells);
    }
    setCurrentIndex(1);
}

} // namespace tl
