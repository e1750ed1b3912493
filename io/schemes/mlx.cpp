#include "io/schemes/grouping.h"
#include "model/core/limits.h"
#include "model/core/text.h"
#include "model/quant/explained_error.h"
#include "model/tensor/rearrange.h"

#include <fmt/format.h>

namespace tl::io {
namespace {

constexpr std::array<std::string_view, 4> mlxParts{"", "scales", "biases", "global_scale"};

bool claimsMlx(const WeightParts& parts)
{
    if (!parts.has("") || parts.has("", DType::Unknown))
        return parts.has("scales") && parts.has("biases");
    return parts.has("", DType::U32) && (parts.has("scales") || parts.has("biases"));
}

struct MlxSettings {
    std::uint64_t bits = 0;
    std::uint64_t groupLength = 0;
    std::string mode;
};

MlxSettings mlxSettingsOf(const WeightParts& parts)
{
    QuantizerSettings& ofModel = parts.settings();
    MlxSettings settings{ofModel.wholeNumber("bits").value_or(0), ofModel.wholeNumber("group_size").value_or(0),
                         ofModel.text("mode")};
    if (const MetadataNode* own = ofModel.find(parts.module()); own != nullptr && own->isContainer()) {
        settings.bits = own->wholeNumberAt("bits").value_or(settings.bits);
        settings.groupLength = own->wholeNumberAt("group_size").value_or(settings.groupLength);
        // Only the affine mode has biases, and a layer's own settings need not name it.
        if (own->child("mode") != nullptr || parts.has("biases"))
            settings.mode = elided(own->textAt("mode"), 40);
    }
    if (settings.bits == 0 || settings.bits > 8 || settings.groupLength == 0)
        throw Error("its shapes do not tell the bits from the group size, and no config.json beside it gives them");
    return settings;
}

FoldedWeight foldMlxAffine(const WeightParts& parts, const Tensor& packed, const MlxSettings& settings)
{
    const std::uint64_t rowBits = packed.shape.back() * 32;
    if (rowBits % settings.bits != 0 || rowBits / settings.bits % settings.groupLength != 0)
        refusePart(packed, fmt::format("whole groups of {} codes of {} bits", settings.groupLength, settings.bits));
    const Shape shape = withLastAxis(packed.shape, rowBits / settings.bits);
    Scaling scaling = scalingOfGroups(shape, settings.groupLength, parts.floats("scales"));
    scaling.biases = requireShape(parts.floats("biases"), scaling.scales.shape);
    return {scaledTensor(unpackedRows(packed, shape, Packing::ofIntegers(settings.bits)), std::move(scaling)),
            fmt::format("MLX{}", settings.bits), errorOfIntegerCodes(settings.bits)};
}

FoldedWeight foldMlx(const WeightParts& parts)
{
    const Tensor& packed = requireRank(parts.get("", DType::U32), 2, limits::rank);
    const MlxSettings settings = mlxSettingsOf(parts);
    if (parts.has("global_scale"))
        throw Error("it has a global_scale, and how that applies is not known");
    if (settings.mode.empty() || settings.mode == "affine")
        return foldMlxAffine(parts, packed, settings);
    if (parts.has("biases"))
        throw Error("it has biases, which its mode '" + settings.mode + "' does not use");

    const Tensor& scales = parts.get("scales");
    if (settings.mode == "mxfp4")
        return foldMxfp4(packed, scales);
    if (settings.mode == "nvfp4")
        return foldNvfp4(packed, scalesAs(DType::F8E4M3, scales));
    if (settings.mode != "mxfp8")
        throw Error("it is in MLX's mode '" + settings.mode + "', which is not known");
    const Shape shape = withLastAxis(packed.shape, packed.shape.back() * 4);
    return foldBytes(reshapedTensor(bytesOf(packed, DType::F8E4M3), shape),
                     scalingOfGroups(shape, 32, scalesAs(DType::F8E8M0, scales)));
}

} // namespace

const Scheme mlxScheme{"MLX", mlxParts, claimsMlx, foldMlx};

} // namespace tl::io
