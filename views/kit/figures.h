#pragma once

#include "model/compare/pair_metrics.h"
#include "model/stats/cast_loss.h"
#include "model/stats/summary.h"
#include "views/kit/figure_grid.h"

/// The numbers under a histogram. Given nothing, each returns its labels without values.
namespace tl {

struct Comparison;

QList<Figure> summaryFigures(const std::optional<Summary>& summary, int leastDigits = 5);
/// `values` are at `shownQuantiles`.
QList<Figure> quantileFigures(std::span<const double> values);
inline constexpr std::array shownCasts{DType::F16, DType::F8E4M3, DType::F8E5M2};
/// `losses` are for `shownCasts`, out of `count` values.
QList<Figure> castFigures(std::span<const CastLoss> losses, std::uint64_t count);

QList<Figure> differenceFigures(const std::optional<PairMetrics>& metrics);

/// The bytes that are spent on a type. A quantized type has its bits per weight too.
Figure typeFigure(std::string_view type, std::uint64_t bytes, std::optional<double> bitsPerWeight);
/// One for each type of a comparison's quantized side, or none.
QList<Figure> typeFigures(const Comparison& comparison);
/// A count that is bad unless it is zero.
Figure faultFigure(const QString& label, std::uint64_t count, Tone tone);

} // namespace tl
