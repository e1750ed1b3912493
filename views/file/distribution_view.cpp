#include "views/file/distribution_view.h"

#include "model/core/display.h"
#include "views/kit/controls.h"
#include "views/kit/figure_grid.h"
#include "views/kit/line_label.h"
#include "views/kit/message_view.h"
#include "views/kit/plain_text.h"
#include "views/plots/histogram_plot.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>
#include <QStackedLayout>

#include <QEvent>
#include <QScrollArea>
#include <numeric>

namespace tl {
namespace {

/// As wide as its content, which scrolls where the window is too low for it.
class SideColumn final : public QScrollArea {
public:
    SideColumn()
    {
        setFrameShape(NoFrame);
        setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
        setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Ignored);
        setFocusPolicy(Qt::NoFocus);
        setWidgetResizable(true);
        setWidget(new QWidget);
        useSurface(widget());
    }

    QSize sizeHint() const override { return widget()->minimumSizeHint(); }

protected:
    bool viewportEvent(QEvent* event) override
    {
        if (event->type() == QEvent::LayoutRequest)
            updateGeometry();
        return QScrollArea::viewportEvent(event);
    }
};

} // namespace

DistributionView::DistributionView(Form form, QWidget* parent)
    : QWidget(parent),
      m_form(form),
      m_plot(new HistogramPlot),
      m_readout(new LineLabel(Tone::Muted, Qt::ElideRight)),
      m_message(new MessageView),
      m_stack(new QStackedLayout)
{
    useSurface(this);
    m_readout->setAccessibleName(tr("Histogram read-out"));
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(form == Form::Whole ? QMargins(paneMargin, 6, 0, 4) : QMargins());
    layout->addLayout(m_stack, 1);
    m_stack->addWidget(m_message);
    m_stack->addWidget(makeChart());
    connect(m_plot, &HistogramPlot::binHovered, this, &DistributionView::describeBin);
    if (form == Form::PlotAlone) {
        m_plot->hideAxisTitles();
        return;
    }

    auto* column = new SideColumn;
    column->setAccessibleName(tr("Figures"));
    m_figures = new QVBoxLayout(column->widget());
    m_figures->setContentsMargins(8, 6, paneMargin, 0);
    m_figures->setSpacing(12);
    m_figures->addStretch();
    layout->addWidget(column);
}

QWidget* DistributionView::makeChart()
{
    auto* chart = new QWidget;
    auto* layout = new QVBoxLayout(chart);
    layout->setContentsMargins({});
    layout->setSpacing(2);
    if (m_form == Form::Whole)
        layout->addLayout(makeControls());
    layout->addWidget(m_plot, 1);
    layout->addWidget(m_readout);
    return chart;
}

QLayout* DistributionView::makeControls()
{
    QPushButton* all = makeButton(tr("All"), tr("Show the whole range (F, or double-click)"));
    m_bulkButton = makeButton(tr("Bulk"), tr("Zoom to the values between the 0.1% and 99.9% quantiles"));
    QPushButton* log =
        makeButton(tr("Log counts"), tr("Use a logarithmic count axis, which keeps rare values visible"));
    log->setCheckable(true);
    log->setChecked(true);
    connect(all, &QPushButton::clicked, m_plot, &HistogramPlot::showEverything);
    connect(log, &QPushButton::toggled, m_plot, &HistogramPlot::setLogCounts);
    connect(m_bulkButton, &QPushButton::clicked, this,
            [this] { m_plot->zoomTo(m_bulk.value_or(m_plot->visibleRange())); });

    auto* controls = new QHBoxLayout;

    for (QPushButton* button : {all, m_bulkButton, log})
        controls->addWidget(button);
    controls->addStretch();
    controls->setSpacing(6);
    return controls;
}

FigureGrid* DistributionView::addFigures(const QString& title)
{
    auto* grid = new FigureGrid(title);
    m_figures->insertWidget(m_figures->count() - 1, grid);
    return grid;
}

void DistributionView::showMessage(const QString& title, const QString& detail, Tone tone)
{
    m_plot->setHistograms({});
    m_message->setMessage(title, detail, tone);
    m_stack->setCurrentWidget(m_message);
}

void DistributionView::showHistograms(std::vector<Histogram> histograms, std::uint64_t finiteCount)
{
    m_finiteCount = finiteCount;
    m_plot->setHistograms(std::move(histograms));
    m_stack->setCurrentIndex(1);
    describeBin(-1);
}

void DistributionView::setBulk(std::optional<ValueRange> bulk)
{
    m_bulk = bulk;
    if (m_bulkButton != nullptr)
        m_bulkButton->setEnabled(bulk.has_value());
}

void DistributionView::describeBin(int bin)
{
    const std::vector<Histogram>& histograms = m_plot->histograms();
    setTone(m_readout, bin < 0 ? Tone::Muted : Tone::Plain);
    if (bin < 0) {
        std::uint64_t outside = m_finiteCount;
        for (const Histogram& histogram : histograms)
            outside -= std::reduce(histogram.counts.begin(), histogram.counts.end());
        const QString hint = m_form == Form::Whole ? tr("Scroll or Shift-drag to zoom, drag to pan") : QString(" ");
        m_readout->setText(outside == 0 ? hint : tr("%1 out of view").arg(shown(counted(outside, "value"))));
        return;
    }
    const double low = histograms[0].edges[bin];
    const double high = histograms[0].edges[bin + 1];
    const int digits = std::max(4, digitsToResolve(std::max(-low, high), (high - low) / 10));
    const std::uint64_t count = histograms[0].counts[bin];
    const std::string counts = histograms.size() == 1
                                   ? counted(count, "value") + " (" + displayShare(count, m_finiteCount) + ")"
                                   : "A " + groupDigits(count) + ", B " + groupDigits(histograms[1].counts[bin]);
    m_readout->setText(
        tr("%1 to %2: %3").arg(shown(displayNumber(low, digits)), shown(displayNumber(high, digits)), shown(counts)));
}

} // namespace tl
