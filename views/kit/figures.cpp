#include "views/kit/figures.h"

#include "model/compare/quantization.h"
#include "model/core/display.h"
#include "model/stats/summary.h"
#include "views/kit/plain_text.h"

#include <cassert>

namespace tl {
namespace {

Figure numberFigure(const QString& label, const Scalar& value, int digits = 5)
{
    constexpr int allDigits = 17;
    return {label, shown(displayNumber(value, digits)), shown(displayNumber(value, allDigits))};
}

void blank(std::span<Figure> figures)
{
    for (Figure& figure : figures)
        figure = {figure.label};
}

/// Enough digits to tell apart values that lie close together far from zero.
int digitsFor(ValueRange range, int leastDigits = 5)
{
    return std::max(leastDigits, digitsToResolve(range.magnitude(), (range.high - range.low) / 100));
}

} // namespace

QList<Figure> summaryFigures(const std::optional<Summary>& summary, int leastDigits)
{
    const Summary known = summary.value_or(Summary{});
    const FiniteStats finite = known.finite.value_or(FiniteStats{});
    const int digits = digitsFor(rangeOf(finite), leastDigits);
    QList<Figure> figures{
        numberFigure(QObject::tr("Min"), finite.min, digits),
        numberFigure(QObject::tr("Max"), finite.max, digits),
        numberFigure(QObject::tr("Mean"), finite.mean, digits),
        numberFigure(QObject::tr("Std"), finite.std, leastDigits),
        {QObject::tr("Zeros"), shown(displayShare(known.zeros, known.count)), shown(groupDigits(known.zeros))},
        faultFigure(QObject::tr("NaN"), known.nan, Tone::Bad),
        faultFigure(QObject::tr("Inf"), known.inf(), Tone::Warning)};
    figures.back().exact = shown(groupDigits(known.posInf) + " positive, " + groupDigits(known.negInf) + " negative");
    if (!known.finite)
        blank(std::span(figures).first(summary ? 4 : figures.size()));
    return figures;
}

QList<Figure> quantileFigures(std::span<const double> values)
{
    assert((values.empty() || values.size() == shownQuantiles.size()) && "there is a value for each label");
    QList<Figure> figures;
    for (std::size_t i = 0; i < shownQuantiles.size(); ++i) {
        const QString label =
            shownQuantiles[i] == 0.5 ? QObject::tr("Median") : shown(displayNumber(100 * shownQuantiles[i])) + '%';
        figures.append(values.empty() ? Figure{label}
                                      : numberFigure(label, values[i], digitsFor({values.front(), values.back()})));
    }
    return figures;
}

QList<Figure> castFigures(std::span<const CastLoss> losses, std::uint64_t count)
{
    assert((losses.empty() || losses.size() == shownCasts.size()) && "there is a loss for each label");
    QList<Figure> figures;
    for (std::size_t i = 0; i < shownCasts.size(); ++i) {
        const QString dtype = shown(info(shownCasts[i]).name).remove("F8_");
        const CastLoss loss = losses.empty() ? CastLoss{} : losses[i];
        figures.append({QObject::tr("%1 overflow").arg(dtype), shown(displayShare(loss.overflows, count)),
                        QObject::tr("%1 would overflow").arg(shown(counted(loss.overflows, "value"))),
                        loss.overflows == 0 ? Tone::Plain : Tone::Warning});
        figures.append({QObject::tr("%1 to zero").arg(dtype), shown(displayShare(loss.flushes, count)),
                        QObject::tr("%1 would flush to zero").arg(shown(counted(loss.flushes, "value")))});
    }
    if (losses.empty())
        blank(figures);
    return figures;
}

QList<Figure> differenceFigures(const std::optional<PairMetrics>& metrics)
{
    const PairMetrics known = metrics.value_or(PairMetrics{});
    const QString place = known.maxAbsIndex ? shown(displayList(*known.maxAbsIndex)) : QString();
    QList<Figure> figures;
    for (const MetricColumn& column : metricColumns) {
        figures.append(numberFigure(shown(column.title), known.*column.field, column.digits));
        if (column.field == &PairMetrics::maxAbs)
            figures.append({QObject::tr("Max at"), place, place});
    }
    if (!metrics)
        blank(figures);
    return figures;
}

Figure typeFigure(std::string_view type, std::uint64_t bytes, std::optional<double> bitsPerWeight)
{
    const QString label = bitsPerWeight
                              ? QObject::tr("%1, %2 bits").arg(shown(type), shown(displayNumber(*bitsPerWeight, 3)))
                              : shown(type);
    return {label, shown(displayBytes(bytes)), shown(counted(bytes, "byte"))};
}

QList<Figure> typeFigures(const Comparison& comparison)
{
    QList<Figure> figures;
    for (const TypeSummary& each : summarizeTypes(comparison))
        figures.append(typeFigure(each.type, each.totals.bytes,
                                  each.isQuantized ? std::optional(each.totals.bitsPerValue()) : std::nullopt));
    return figures;
}

Figure faultFigure(const QString& label, std::uint64_t count, Tone tone)
{
    return {label, shown(shortCount(count)), shown(groupDigits(count)), count == 0 ? Tone::Plain : tone};
}

} // namespace tl
