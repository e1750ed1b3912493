// NVFP4 and MXFP4, as ModelOpt and compressed-tensors write them.

#include "io/schemes/grouping.h"

#include <cmath>

namespace tl::io {
namespace {

constexpr std::array<std::string_view, 5> packedFloatsParts{"", "_packed", "_scale", "_scale_2", "_global_scale"};

bool claimsPackedFloats(const WeightParts& parts)
{
    if (parts.has("", isFloat) || !isNamedWeight(parts.name()))
        return false;
    return parts.has("_packed", DType::U8) || parts.has("_scale_2") || parts.has("_global_scale") ||
           (parts.has("", DType::U8) && parts.has("_scale", DType::F8E4M3));
}

FoldedWeight foldPackedFloats(const WeightParts& parts)
{
    parts.settings().requireMethod({"compressed-tensors", "modelopt"});
    if (!parts.has("_packed") && !parts.has("_global_scale")) {
        const auto times = [factor = parts.number("_scale_2")](double scale) { return scale * factor; };
        return foldNvfp4(parts.get("", DType::U8), adjustedScales(parts.get("_scale", DType::F8E4M3), times));
    }
    const Tensor& packed = parts.get("_packed", DType::U8);
    if (!parts.has("_global_scale") && !parts.has("_scale", DType::F8E4M3))
        return foldMxfp4(packed, parts.get("_scale"));
    const double divisor = parts.number("_global_scale");
    // Dividing would turn the fault into zeros, which look sound.
    if (std::isinf(divisor))
        throw Error("its part '" + nameOfPart(parts.name(), "_global_scale") + "' is infinite");
    const auto dividedBy = [divisor](double scale) { return scale / divisor; };
    return foldNvfp4(packed, adjustedScales(parts.get("_scale", DType::F8E4M3), dividedBy));
}

} // namespace

const Scheme packedFloatsScheme{"NVFP4 or MXFP4", packedFloatsParts, claimsPackedFloats, foldPackedFloats};

} // namespace tl::io
