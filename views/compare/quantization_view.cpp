#include "views/compare/quantization_view.h"

#include "model/compare/quantization.h"
#include "model/core/display.h"
#include "views/compare/axis_error_plot.h"
#include "views/file/distribution_view.h"
#include "views/kit/controls.h"
#include "views/kit/figure_grid.h"
#include "views/kit/line_label.h"
#include "views/kit/message_view.h"
#include "views/kit/plain_text.h"
#include "views/plots/histogram_plot.h"

#include <QVBoxLayout>

namespace tl {
namespace {

/// `Row 507 has 4.1× the median error`
QString describeWorstIndex(const AxisErrors& axis, const QString& title)
{
    std::vector<double> errors = axis.rootMeanSquareErrors();
    const auto worst = std::ranges::max_element(errors);
    const std::uint64_t first = static_cast<std::uint64_t>(worst - errors.begin()) * axis.block;
    const double largest = *worst;
    const auto middle = errors.begin() + std::ssize(errors) / 2;
    std::ranges::nth_element(errors, middle);
    if (largest == 0)
        return QuantizationView::tr("No error");

    QString place = title + ' ' + QString::number(first);
    if (axis.block > 1)
        place += QuantizationView::tr(" to %1").arg(std::min(first + axis.block, axis.size) - 1);
    if (!std::isfinite(largest / *middle))
        return QuantizationView::tr("Worst: %1").arg(place);
    return QuantizationView::tr("Worst: %1, at %2× the median").arg(place, shown(displayNumber(largest / *middle, 2)));
}

QWidget* makeAxisPane(const AxisErrors& axis, std::size_t rank, bool isFirst)
{
    const QStringList fromLast{QuantizationView::tr("column"), QuantizationView::tr("row")};
    const QString title =
        rank == 1 ? QuantizationView::tr("index") : fromLast.value(static_cast<qsizetype>(rank - 1 - axis.axis));
    auto* plot = new AxisErrorPlot(axis, isFirst, AxisErrorPlot::Measure::RootMeanSquare);
    plot->setIndexTitle(title.left(1).toUpper() + title.mid(1));
    auto* worst = new LineLabel(Tone::Muted, Qt::ElideRight);
    worst->setText(describeWorstIndex(axis, title));
    worst->setAccessibleName(QuantizationView::tr("Worst %1").arg(title));
    worst->setAlignment(Qt::AlignCenter);

    auto* pane = new QWidget;
    auto* layout = new QVBoxLayout(pane);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(plot, 1);
    layout->addWidget(worst);
    return pane;
}

QList<Figure> quantizationFigures(const TensorPair& pair)
{
    const Tensor& stored = quantizedSideOf(pair) != nullptr ? *quantizedSideOf(pair) : *pair.b;
    const double bits = stored.quantized ? stored.quantized->bitsPerValue : info(stored.dtype).bits;
    // An expert is one slice of its stack.
    const std::uint64_t bytes = pair.metrics && pair.layout.has<SliceStep>()
                                    ? std::llround(bits * static_cast<double>(elementsOf(pair.comparedShape())) / 8)
                                    : stored.storedBytes();
    const double explained = errorExplainedByQuantization(pair);
    const auto decibels = [](const std::string& number) { return number.empty() ? "–" : shown(number) + " dB"; };
    return {{QuantizationView::tr("Type"), shown(storedTypeOf(stored))},
            {QuantizationView::tr("Bits per weight"), shown(displayNumber(bits, 3))},
            {QuantizationView::tr("Size"), shown(displayBytes(bytes))},
            {QuantizationView::tr("Signal to noise"),
             decibels(displaySqnr(pair)),
             {},
             pair.status == PairStatus::Changed ? Tone::Warning : Tone::Plain},
            {QuantizationView::tr("Passes down to"),
             decibels(explained == 0 || pair.limit ? "" : displayNumber(-20 * std::log10(explained), 3)),
             QuantizationView::tr("The lowest signal to noise that this type explains")}};
}

} // namespace

QuantizationView::QuantizationView(QWidget* parent)
    : QStackedWidget(parent),
      m_message(new MessageView),
      m_figures(new FigureGrid(tr("Quantization"), FigureGrid::Form::Row)),
      m_distribution(new DistributionView(DistributionView::Form::PlotAlone)),
      m_axes(new QHBoxLayout)
{
    useSurface(this);
    m_distribution->plot().setAccessibleName(tr("Histograms of both sides"));
    auto* content = new QWidget;
    auto* layout = new QVBoxLayout(content);
    layout->setContentsMargins(paneMargin, 6, paneMargin, 4);
    layout->setSpacing(2);
    layout->addWidget(m_figures);
    layout->addWidget(m_distribution, 1);
    layout->addLayout(m_axes, 1);
    addWidget(m_message);
    addWidget(content);
}

void QuantizationView::showMessage(const QString& title, const QString& detail, Tone tone)
{
    m_message->setMessage(title, detail, tone);
    setCurrentIndex(0);
}

void QuantizationView::showPair(const TensorPair& pair)
{
    m_figures->setFigures(quantizationFigures(pair));
    m_distribution->plot().setSideNames("A: " + shown(storedTypeOf(*pair.a)), "B: " + shown(storedTypeOf(*pair.b)));
    setCurrentIndex(1);
}

void QuantizationView::clearErrors()
{
    while (const std::unique_ptr<QLayoutItem> item{m_axes->takeAt(0)})
        delete item->widget();
    // It keeps the room, so that the histogram does not jump.
    m_axes->addStretch();
}

void QuantizationView::showErrors(const PairProfile& profile, std::size_t rank)
{
    clearErrors();
    for (const AxisErrors& axis : profile.axes) {
        if (axis.axis + 2 >= rank)
            m_axes->addWidget(makeAxisPane(axis, rank, m_axes->count() == 1), 1);
    }
}

} // namespace tl
