#include "model/compare/precision.h"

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
    return 4 * bf16 >= voters ? Precision::Bf16 : 4 * f16 >= voters ? Precision::F16 : Precision::F32;
}

} // namespace

NoiseLevel noiseOf(Precision precision)
{
    if (precision == Precision::F32)
        return {1e-5, 1e-5};
    return precision == Precision::Bf16 ? NoiseLevel{1.6e-2, 5e-2} : NoiseLevel{2e-3, 1e-2};
}

Precision inferPrecision(const Comparison& comparison)
{
    return std::max(precisionOfSide(comparison, *comparison.a, &PairMetrics::grainA),
                    precisionOfSide(comparison, *comparison.b, &PairMetrics::grainB));
}

} // namespace tl
