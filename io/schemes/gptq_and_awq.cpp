// GPTQ and AWQ have the same parts, and both store a weight transposed, with the groups running down its rows.

#include "io/schemes/grouping.h"
#include "model/quant/explained_error.h"
#include "model/tensor/rearrange.h"

#include <fmt/format.h>

namespace tl::io {
namespace {

constexpr std::array<std::string_view, 4> gptqParts{"qweight", "qzeros", "scales", "g_idx"};

bool claimsGptq(const WeightParts& parts)
{
    return !parts.has("") && (parts.has("qweight", isInteger) || parts.has("qzeros"));
}

/// AWQ packs the outputs, and GPTQ the inputs.
bool claimsAwq(const WeightParts& parts)
{
    const Tensor* codes = parts.find("qweight");
    const Tensor* scales = parts.find("scales");
    return claimsGptq(parts) && codes != nullptr && scales != nullptr && codes->shape.size() == 2 &&
           scales->shape.size() == 2 && codes->shape[1] * 8 == scales->shape[1];
}

/// What the configuration gives under GPTQ's key or AWQ's, and in the exceptions for single layers. `ifNegative`
/// stands for -1.
std::set<std::uint64_t> statedNumbers(QuantizerSettings& settings, const char* key, const char* keyOfAwq,
                                      std::uint64_t ifNegative)
{
    std::set<std::uint64_t> numbers;
    for (const char* each : {key, keyOfAwq}) {
        // Unlike `find`, this throws if two files disagree.
        if (!settings.text(each).empty())
            numbers.insert(settings.wholeNumber(each).value_or(ifNegative));
    }
    for (const std::optional<std::uint64_t> number : settings.numbersInExceptions(key))
        numbers.insert(number.value_or(ifNegative));
    return numbers;
}

/// A loader goes by the configuration, so a model whose shapes say otherwise does not run.
void requireStatedBits(const WeightParts& parts, std::uint64_t bits)
{
    const std::set<std::uint64_t> stated = statedNumbers(parts.settings(), "bits", "w_bit", bits);
    if (!stated.empty() && !stated.contains(bits))
        throw Error(fmt::format("its shapes are those of {} bits, but the configuration gives {}", bits,
                                fmt::join(stated, " or ")));
}

Tensor transposedWeight(const WeightParts& parts, const Tensor& codes, Tensor zeroPoints, bool needsGroupList)
{
    const Tensor& scales = parts.floats("scales");
    const MatrixSize matrix{codes.shape[0], codes.shape[1]};
    Scaling scaling{.matrix = matrix, .scales = scales, .zeroPoints = std::move(zeroPoints)};
    const bool isListed = needsGroupList || parts.has("g_idx");
    if (isListed)
        scaling.groupOfRow = requireCount(parts.integers("g_idx"), matrix.rows);
    const std::set<std::uint64_t> lengths = statedNumbers(parts.settings(), "group_size", "q_group_size", matrix.rows);
    // With a list of groups, this only checks the configuration.
    if (!isListed || !lengths.empty())
        scaling.tile.rows = groupLengthOf(parts, scales, matrix.rows, scales.shape[0], lengths);
    return withConv1dUndone(parts,
                            permutedTensor(scaledTensor(codes, std::move(scaling)), std::array<std::size_t, 2>{1, 0}));
}

/// The first version stores each zero point less 1, and the tensors do not tell the versions apart.
bool storesZeroPointsLessOne(const WeightParts& parts)
{
    QuantizerSettings& settings = parts.settings();
    std::string format = settings.text("checkpoint_format");
    if (format.empty())
        format = settings.text("is_marlin_format") == "true" ? "marlin" : settings.text("format");
    if (!format.empty() && format != "gptq" && format != "gptq_v2")
        throw Error("it is in GPTQ's format '" + format + "', and only gptq and gptq_v2 are known");
    if (!settings.exist())
        parts.context().warnings.insert(
            "no configuration lies beside these GPTQ weights, so they are read in the usual "
            "format; if they are gptq_v2, each value is one step too low");
    return format != "gptq_v2";
}

FoldedWeight foldGptq(const WeightParts& parts)
{
    if (parts.settings().text("quant_method") == "awq") {
        for (const char* key : {"qweight", "scales"})
            parts.get(key);
        throw Error("its parts are not laid out as in AWQ's version gemm, and no other is known");
    }
    parts.settings().requireMethod({"gptq"});
    const bool addsOne = storesZeroPointsLessOne(parts);
    const Tensor& packed = requireRank(parts.get("qweight", DType::I32), 2, 2);
    const Tensor& scales = requireRank(parts.floats("scales"), 2, 2);
    const Tensor& zeros = requireRank(parts.get("qzeros", DType::I32), 2, 2);
    const std::uint64_t outputs = packed.shape[1];
    requireShape(scales, {scales.shape[0], outputs});

    const std::uint64_t bits = zeros.shape[1] * 32 / outputs;
    const bool isKnownWidth = bits == 2 || bits == 3 || bits == 4 || bits == 8;
    if (!isKnownWidth || zeros.shape != Shape{scales.shape[0], outputs * bits / 32} || outputs * bits % 32 != 0)
        refusePart(zeros, fmt::format("{} by {} codes of 2, 3, 4 or 8 bits", scales.shape[0], outputs));
    if (packed.shape[0] * 32 % bits != 0)
        refusePart(packed, fmt::format("columns of whole codes of {} bits", bits));
    requireStatedBits(parts, bits);

    Packing ofZeroPoints = Packing::ofIntegers(bits);
    if (addsOne)
        std::ranges::rotate(ofZeroPoints.levels, ofZeroPoints.levels.begin() + 1);
    const Tensor codes = unpackedColumns(packed, packed.shape[0] * 32 / bits, Packing::ofIntegers(bits));
    const bool isReordered = parts.settings().text("desc_act") == "true" && scales.shape[0] > 1;
    return {transposedWeight(parts, codes, unpackedRows(zeros, scales.shape, ofZeroPoints), isReordered),
            fmt::format("GPTQ{}", bits), errorOfIntegerCodes(bits)};
}

FoldedWeight foldAwq(const WeightParts& parts)
{
    parts.settings().requireMethod({"awq"});
    if (const std::string version = parts.settings().text("version"); !version.empty() && version != "gemm")
        throw Error("it is in AWQ's version '" + version + "', and only gemm is known");
    const Tensor& packed = parts.get("qweight", DType::I32);
    const Tensor& scales = parts.floats("scales");
    const Tensor& zeros = requireShape(parts.get("qzeros", DType::I32), {scales.shape[0], packed.shape[1]});
    requireStatedBits(parts, 4);

    const Packing packing = Packing::ofIntegers(4, 0, Packing::Order::EvenFirst);
    const Tensor codes = unpackedRows(packed, {packed.shape[0], scales.shape[1]}, packing);
    return {transposedWeight(parts, codes, unpackedRows(zeros, scales.shape, packing), false), "AWQ4",
            errorOfIntegerCodes(4)};
}

} // namespace

const Scheme gptqScheme{"GPTQ", gptqParts, claimsGptq, foldGptq};
const Scheme awqScheme{"AWQ", gptqParts, claimsAwq, foldAwq};

} // namespace tl::io
