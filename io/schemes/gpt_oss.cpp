// MXFP4 as the experts of gpt-oss have it.

#include "io/schemes/grouping.h"
#include "model/core/limits.h"
#include "model/layout/steps.h"
#include "model/tensor/rearrange.h"

namespace tl::io {
namespace {

constexpr std::array<std::string_view, 2> gptOssParts{"_blocks", "_scales"};

bool claimsGptOss(const WeightParts& parts)
{
    const auto isStack = [&](std::string_view key, std::size_t rank) {
        return parts.has(key, DType::U8) && parts.find(key)->shape.size() == rank;
    };
    if (parts.has(""))
        return false;
    return (parts.has("_blocks", DType::U8) && parts.has("_scales")) ||
           (parts.name().ends_with("_proj") && (isStack("_blocks", 4) || isStack("_scales", 3)));
}

FoldedWeight foldGptOss(const WeightParts& parts)
{
    parts.settings().requireMethod({"mxfp4"});
    const Tensor& blocks = requireRank(parts.get("_blocks", DType::U8), 3, limits::rank);
    constexpr std::uint64_t bytesOfABlock = 16;
    requireShape(blocks, withLastAxis(blocks.shape, bytesOfABlock));
    Shape rows(blocks.shape.begin(), blocks.shape.end() - 1);
    rows.back() *= bytesOfABlock;
    FoldedWeight weight = foldMxfp4(reshapedTensor(blocks, rows), parts.get("_scales"));

    // The model multiplies from the other side than the blocks are laid out for.
    weight.values = laidOut(weight.values, {TransposeStep()});
    return weight;
}

} // namespace

const Scheme gptOssScheme{"MXFP4", gptOssParts, claimsGptOss, foldGptOss};

} // namespace tl::io
