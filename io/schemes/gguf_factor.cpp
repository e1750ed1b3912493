// In GGUF, a weight in NVFP4 or FP8 may have a factor in a tensor of its own, or one for each expert.

#include "io/schemes/grouping.h"

namespace tl::io {
namespace {

constexpr std::array<std::string_view, 2> ggufFactorParts{"", "scale"};

bool claimsGgufFactor(const WeightParts& parts)
{
    return parts.has("scale") && (parts.has("", isFp8) || (parts.has("") && parts.find("")->typeName() == "NVFP4"));
}

FoldedWeight foldGgufFactor(const WeightParts& parts)
{
    if (!parts.context().checkpoint.format.starts_with("gguf"))
        throw Error("how its part '" + nameOfPart(parts.name(), "scale") + "' applies is known only in GGUF");
    const Tensor& codes = parts.get("");
    const Tensor& factors = parts.floats("scale");
    const std::uint64_t experts = codes.shape.size() == 3 && factors.elementCount() != 1 ? codes.shape[0] : 1;
    const MatrixSize each{1, codes.elementCount() / experts};
    Scaling scaling{.matrix = each, .tile = each, .scales = requireCount(factors, experts)};
    if (!codes.quantized)
        return foldBytes(codes, std::move(scaling));
    return {scaledTensor(codes, std::move(scaling)), codes.quantized->type, codes.quantized->explainedError};
}

} // namespace

const Scheme ggufFactorScheme{"a separate scale", ggufFactorParts, claimsGgufFactor, foldGgufFactor};

} // namespace tl::io
