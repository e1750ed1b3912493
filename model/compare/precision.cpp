#include "model/compare/precision.h"

#include <fmt/core.h>

namespace tl {
namespace {

Precision precisionOfSide(const Comparison& comparison, const Checkpoint& checkpoint,
                          ValueGrain PairMetrics::* grainOfSide)
{
    if (const MetadataNode* recorded = checkpoint.metadata.child(precisionKey)) {
        if (const auto precision = precisionNamed(recorded->text))
            return *precision;
    }
    std::size_t voters = 0;
    std::size_t bf16 = 0;
    std::size_t f16 = 0;
    for (const TensorPair& pair : comparison.pairs) {
        if (const ValueGrain grain = pair.metrics ? *pair.metrics.*grainOfSide : ValueGrain{}; grain.votes) {
            ++voters;
            bf16 += grain.fitsBf16 ? 1 : 0;
            f16 += grain.fitsF16 ? 1 : 0;
        }
    }
    if (voters == 0)
        return Precision::F32;
    if (4 * bf16 >= voters)
        return Precision::Bf16;
    return 4 * f16 >= voters ? Precision::F16 : Precision::F32;
}

} // namespace

NoiseLevel noiseOf(Precision precision)
{
    if (precision == Precision::F32)
        return {1e-5, 1e-5};
    return precision == Precision::Bf16 ? NoiseLevel{1.6e-2, 5e-2} : NoiseLevel{2e-3, 1e-2};
}

double noiseOfAPair(const Comparison& comparison)
{
    return (comparison.isFollowed ? 2 : 1) * noiseOf(comparison.precision).tolerance;
}

Precision inferPrecision(const Comparison& comparison)
{
    return std::max(precisionOfSide(comparison, *comparison.a, &PairMetrics::grainA),
                    precisionOfSide(comparison, *comparison.b, &PairMetrics::grainB));
}

void warnOfUnknownPrecisions(Comparison& comparison)
{
    for (const auto& [letter, side] : {std::pair('A', comparison.a), {'B', comparison.b}}) {
        const MetadataNode* recorded = side->metadata.child(precisionKey);
        if (recorded != nullptr && !precisionNamed(recorded->text) && !comparison.options.precision)
            comparison.warnings.push_back(fmt::format("{} notes its precision as '{}', which is not f32, tf32, f16 or "
                                                      "bf16; it is inferred from the values instead",
                                                      letter, recorded->text));
    }
}

} // namespace tl
