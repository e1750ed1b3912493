#include "views/compare/error_plot.h"

#include "model/compare/precision.h"
#include "views/kit/plain_text.h"
#include "views/models/pair_table_model.h"
#include <qcustomplot.h>

namespace tl {
namespace {

/// Graph 0 joins all the points, and these follow it.
constexpr std::array pointTones{Tone::Muted, Tone::Good, Tone::Warning, Tone::Bad};

} // namespace

ErrorPlot::ErrorPlot(QWidget* parent)
    : Chart(tr("Error in execution order"), parent),
      m_band(new QCPItemRect(&chart())),
      m_bandLabel(new QCPItemText(&chart())),
      m_current(new QCPItemStraightLine(&chart()))
{
    for (std::size_t graph = 0; graph <= pointTones.size(); ++graph)
        chart().addGraph()->setLineStyle(graph == 0 ? QCPGraph::lsLine : QCPGraph::lsNone);
    useLogScale(chart().yAxis);
    useWholeTicks(chart().xAxis);

    m_band->setLayer("grid");
    m_band->setPen(Qt::NoPen);
    m_band->topLeft->setTypeX(QCPItemPosition::ptAxisRectRatio);
    m_band->bottomRight->setType(QCPItemPosition::ptAxisRectRatio);
    m_band->bottomRight->setCoords(1, 1);
    connect(&chart(), &QCustomPlot::mousePress, this, [this](const QMouseEvent* event) {
        if (const auto position = positionAt(event->position()))
            emit pairChosen(static_cast<int>(*position));
    });
    connect(&chart(), &QCustomPlot::mouseMove, this, [this](const QMouseEvent* event) {
        const auto position = positionAt(event->position());
        QToolTip::showText(event->globalPosition().toPoint(),
                           position ? plainToolTip(shown(m_comparison->pairs[*position].name())) : QString(), this);
    });
}

void ErrorPlot::setComparison(ComparisonPtr comparison)
{
    m_comparison = std::move(comparison);
    const std::vector<TensorPair>& pairs = m_comparison->pairs;
    const double tolerance = noiseOfAPair(*m_comparison);
    const bool hasBand = m_comparison->verdict && m_comparison->rule == Rule::Activations;
    QCPRange range(hasBand ? tolerance / 4 : 0.1, hasBand ? tolerance * 4 : 0.1);
    for (const TensorPair& pair : pairs) {
        if (const double error = pair.plottedError(); error > 0 && error < HUGE_VAL)
            range.expand(std::clamp(error, 1e-12, 1e6));
    }
    // Zero and infinity get a place just outside the rest.
    range = QCPRange(range.lower / 3, range.upper * 3);
    chart().yAxis->setRange(range.lower / 1.6, range.upper * 1.6);
    for (QCPAxis* axis : {chart().xAxis, chart().xAxis2})
        axis->setRange(0.4, static_cast<double>(pairs.size()) + 0.6);

    std::array<QVector<QCPGraphData>, pointTones.size() + 1> points;
    std::size_t unmeasured = 0;
    for (std::size_t i = 0; i < pairs.size(); ++i) {
        // NaN breaks the line.
        const QCPGraphData point(static_cast<double>(i + 1),
                                 pairs[i].metrics ? std::clamp(pairs[i].plottedError(), range.lower, range.upper)
                                                  : NAN);
        points[0].append(point);
        if (pairs[i].metrics)
            points[std::ranges::find(pointTones, toneOf(pairs[i].status)) - pointTones.begin() + 1].append(point);
        else
            unmeasured += pairs[i].status != PairStatus::Pending ? 1 : 0;
    }
    for (int graph = 0; graph < chart().graphCount(); ++graph)
        chart().graph(graph)->data()->set(points[graph], true);
    chart().xAxis->setLabel(unmeasured == 0 ? tr("Pair, in execution order")
                                            : tr("Pair, in execution order; %1 could not be measured").arg(unmeasured));

    chart().yAxis->setLabel(m_comparison->isFollowed ? tr("Layer's own error") : tr("Relative error"));
    // Errors that are not passed on are no curve, so each stands by itself.
    chart().graph(0)->setLineStyle(m_comparison->isFollowed ? QCPGraph::lsImpulse : QCPGraph::lsLine);

    m_band->setVisible(hasBand);
    m_band->topLeft->setCoords(0, tolerance);
    m_bandLabel->setVisible(hasBand);
    // The label stands on the band, at the end where it covers fewer points.
    const double labelTop = tolerance * std::pow(range.upper / range.lower, 0.2);
    const auto isCovered = [&](const QCPGraphData& point) { return point.value > tolerance && point.value < labelTop; };
    const qsizetype end = points[0].size() / 6;
    const bool isLeft =
        std::ranges::count_if(points[0].first(end), isCovered) < std::ranges::count_if(points[0].last(end), isCovered);
    m_bandLabel->position->setParentAnchor(isLeft ? m_band->topLeft : m_band->topRight);
    m_bandLabel->position->setCoords(isLeft ? 6 : -6, -1);
    m_bandLabel->setPositionAlignment(Qt::AlignBottom | (isLeft ? Qt::AlignLeft : Qt::AlignRight));
    m_bandLabel->setText(tr("%1 noise").arg(shown(nameOf(m_comparison->precision))));
    replot();
}

void ErrorPlot::setSteps(const std::vector<std::size_t>& starts)
{
    constexpr std::size_t mostLabels = 8;
    constexpr std::size_t mostLines = 64;
    const std::size_t labelStride = starts.size() / (mostLabels + 1) + 1;
    const auto ticker = QSharedPointer<QCPAxisTickerText>::create();
    for (std::size_t step = 0; step<starts.size(); step += starts.size()> mostLines ? labelStride : 1)
        ticker->addTick(static_cast<double>(starts[step]) + 0.5,
                        step % labelStride == 0 ? tr("Step %1").arg(step + 1) : QString());
    chart().xAxis2->setTicker(ticker);
    chart().xAxis2->setVisible(!starts.empty());
    chart().xAxis2->grid()->setVisible(!starts.empty());
    chart().xAxis->grid()->setVisible(starts.empty());
}

QStringList ErrorPlot::stepLabels() const
{
    return chart().xAxis2->visible() ? chart().xAxis2->tickVectorLabels() : QStringList();
}

bool ErrorPlot::hasPoint(std::size_t position) const
{
    return !std::isnan(chart().graph(0)->dataMainValue(static_cast<int>(position)));
}

void ErrorPlot::setCurrentPair(std::size_t position)
{
    m_current->point1->setCoords(static_cast<double>(position + 1), 1);
    m_current->point2->setCoords(static_cast<double>(position + 1), 2);
    replot();
}

QPointF ErrorPlot::pointOf(std::size_t position) const
{
    return {chart().xAxis->coordToPixel(static_cast<double>(position + 1)), height() / 2.0};
}

std::optional<std::size_t> ErrorPlot::positionAt(QPointF pixel) const
{
    const double number = std::round(chart().xAxis->pixelToCoord(pixel.x()));
    const bool isPair = m_comparison && number >= 1 && number <= static_cast<double>(m_comparison->pairs.size());
    return isPair ? std::optional(static_cast<std::size_t>(number) - 1) : std::nullopt;
}

void ErrorPlot::restyle()
{
    chart().graph(0)->setPen(QPen(theme().tint(theme().muted, 0.4F)));
    for (std::size_t i = 0; i < pointTones.size(); ++i)
        chart()
            .graph(static_cast<int>(i + 1))
            ->setScatterStyle(QCPScatterStyle(QCPScatterStyle::ssDisc, theme().colorOf(pointTones[i]),
                                              pointTones[i] == Tone::Bad ? 10 : 5));
    chart().xAxis2->grid()->setPen(QPen(theme().muted, 1, Qt::DotLine));
    m_band->setBrush(translucent(theme().good, 0.12F));
    m_bandLabel->setColor(theme().good);
    m_bandLabel->setFont(font());
    m_current->setPen(QPen(theme().accent, 1, Qt::DashLine));
}

} // namespace tl
