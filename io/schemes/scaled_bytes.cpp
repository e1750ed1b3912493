// FP8 and int8 weights with a scale for the whole, for each row, or for each tile.

#include "io/schemes/grouping.h"
#include "io/schemes/optional_parts.h"
#include "model/core/display.h"
#include "model/core/limits.h"

namespace tl::io {
namespace {

constexpr std::array<std::string_view, 5> scaledBytesParts{"", "_scale", "_scale_inv", "_zero_point", "_g_idx"};

bool claimsScaledBytes(const WeightParts& parts)
{
    if (!parts.has("_scale") && !parts.has("_scale_inv"))
        return false;
    // Fused experts have no `.weight`. Under any other name, integers and a scale could be anything.
    if (!isNamedWeight(parts.name()))
        return parts.has("", isFp8);
    return !parts.has("") || parts.has("", isFp8) || parts.has("", isInteger) || parts.has("", DType::F4) ||
           parts.has("", DType::Unknown);
}

std::optional<MatrixSize> tileFrom(const MetadataNode* sizes)
{
    if (sizes == nullptr || sizes->children.size() != 2)
        return std::nullopt;
    return MatrixSize{sizes->children[0].wholeNumber().value_or(0), sizes->children[1].wholeNumber().value_or(0)};
}

std::vector<MatrixSize> statedTiles(QuantizerSettings& settings, MatrixSize matrix)
{
    std::vector<MatrixSize> tiles;
    if (const auto tile = tileFrom(settings.find("weight_block_size")))
        tiles.push_back(*tile);
    for (const MetadataNode* group : settings.weightGroups()) {
        if (const auto tile = tileFrom(group->child("block_structure")))
            tiles.push_back(*tile);
        else if (const auto length = group->wholeNumberAt("group_size"))
            tiles.push_back({1, *length});
        else if (group->textAt("strategy") == "channel")
            tiles.push_back({1, matrix.columns});
        else if (group->textAt("strategy") == "tensor")
            tiles.push_back(matrix);
    }
    return tiles;
}

/// The tiles at the edges may be partial, so the shapes alone do not always tell.
MatrixSize tileOf(const WeightParts& parts, MatrixSize matrix, MatrixSize grid, const Tensor& scales)
{
    std::vector<MatrixSize> candidates = statedTiles(parts.settings(), matrix);
    const bool isStated = !candidates.empty();
    if (!isStated) {
        candidates.push_back({128, 128});
        if (matrix.rows % grid.rows == 0 && matrix.columns % grid.columns == 0)
            candidates.push_back({matrix.rows / grid.rows, matrix.columns / grid.columns});
    }
    std::set<MatrixSize> fitting;
    for (const MatrixSize tile : candidates) {
        if (tile.rows != 0 && tile.columns != 0 && matrix.inTilesOf(tile) == grid)
            fitting.insert({std::min(tile.rows, matrix.rows), std::min(tile.columns, matrix.columns)});
    }
    const std::string ofWeight = " for a weight of " + displayList(Shape{matrix.rows, matrix.columns});
    if (fitting.empty())
        refusePart(scales, (isStated ? "the scales that the configuration describes" : "a grid of scales") + ofWeight);
    if (fitting.size() > 1)
        throw Error("tiles of several sizes fit its scales, and the configuration does not say which is meant");
    const bool isPerRowOrWhole = grid.columns == 1 && (grid.rows == 1 || grid.rows == matrix.rows);
    if (!isStated && !isPerRowOrWhole)
        parts.context().warnings.insert("no configuration gives the size of a tile, so the shapes decide it");
    return *fitting.begin();
}

Scaling scalingOfBytes(const WeightParts& parts, const Tensor& codes, const Tensor& scales)
{
    if (scales.elementCount() == 1 && scales.shape.size() < 2)
        return scalingOfWhole(codes, scales);
    const Shape& shape = requireRank(codes, 2, limits::rank).shape;
    const MatrixSize matrix{shape[shape.size() - 2], shape.back()};
    if (shape.size() == 2 && scales.shape == Shape{matrix.rows})
        return {.matrix = matrix, .tile = {1, matrix.columns}, .scales = scales};
    if (scales.shape.size() != shape.size() || !std::equal(shape.begin(), shape.end() - 2, scales.shape.begin()))
        refusePart(scales, "a grid of scales for a weight of " + displayList(shape));
    const MatrixSize grid{scales.shape[shape.size() - 2], scales.shape.back()};
    return {.matrix = matrix, .tile = tileOf(parts, matrix, grid, scales), .scales = scales};
}

/// compressed-tensors may keep integers of fewer bits in I8. If its groups differ, the widest gives the strictest
/// bound.
unsigned bitsOfIntegers(const WeightGroups& groups)
{
    std::uint64_t widest = 0;
    for (const MetadataNode* group : groups) {
        if (group->textAt("type") == "int")
            widest = std::max(widest, group->wholeNumberAt("num_bits").value_or(8));
    }
    return widest >= 1 && widest < 8 ? widest : 8;
}

FoldedWeight foldScaledBytes(const WeightParts& parts)
{
    parts.settings().requireMethod({"fp8", "mxfp8", "fbgemm_fp8", "compressed-tensors", "modelopt"});
    if (parts.has("_scale") && parts.has("_scale_inv"))
        throw Error("it has both a _scale and a _scale_inv, and only one of them can apply");
    // In spite of its name, `_scale_inv` multiplies too.
    const std::string_view scaleKey = parts.has("_scale") ? "_scale" : "_scale_inv";
    const Tensor& codes = parts.get("");
    if (codes.dtype == DType::I8 && scaleKey == "_scale_inv") {
        const bool hasExponents = !parts.has(scaleKey, isFloat) || parts.has(scaleKey, DType::F8E8M0);
        if (!hasExponents)
            throw Error("I8 with a _scale_inv is packed F4, which is known only with scales in E8M0");
        return foldMxfp4(codes, parts.get(scaleKey));
    }
    if (!isFp8(codes.dtype) && codes.dtype != DType::I8)
        refusePart(codes, "FP8 or I8 codes beside a scale");

    const Tensor scales =
        parts.has(scaleKey, DType::U8) ? scalesAs(DType::F8E8M0, parts.get(scaleKey)) : parts.floats(scaleKey);
    Scaling scaling = scalingOfBytes(parts, codes, scales);
    WeightGroups groups = parts.settings().weightGroups();
    std::erase_if(groups, [&](const MetadataNode* group) {
        return group->textAt("type") == (isFp8(codes.dtype) ? "int" : "float");
    });
    if (usesGroupList(parts, groups)) {
        requireShape(scales, {requireRank(codes, 2, 2).shape[0], requireRank(scales, 2, 2).shape[1]});
        scaling.groupOfColumn = requireCount(parts.integers("_g_idx"), codes.shape[1]);
    }
    if (parts.has("_zero_point") || (isInteger(codes.dtype) && usesZeroPoints(parts, groups))) {
        const Tensor& zeroPoints =
            parts.has("_zero_point", isFloat) ? parts.floats("_zero_point") : parts.integers("_zero_point");
        scaling.zeroPoints = requireCount(zeroPoints, scales.elementCount());
        checkZeroPoints(parts, groups, zeroPoints);
    }
    return foldBytes(codes, std::move(scaling), bitsOfIntegers(groups));
}

} // namespace

const Scheme scaledBytesScheme{"FP8 or int8 with scales", scaledBytesParts, claimsScaledBytes, foldScaledBytes};

} // namespace tl::io
