// The format `pack-quantized` of compressed-tensors.

#include "io/schemes/grouping.h"
#include "io/schemes/optional_parts.h"
#include "model/core/arithmetic.h"
#include "model/quant/explained_error.h"
#include "model/tensor/tensor_reader.h"

#include <fmt/format.h>

namespace tl::io {
namespace {

constexpr std::array<std::string_view, 5> packedIntegersParts{"_packed", "_scale", "_shape", "_zero_point", "_g_idx"};
constexpr unsigned widestPackedInteger = 8;

bool claimsPackedIntegers(const WeightParts& parts)
{
    if (parts.has("") || !isNamedWeight(parts.name()))
        return false;
    return parts.has("_packed", isInteger) || (parts.has("_shape") && parts.has("_scale"));
}

std::uint64_t wordsFor(std::uint64_t codes, unsigned bits)
{
    return divideRoundingUp(codes * bits, 32);
}

MatrixSize statedShapeOf(const WeightParts& parts, const Tensor& packed)
{
    const std::vector<double> sizes = TensorReader(requireCount(parts.integers("_shape"), 2)).readValues(0, 2);
    if (sizes[0] != static_cast<double>(packed.shape[0]) || sizes[1] < 1 ||
        sizes[1] > static_cast<double>(packed.shape[1] * 32))
        refusePart(packed, fmt::format("the codes of a weight of [{}, {}]", sizes[0], sizes[1]));
    return {packed.shape[0], static_cast<std::uint64_t>(sizes[1])};
}

/// A model may have several groups of settings, and the shapes tell which of them a weight can belong to.
WeightGroups groupsFitting(const WeightParts& parts, const Tensor& packed, MatrixSize matrix)
{
    WeightGroups groups = parts.settings().weightGroups();
    const auto misfits = [&](const MetadataNode* group) {
        const std::uint64_t bits = group->wholeNumberAt("num_bits").value_or(0);
        return group->textAt("type") == "float" || bits == 0 || bits > widestPackedInteger ||
               wordsFor(matrix.columns, bits) != packed.shape[1];
    };
    if (std::erase_if(groups, misfits) != 0 && groups.empty())
        refusePart(packed, fmt::format("rows of {} codes of the configuration's num_bits", matrix.columns));
    return groups;
}

unsigned bitsOfPacked(const WeightGroups& groups, const Tensor& packed, MatrixSize matrix)
{
    std::set<unsigned> widths;
    for (const MetadataNode* group : groups)
        widths.insert(group->wholeNumberAt("num_bits").value());
    for (unsigned bits = 1; groups.empty() && bits <= widestPackedInteger; ++bits) {
        if (wordsFor(matrix.columns, bits) == packed.shape[1])
            widths.insert(bits);
    }
    if (widths.size() != 1)
        throw Error("neither the configuration nor the shapes tell how many bits its codes have");
    return *widths.begin();
}

Tensor zeroPointsOfPacked(const WeightParts& parts, const Shape& scales, const Packing& packing)
{
    // Older releases did not pack them.
    if (parts.has("_zero_point", DType::I8))
        return requireShape(parts.get("_zero_point"), scales);
    const Tensor& words =
        requireShape(parts.get("_zero_point", DType::I32), {wordsFor(scales[0], packing.bits), scales[1]});
    return unpackedColumns(words, scales[0], packing);
}

FoldedWeight foldPackedIntegers(const WeightParts& parts)
{
    parts.settings().requireMethod({"compressed-tensors"});
    const Tensor& packed = requireRank(parts.get("_packed", DType::I32), 2, 2);
    const Tensor& scales = parts.floats("_scale");
    const MatrixSize matrix = statedShapeOf(parts, packed);
    const WeightGroups groups = groupsFitting(parts, packed, matrix);
    const unsigned bits = bitsOfPacked(groups, packed, matrix);
    const Packing packing = Packing::ofIntegers(bits, -(1 << (bits - 1)));
    const Tensor codes = unpackedRows(packed, {matrix.rows, matrix.columns}, packing);

    Scaling scaling{.matrix = matrix, .tile = matrix, .scales = scales};
    if (scales.elementCount() != 1 || scales.shape.size() == 2) {
        requireShape(scales, {matrix.rows, requireRank(scales, 2, 2).shape[1]});
        scaling.tile.rows = 1;
        std::set<std::uint64_t> lengths;
        for (const MetadataNode* group : groups)
            lengths.insert(group->wholeNumberAt("group_size").value_or(matrix.columns));
        const bool isListed = usesGroupList(parts, groups);
        if (isListed)
            scaling.groupOfColumn = requireCount(parts.integers("_g_idx"), matrix.columns);
        // With a list of groups, this only checks the configuration.
        if (!isListed || !lengths.empty())
            scaling.tile.columns = groupLengthOf(parts, scales, matrix.columns, scales.shape[1], lengths);
    }
    if (usesZeroPoints(parts, groups)) {
        scaling.zeroPoints = zeroPointsOfPacked(parts, requireRank(scales, 2, 2).shape, packing);
        checkZeroPoints(parts, groups, *scaling.zeroPoints);
    }
    return {scaledTensor(codes, std::move(scaling)), fmt::format("INT{}", bits), errorOfIntegerCodes(bits)};
}

} // namespace

const Scheme packedIntegersScheme{"compressed-tensors", packedIntegersParts, claimsPackedIntegers, foldPackedIntegers};

} // namespace tl::io
