#include "io/formats/gguf/reader.h"

#include "io/base/impostors.h"
#include "io/base/spare_bytes.h"
#include "io/formats/gguf/header.h"
#include "model/core/arithmetic.h"
#include "model/core/display.h"
#include "model/quant/block_formats.h"

#include <algorithm>
#include <bit>
#include <fmt/format.h>

namespace tl::io {
namespace {

std::optional<DType> plainGgufType(std::uint32_t id)
{
    static const std::map<std::uint32_t, DType> types{{0, DType::F32},  {1, DType::F16},   {24, DType::I8},
                                                      {25, DType::I16}, {26, DType::I32},  {27, DType::I64},
                                                      {28, DType::F64}, {30, DType::BF16}, {43, DType::F8E4M3}};
    const auto found = types.find(id);
    return found != types.end() ? std::optional(found->second) : std::nullopt;
}

const BlockFormat& blockFormatWithId(std::uint32_t id)
{
    if (const auto found = std::ranges::find(blockFormats(), id, &BlockFormat::id); found != blockFormats().end())
        return *found;
    if (id == 9 || id == 15)
        throw Error(fmt::format("its type, {} ({}), is one that ggml uses only while it computes",
                                id == 9 ? "Q8_1" : "Q8_K", id));
    if (id < blockFormats().back().id)
        throw Error(fmt::format("its type, {}, has been removed from ggml; quantize the model again", id));
    throw Error(fmt::format("its type, {}, is unknown; it may be newer than this program", id));
}

/// Where the F16 fields of a block lie. No other type has an agreed big-endian form.
std::vector<std::size_t> bigEndianFieldsOf(const BlockFormat& format)
{
    static const std::map<std::string_view, std::vector<std::size_t>> fields{
        {"Q4_0", {0}}, {"Q8_0", {0}}, {"Q4_K", {0, 2}}, {"Q6_K", {208}}, {"MXFP4", {}}, {"NVFP4", {}}};
    const auto found = fields.find(format.name);
    if (found == fields.end())
        throw Error(fmt::format("GGUF does not define {} in a big-endian file", format.name));
    return found->second;
}

std::uint64_t alignmentOf(const MetadataNode& metadata)
{
    const MetadataNode* stated = metadata.child("general.alignment");
    if (stated == nullptr)
        return 32;
    const std::uint64_t alignment = stated->wholeNumber().value_or(0);
    if (!std::has_single_bit(alignment) || alignment > UINT32_MAX)
        throw Error::mismatch("general.alignment", "a power of two", "'" + stated->text + "'");
    return alignment;
}

struct DataRange {
    std::uint64_t begin;
    std::uint64_t end;

    auto operator<=>(const DataRange&) const = default;
};

/// Adds the tensor's range to `ranges` once it is known.
void attachGgufData(const GgufEntry& entry, const SourcePtr& data, bool isBigEndian, std::vector<DataRange>& ranges,
                    Tensor& tensor)
{
    Tensor{.shape = entry.shape}.validateLayout();
    tensor.shape = entry.shape;
    if (const std::optional<DType> dtype = plainGgufType(entry.type)) {
        tensor.dtype = *dtype;
        tensor.encoding.bigEndian = isBigEndian;
        ranges.push_back({entry.offset, checkedSum(entry.offset, tensor.byteCount())});
        return tensor.attach(data, entry.offset);
    }

    const BlockFormat& format = blockFormatWithId(entry.type);
    tensor.dtype = DType::F32;
    tensor.quantized = format.form();
    if (const std::uint64_t row = entry.shape.empty() ? 1 : entry.shape.back(); row % format.values != 0)
        throw Error(fmt::format("its rows have {}, which is no multiple of the {} in a block of {}",
                                counted(row, "value"), format.values, format.name));
    Tensor packed{.dtype = DType::U8, .shape = {tensor.elementCount() / format.values * format.bytes}};
    ranges.push_back({entry.offset, checkedSum(entry.offset, packed.byteCount())});
    packed.attach(data, entry.offset);
    if (packed.damaged)
        throw Error(packed.unavailable);
    tensor = blockTensor(format, entry.shape, sliceOf(data, packed.byteOffset, packed.byteCount()),
                         isBigEndian ? bigEndianFieldsOf(format) : std::vector<std::size_t>());
}

/// Returns where the data of the tensors ends, with its padding.
std::uint64_t checkGgufCoverage(std::vector<DataRange> ranges, const ByteSource& data, std::uint64_t alignment,
                                Checkpoint& checkpoint)
{
    // A tensor of unknown size may well own the bytes that seem spare.
    const bool allKnown = ranges.size() == checkpoint.tensors.size();
    const auto padded = [&](std::uint64_t end) {
        return std::min(divideRoundingUp(std::min(end, data.size()), alignment) * alignment, data.size());
    };
    std::erase_if(ranges, [](const DataRange& range) { return range.begin == range.end; });
    std::ranges::sort(ranges);
    std::uint64_t end = 0;
    bool overlap = false;
    for (const DataRange& range : ranges) {
        overlap |= range.begin < end;
        if (allKnown && range.begin <= data.size() && checkpoint.unread.empty())
            accountForSpareBytes(data, padded(end), range.begin, "between the tensors", checkpoint);
        end = std::max(end, range.end);
    }
    if (overlap)
        checkpoint.warnings.emplace_back("the byte ranges of some tensors overlap, which llama.cpp refuses");
    if (end > data.size())
        checkpoint.damage.emplace_back("the file is truncated: " + counted(end - data.size(), "byte") + " missing",
                                       data.file());
    return allKnown ? padded(end) : data.size();
}

} // namespace

bool looksLikeGguf(std::string_view head)
{
    return head.starts_with("GGUF") && !isText(head);
}

std::uint64_t readGguf(const Input& input, Checkpoint& checkpoint)
{
    checkpoint.format = "gguf";
    GgufHeader header = parseGgufHeader(*input.bytes, input.stop);
    const std::uint64_t alignment = alignmentOf(header.metadata);
    checkpoint.metadata = std::move(header.metadata);

    const std::uint64_t dataStart = std::min(divideRoundingUp(header.size, alignment) * alignment, input.bytes->size());
    const SourcePtr data = sliceOf(input.bytes, dataStart, input.bytes->size() - dataStart);
    std::vector<DataRange> ranges;
    for (const GgufEntry& entry : header.entries) {
        Tensor tensor;
        try {
            attachGgufData(entry, data, header.isBigEndian, ranges, tensor);
        } catch (const Error& error) {
            tensor.markDamaged(error.cause());
        }
        tensor.name = entry.name;
        tensor.accessor = entry.name;
        checkpoint.add(std::move(tensor));
    }
    return dataStart + checkGgufCoverage(std::move(ranges), *data, alignment, checkpoint);
}

} // namespace tl::io
