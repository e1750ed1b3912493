#include "model/stats/summary.h"

#include "model/core/display.h"

#include <cmath>

namespace tl {
namespace {

Scalar numberOfKey(std::uint64_t key, NumberKind kind)
{
    if (kind == NumberKind::Unsigned)
        return key;
    if (kind == NumberKind::Signed)
        return static_cast<std::int64_t>(key ^ keySignBit);
    return floatOfKey(key);
}

} // namespace

double toDouble(const Scalar& number)
{
    return std::visit([](auto value) { return static_cast<double>(value); }, number);
}

std::string displayNumber(const Scalar& number, int digits)
{
    if (const double* value = std::get_if<double>(&number))
        return displayNumber(*value, digits);
    return std::visit([](auto value) { return std::to_string(value); }, number);
}

Summary summarize(const Moments& moments, NumberKind kind)
{
    Summary summary{.count = moments.finite + moments.nan + moments.posInf + moments.negInf,
                    .nan = moments.nan,
                    .posInf = moments.posInf,
                    .negInf = moments.negInf,
                    .zeros = moments.zeros};
    if (moments.finite != 0) {
        summary.finite = {numberOfKey(moments.minKey, kind), numberOfKey(moments.maxKey, kind),
                          moments.pivot + moments.offset,
                          std::sqrt(std::max(moments.squares, 0.0) / static_cast<double>(moments.finite))};
    }
    return summary;
}

ValueRange Summary::finiteRange() const
{
    return finite ? rangeOf(*finite) : ValueRange::none();
}

Bins wholeNumberBins(ValueRange range, std::uint32_t maxCount)
{
    const double first = std::floor(range.low + 0.5);
    const double values = std::max(std::ceil(range.high - 0.5) - first, 0.0) + 1;
    if (std::abs(first) + values >= 0x1p51)
        return equalBins(range, maxCount);
    const double width = std::ceil(values / maxCount);
    const double count = std::ceil(values / width);
    return {first - 0.5, first - 0.5 + width * count, static_cast<std::uint32_t>(count)};
}

} // namespace tl
