#include "io/open/detect.h"

#include "io/base/impostors.h"
#include "io/base/member_merging.h"
#include "io/base/spare_bytes.h"
#include "io/containers/compression/compressions.h"
#include "io/containers/compression/inflated_source.h"
#include "io/formats/gguf/reader.h"
#include "io/formats/numpy/reader.h"
#include "io/formats/polygraphy/reader.h"
#include "io/formats/safetensors/reader.h"
#include "io/formats/torch/reader.h"
#include "io/open/archives.h"
#include "model/core/display.h"

#include <algorithm>
#include <cassert>

namespace tl::io {
namespace {

/// The first match wins. safetensors comes early because its length field can look like any shorter signature.
constexpr std::array formats{ggufFormat,        safetensorsFormat, zipFormat,    numpyFormat,
                             legacyTorchFormat, tarFormat,         pickleFormat, polygraphyFormat};

const Format* formatOf(std::string_view head)
{
    const auto found = std::ranges::find_if(formats, [&](const Format& format) { return format.matches(head); });
    return found != formats.end() ? &*found : nullptr;
}

/// Saving several times to one open file puts the records one after another. Returns the offset after the last.
std::uint64_t readAppendedRecords(const Input& input, std::uint64_t offset, Checkpoint& checkpoint)
{
    std::size_t count = 1;
    try {
        while (offset < input.bytes->size()) {
            throwIfStopped(input.stop);
            const Input rest = input.inner(sliceOf(input.bytes, offset, input.bytes->size() - offset), input.bareName);
            const Format* format = formatOf(headOf(*rest.bytes));
            if (format == nullptr)
                break;
            Checkpoint record;
            record.path = checkpoint.path;
            offset += format->read(rest, record);
            for (Tensor& tensor : record.tensors)
                tensor.isBuried = true;
            addMember(record, {.label = "record " + std::to_string(++count)}, checkpoint);
        }
    } catch (const Error& error) {
        checkpoint.unread.push_back({Unread::Kind::Part, "record " + std::to_string(count + 1), error.cause()});
        offset = input.bytes->size();
    }
    if (count > 1) {
        checkpoint.orderIsRecorded = true;
        checkpoint.warnings.push_back(counted(count, "record") +
                                      " were saved one after another, and Python loads the "
                                      "first; all are shown, and a name that repeats gets a number");
    }
    return offset;
}

void readUncompressed(const Input& input, Checkpoint& checkpoint)
{
    const std::string head = headOf(*input.bytes);
    const Format* format = formatOf(head);
    if (format == nullptr)
        refuseContent(head);
    checkpoint.content = input.bytes;
    const std::uint64_t size = input.bytes->size();
    const std::uint64_t end = readAppendedRecords(input, format->read(input, checkpoint), checkpoint);
    const std::size_t unreadBefore = checkpoint.unread.size();
    accountForSpareBytes(*input.bytes, end, size, "at the end of the file, in no known format", checkpoint);
    // The safetensors reader has warned already, and a tar archive is padded as a rule.
    const bool isWorthSaying = format->read != readSafetensors && format->read != readTar;
    if (end < size && isWorthSaying && checkpoint.unread.size() == unreadBefore)
        checkpoint.warnings.push_back(counted(size - end, "trailing byte") + " of padding or text");
}

void readCompressed(const Input& input, const Compression& compression, Checkpoint& checkpoint)
{
    // A look at the start spares decoding all of a file that holds no tensors.
    std::string head;
    try {
        head = inflatedHead(compression.codec, input.bytes, headBytes);
    } catch (const CorruptData&) {
        // So short a signature turns up by chance.
        if (compression.name == "zlib" || compression.name == "lzma")
            refuseContent(headOf(*input.bytes));
        throw;
    }
    if (formatOf(head) == nullptr && compressionOf(head))
        throw Error("it is compressed twice over; decompress it once first");
    if (formatOf(head) == nullptr)
        refuseContent(head);

    const InflatedSize size = measureInflated(compression.codec, input);
    readUncompressed(input.inner(inflatedSource(compression.codec, input.bytes, size.bytes), input.bareName),
                     checkpoint);
    checkpoint.format += "+" + std::string(compression.name);
    if (size.cutOff)
        checkpoint.damage.emplace_back("the compressed file is truncated", input.bytes->file());
}

} // namespace

std::span<const Format> knownFormats()
{
    return formats;
}

Input folderInput(std::stop_token stop, const Reading& reading)
{
    static constexpr NestedReader anyFormat{isKnownFormat, readAnyFormat};
    return {
        .nested = anyFormat, .stop = std::move(stop), .weights = reading.weights, .consolidates = reading.consolidates};
}

bool isKnownFormat(std::string_view head)
{
    return formatOf(head) != nullptr || compressionOf(head);
}

Checkpoint readAnyFormat(const Input& input)
{
    assert(input.unpackingBudget && "an input comes from Input::inner");
    Checkpoint checkpoint;
    checkpoint.path = input.bytes->file();
    checkpoint.files = {checkpoint.path};
    const std::string head = headOf(*input.bytes);
    if (const auto compression = formatOf(head) == nullptr ? compressionOf(head) : std::nullopt)
        readCompressed(input, *compression, checkpoint);
    else
        readUncompressed(input, checkpoint);
    return checkpoint;
}

} // namespace tl::io
