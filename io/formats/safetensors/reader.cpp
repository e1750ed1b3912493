#include "io/formats/safetensors/reader.h"

#include "io/base/json/json_events.h"
#include "io/base/recorded_order.h"
#include "io/base/spare_bytes.h"
#include "io/formats/safetensors/header.h"
#include "model/core/display.h"
#include "model/core/limits.h"
#include "model/core/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

namespace tl::io {
namespace {

using Kind = MetadataNode::Kind;
using Range = std::pair<std::uint64_t, std::uint64_t>;

constexpr std::size_t lengthBytes = 8;
constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";

void warnOfLeniency(Checkpoint& checkpoint, const std::string& oddity)
{
    checkpoint.warnings.push_back(oddity + " (the official safetensors reader refuses this)");
}

std::string readHeaderText(const ByteSource& file, Checkpoint& checkpoint)
{
    const std::uint64_t length = littleEndian(file.readText(0, lengthBytes));
    if (length > limits::headerBytes)
        limits::refuse("bytes of header", limits::headerBytes);
    if (const std::uint64_t present = file.size() - lengthBytes; length > present)
        throw Error(fmt::format("truncated inside the header: {} of its {} missing, and all the data",
                                groupDigits(length - present), counted(length, "byte")));
    std::string text = file.readText(lengthBytes, length);
    if (text.starts_with(byteOrderMark))
        warnOfLeniency(checkpoint, "the header starts with a byte order mark");
    if (const std::size_t nul = text.find('\0'); nul != std::string::npos) {
        if (text.find_first_not_of(std::string_view("\0 \t\r\n", 5), nul) != std::string::npos)
            throw Error(fmt::format("the header is corrupt: it has a NUL at byte {}", nul));
        warnOfLeniency(checkpoint, "the header is padded with NUL bytes");
    }
    return text;
}

void adoptMetadata(MetadataNode metadata, Checkpoint& checkpoint)
{
    const auto isPair = [](const MetadataNode& item) {
        return item.kind == Kind::List && item.children.size() == 2 && item.children[0].kind == Kind::String;
    };
    std::vector<MetadataNode>& entries = checkpoint.metadata.children;
    if (metadata.kind == Kind::Map) {
        entries = std::move(metadata.children);
    } else if (metadata.kind == Kind::List && std::ranges::all_of(metadata.children, isPair)) {
        warnOfLeniency(checkpoint, "the metadata is a list of pairs, not an object");
        for (MetadataNode& pair : metadata.children)
            entries.emplace_back(std::move(pair.children[1])).key = pair.children[0].text;
    } else if (metadata.kind != Kind::Null) {
        warnOfLeniency(checkpoint, "the metadata is not an object");
        entries.emplace_back(std::move(metadata)).key = safetensorsMetadataKey;
        return;
    }
    if (!std::ranges::all_of(entries, [](const MetadataNode& entry) { return entry.kind == Kind::String; }))
        warnOfLeniency(checkpoint, "some metadata values are not strings");
}

/// Checks an entry against itself, and returns its range of the data.
Range describe(HeaderEntry& entry, Tensor& tensor)
{
    if (!entry.fault.empty())
        throw Error(entry.fault);
    if (!entry.dtype)
        throw Error("its header entry has no valid dtype");
    if (!entry.shape)
        throw Error("its header entry has no valid shape");
    if (!entry.offsets)
        throw Error("its header entry has no valid data_offsets");
    const Shape& offsets = *entry.offsets;
    if (offsets.size() != 2 || offsets[0] > offsets[1])
        throw Error::mismatch("data_offsets", "[begin, end] in bytes", displayList(offsets));
    Tensor layout{.dtype = dtypeNamed(*entry.dtype).value_or(DType::Unknown), .shape = std::move(*entry.shape)};
    layout.validateLayout();
    tensor.dtype = layout.dtype;
    tensor.shape = std::move(layout.shape);
    if (tensor.dtype == DType::Unknown)
        return {offsets[0], offsets[1]};
    if (tensor.elementCount() * info(tensor.dtype).bits % 8 != 0)
        throw Error(fmt::format("{} {} does not fill whole bytes", *entry.dtype, displayList(tensor.shape)));
    if (tensor.byteCount() != offsets[1] - offsets[0]) {
        throw Error::mismatch(fmt::format("size of {} {}", *entry.dtype, displayList(tensor.shape)),
                              counted(tensor.byteCount(), "byte"), groupDigits(offsets[1] - offsets[0]));
    }
    return {offsets[0], offsets[1]};
}

Tensor tensorOf(HeaderEntry& entry, const SourcePtr& data, std::vector<Range>& ranges)
{
    Tensor tensor{.name = std::move(entry.name)};
    try {
        ranges.push_back(describe(entry, tensor));
        if (tensor.dtype == DType::Unknown)
            throw Error("unknown dtype '" + elided(entry.dtype.value_or(""), 40) + "'");
        if (info(tensor.dtype).kind == NumberKind::Opaque)
            tensor.unavailable = "the format does not define the bit order of F6 values; they can only be copied";
        tensor.attach(data, ranges.back().first);
    } catch (const Error& error) {
        tensor.markDamaged(error.cause());
    }
    return tensor;
}

void dropShadowedEntries(std::vector<HeaderEntry>& entries, Checkpoint& checkpoint)
{
    std::unordered_map<std::string_view, std::size_t> last(entries.size());
    std::vector<std::size_t> shadowed;
    for (std::size_t i = 0; i < entries.size(); ++i) {
        const auto [earlier, isNew] = last.emplace(entries[i].name, i);
        if (isNew)
            continue;
        if (entries[earlier->second].offsets != entries[i].offsets)
            checkpoint.unread.push_back({Unread::Kind::Array, entries[i].name, "an earlier tensor of the same name"});
        shadowed.push_back(std::exchange(earlier->second, i));
    }
    if (shadowed.empty())
        return;
    checkpoint.warnings.push_back(fmt::format("{} given twice in the header, such as '{}'; the last entry counts",
                                              counted(shadowed.size(), "name"),
                                              elided(entries[shadowed[0]].name, 200)));
    std::ranges::sort(shadowed);
    std::vector<HeaderEntry> kept;
    for (std::size_t i = 0; i < entries.size(); ++i) {
        if (!std::ranges::binary_search(shadowed, i))
            kept.push_back(std::move(entries[i]));
    }
    entries = std::move(kept);
}

/// Returns where the data of the tensors ends.
std::uint64_t checkCoverage(std::vector<Range> ranges, const ByteSource& data, Checkpoint& checkpoint)
{
    const bool allKnown = ranges.size() == checkpoint.tensors.size();
    std::ranges::sort(ranges);
    std::uint64_t end = 0;
    std::uint64_t unused = 0;
    bool aliased = false;
    bool overlapping = false;
    for (std::size_t i = 0; i < ranges.size(); ++i) {
        const auto [first, last] = ranges[i];
        if (first == last)
            continue;
        if (first < end)
            (ranges[i] == ranges[i - 1] ? aliased : overlapping) = true;
        if (first > end && first <= data.size() && allKnown && checkpoint.unread.empty())
            accountForSpareBytes(data, end, first, "between the tensors", checkpoint);
        unused += first - std::min(first, end);
        end = std::max(end, last);
    }
    if (aliased)
        warnOfLeniency(checkpoint, "several names share one range of bytes");
    if (overlapping)
        warnOfLeniency(checkpoint, "the byte ranges of some tensors overlap");
    if (unused != 0 && allKnown)
        warnOfLeniency(checkpoint, "no tensor uses " + counted(unused, "byte") + " between the others");
    if (end < data.size() && allKnown)
        warnOfLeniency(checkpoint, counted(data.size() - end, "trailing byte") + " after the last tensor");
    if (end > data.size())
        checkpoint.damage.emplace_back("the file is truncated: " + counted(end - data.size(), "byte") + " missing",
                                       data.file());
    return allKnown ? std::min(end, data.size()) : data.size();
}

} // namespace

bool looksLikeSafetensors(std::string_view head)
{
    if (head.size() <= lengthBytes)
        return false;
    std::string_view json = head.substr(lengthBytes);
    if (littleEndian(head.substr(0, lengthBytes)) > limits::headerBytes)
        return json.starts_with("{\"") && head.substr(0, lengthBytes).find('\0') != std::string_view::npos;
    if (json.starts_with(byteOrderMark))
        json.remove_prefix(byteOrderMark.size());
    const std::size_t start = json.find_first_not_of(" \t\r\n");
    return start != std::string_view::npos && json[start] == '{';
}

std::uint64_t readSafetensors(const Input& input, Checkpoint& checkpoint)
{
    checkpoint.format = "safetensors";
    const std::string text = readHeaderText(*input.bytes, checkpoint);
    SafetensorsHeader header = parseSafetensorsHeader(text);
    if (header.metadata)
        adoptMetadata(std::move(*header.metadata), checkpoint);
    if (header.hasFloatSizes)
        warnOfLeniency(checkpoint, "some sizes are written as floats");
    dropShadowedEntries(header.entries, checkpoint);

    const std::uint64_t dataStart = lengthBytes + text.size();
    const SourcePtr data = sliceOf(input.bytes, dataStart, input.bytes->size() - dataStart);
    std::vector<Range> ranges;
    checkpoint.tensors.reserve(header.entries.size());
    for (HeaderEntry& entry : header.entries)
        checkpoint.add(tensorOf(entry, data, ranges));
    const std::uint64_t dataEnd = checkCoverage(std::move(ranges), *data, checkpoint);
    applyRecordedOrder(checkpoint);
    markFollowedTensors(checkpoint);
    accountForUnrecorded(checkpoint);
    return dataStart + dataEnd;
}

} // namespace tl::io
