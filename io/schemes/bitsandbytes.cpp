#include "io/schemes/grouping.h"
#include "model/core/arithmetic.h"
#include "model/quant/explained_error.h"
#include "model/tensor/rearrange.h"
#include "model/tensor/tensor_reader.h"

namespace tl::io {
namespace {

constexpr std::string_view nf4State = ".quant_state.bitsandbytes__nf4";
constexpr std::string_view fp4State = ".quant_state.bitsandbytes__fp4";
constexpr std::array<std::string_view, 7> fourBitParts{"",           nf4State,         fp4State,           ".absmax",
                                                       ".quant_map", ".nested_absmax", ".nested_quant_map"};
constexpr std::array<std::string_view, 3> eightBitParts{"", "SCB", "weight_format"};

bool claimsFourBits(const WeightParts& parts)
{
    return parts.has(nf4State) || parts.has(fp4State) || (parts.has(".absmax") && parts.has(".quant_map"));
}

bool claimsEightBits(const WeightParts& parts)
{
    return (parts.has("SCB") || parts.has("weight_format")) && !parts.has("", isFloat);
}

std::uint64_t positiveSizeFrom(const MetadataNode* node, const std::string& key)
{
    const std::uint64_t size = node != nullptr ? node->wholeNumber().value_or(0) : 0;
    if (size == 0)
        throw Error("its quant_state has no valid " + key);
    return size;
}

Shape shapeInState(const MetadataNode& state)
{
    const MetadataNode* sizes = state.child("shape");
    if (sizes == nullptr || sizes->kind != MetadataNode::Kind::List)
        throw Error("its quant_state has no valid shape");
    Tensor layout;
    for (const MetadataNode& size : sizes->children)
        layout.shape.push_back(positiveSizeFrom(&size, "shape"));
    layout.validateLayout();
    return layout.shape;
}

Packing packingFrom(const Tensor& map, unsigned bits, Packing::Order order)
{
    const std::vector<double> levels = TensorReader(requireCount(map, 1U << bits)).readValues(0, 1U << bits);
    return {bits, {levels.begin(), levels.end()}, order};
}

/// The blocks run through the whole tensor, across its rows.
Tensor scaledInBlocks(const Tensor& codes, std::uint64_t blockLength, const Tensor& scales)
{
    requireCount(scales, divideRoundingUp(codes.elementCount(), blockLength));
    return scaledTensor(codes, {.matrix = {1, codes.elementCount()}, .tile = {1, blockLength}, .scales = scales});
}

/// With double quantization, the scales are codes themselves.
Tensor absmaxOf(const WeightParts& parts, const MetadataNode& state)
{
    if (state.child("nested_blocksize") == nullptr && !parts.has(".nested_absmax"))
        return parts.floats(".absmax");
    const MetadataNode* offset = state.child("nested_offset");
    if (offset == nullptr || !offset->number())
        throw Error("its quant_state has no valid nested_offset");
    const Tensor& stored = parts.get(".absmax", DType::U8);
    const Tensor codes = unpackedRows(stored, {stored.elementCount()},
                                      packingFrom(parts.floats(".nested_quant_map"), 8, Packing::Order::LowFirst));
    Tensor scales = scaledInBlocks(codes, positiveSizeFrom(state.child("nested_blocksize"), "nested_blocksize"),
                                   parts.floats(".nested_absmax"));
    scales.name = stored.name;
    return adjustedScales(scales,
                          [amount = static_cast<float>(*offset->number())](double scale) { return scale + amount; });
}

FoldedWeight foldFourBits(const WeightParts& parts)
{
    const bool isNf4 = !parts.has(fp4State);
    const MetadataNode state = parts.json(isNf4 ? nf4State : fp4State);
    const Shape shape = shapeInState(state);
    // The codes are flat bytes, whatever dtype they are stored under.
    const Tensor& packed = parts.get("");
    if (const std::uint64_t needed = divideRoundingUp(elementsOf(shape), 2); packed.byteCount() != needed)
        refusePart(packed, std::to_string(needed) + " bytes");

    const Tensor codes = unpackedRows(packed, {elementsOf(shape)},
                                      packingFrom(parts.floats(".quant_map"), 4, Packing::Order::HighFirst));
    const Tensor values =
        scaledInBlocks(codes, positiveSizeFrom(state.child("blocksize"), "blocksize"), absmaxOf(parts, state));
    return {withConv1dUndone(parts, reshapedTensor(values, shape)), isNf4 ? "NF4" : "FP4",
            errorOfFloatCodes(DType::F4)};
}

FoldedWeight foldEightBits(const WeightParts& parts)
{
    if (parts.has("weight_format") && parts.number("weight_format") != 0)
        throw Error("its weight_format is not 0, so its rows are shuffled for one kind of GPU");
    const Tensor& codes = requireRank(parts.get("", DType::I8), 2, 2);
    const Tensor& largest = requireCount(parts.floats("SCB"), codes.shape[0]);
    FoldedWeight weight =
        foldBytes(codes, {.matrix = {codes.shape[0], codes.shape[1]},
                          .tile = {1, codes.shape[1]},
                          .scales = adjustedScales(largest, [](double value) { return value / 127; })});
    weight.values = withConv1dUndone(parts, weight.values);
    return weight;
}

} // namespace

const Scheme bitsandbytes4Scheme{"bitsandbytes", fourBitParts, claimsFourBits, foldFourBits};
const Scheme bitsandbytes8Scheme{"bitsandbytes", eightBitParts, claimsEightBits, foldEightBits};

} // namespace tl::io
