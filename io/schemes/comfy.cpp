// ComfyUI's FP8 and NVFP4. The names of the latter are ModelOpt's, but the layout is not.

#include "io/base/json/json_events.h"
#include "io/schemes/grouping.h"
#include "model/core/arithmetic.h"
#include "model/core/limits.h"
#include "model/core/text.h"
#include "model/tensor/rearrange.h"
#include "model/tensor/slice.h"

namespace tl::io {
namespace {

constexpr std::array<std::string_view, 5> comfyParts{"", "comfy_quant", "scale_weight", "_scale", "_scale_2"};

bool claimsComfy(const WeightParts& parts)
{
    const bool holdsRealValues = parts.has("", isFloat) && !parts.has("", isFp8);
    const bool isInTable = parts.context().checkpoint.metadata.child(comfyLayersKey) != nullptr &&
                           parts.has("_scale") && isNamedWeight(parts.name());
    return !holdsRealValues && (parts.has("comfy_quant") || parts.has("scale_weight") || isInTable);
}

/// The table may name a layer without the prefix that its tensors have.
MetadataNode comfySettingsInTable(const WeightParts& parts)
{
    std::optional<MetadataNode>& layers = parts.context().comfyLayers;
    if (!layers) {
        const MetadataNode table = parseJsonTree(
            std::string(parts.context().checkpoint.metadata.textAt(comfyLayersKey)), limits::metadataValues);
        layers = table.child("layers") != nullptr ? *table.child("layers") : MetadataNode();
    }
    for (std::string name = parts.module();; name.erase(0, name.find('.') + 1)) {
        if (const MetadataNode* layer = layers->child(name))
            return *layer;
        if (name.find('.') == std::string::npos)
            throw Error("the metadata's table of quantized layers does not name its format");
    }
}

/// The scales lie in tiles of 128 rows and 4 columns, each of which takes every 32nd row in turn.
Tensor unshuffledScales(const Tensor& stored, MatrixSize size)
{
    const MatrixSize tiles = size.inTilesOf({128, 4});
    requireCount(stored, tiles.count() * 512);
    const Tensor inTiles = reshapedTensor(stored, {tiles.rows, tiles.columns, 32, 4, 4});
    const Tensor padded = reshapedTensor(permutedTensor(inTiles, std::array<std::size_t, 5>{0, 3, 2, 1, 4}),
                                         {tiles.rows * 128, tiles.columns * 4});
    return slicedTensor(padded, {{.count = size.rows}, {.count = size.columns}});
}

FoldedWeight foldComfy(const WeightParts& parts)
{
    const Tensor& codes = parts.get("");
    std::string format = "float8_e4m3fn";
    if (!parts.has("scale_weight") || parts.has("comfy_quant")) {
        const MetadataNode layer = parts.has("comfy_quant") ? parts.json("comfy_quant") : comfySettingsInTable(parts);
        if (const std::string_view rotation = layer.textAt("convrot"); !rotation.empty() && rotation != "false")
            throw Error("it is rotated (convrot), which cannot be undone here");
        format = layer.isContainer() ? layer.textAt("format") : layer.text;
    }

    if (format == "float8_e4m3fn" || format == "float8_e5m2") {
        if (!isFp8(codes.dtype))
            refusePart(codes, "FP8 codes");
        return foldBytes(codes,
                         scalingOfWhole(codes, parts.floats(parts.has("scale_weight") ? "scale_weight" : "_scale")));
    }
    if (format != "nvfp4")
        throw Error("it is in ComfyUI's format '" + elided(format, 40) + "', which is not known");
    requireRank(parts.get("", DType::U8), 2, 2);
    const MatrixSize groups{codes.shape[0], divideRoundingUp(codes.shape[1], 8)};
    const Tensor scales = unshuffledScales(scalesAs(DType::F8E4M3, parts.get("_scale")), groups);
    const auto times = [factor = parts.number("_scale_2")](double scale) { return scale * factor; };
    return foldNvfp4(codes, adjustedScales(scales, times), Packing::Order::HighFirst);
}

} // namespace

const Scheme comfyScheme{"ComfyUI", comfyParts, claimsComfy, foldComfy};

} // namespace tl::io
