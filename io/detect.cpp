#include "io/detect.h"

#include "io/compression/inflated_source.h"
#include "io/file/file_source.h"
#include "io/impostors.h"
#include "io/numpy/reader.h"
#include "io/safetensors/reader.h"
#include "io/torch/legacy_stream.h"
#include "io/torch/reader.h"

#include <filesystem>

namespace tl::io {
namespace {

constexpr std::uint64_t headBytes = 1024;

struct Format {
    bool (*matches)(std::string_view head);
    void (*read)(const Input&, Checkpoint&);
    bool wrapsAnother = false;
};

void readDetected(const Input& input, Checkpoint& checkpoint, bool mayUnwrap);

void readZip(const Input& input, Checkpoint& checkpoint)
{
    const ZipArchive archive = readZipArchive(input.bytes, input.stop);
    if (!readTorchArchive(input, archive, checkpoint)) {
        if (!isNpz(archive))
            throw NotATensorFile(describeForeignZip(archive));
        readNpz(input, archive, checkpoint);
    }
    addChecksums(archive, checkpoint);
}

template <Codec codec>
void readCompressed(const Input& input, Checkpoint& checkpoint)
{
    const InflatedSize size = measureInflated(codec, input.bytes, input.stop);
    if (size.cutOff && size.bytes == 0)
        throw Error("the compressed file is truncated before any of its content");
    readDetected({inflatedSource(codec, input.bytes, size.bytes), input.bareName, input.stop}, checkpoint, false);
    checkpoint.format += codec == Codec::Lz4 ? "+lz4" : "+zstd";
    if (size.cutOff)
        checkpoint.damage.emplace_back("the compressed file is truncated", input.bytes->file());
}

/// The first match wins. safetensors leads because its length field can look like any other signature.
constexpr std::array formats{
    Format{looksLikeSafetensors, readSafetensors},
    Format{[](std::string_view head) { return head.starts_with("PK\3\4") || head.starts_with("PK\5\6"); }, readZip},
    Format{[](std::string_view head) { return head.starts_with(npySignature); }, readNpy},
    Format{looksLikeLegacyTorch, readLegacyTorch},
    Format{[](std::string_view head) { return head.starts_with("\x04\x22\x4D\x18"); }, readCompressed<Codec::Lz4>,
           true},
    Format{[](std::string_view head) {
               return head.starts_with("\x28\xB5\x2F\xFD") || head.starts_with("\x50\x2A\x4D\x18");
           },
           readCompressed<Codec::Zstd>, true},
    Format{pickle::looksLikePickle, readPlainPickle},
};

void readDetected(const Input& input, Checkpoint& checkpoint, bool mayUnwrap)
{
    const std::string head = input.bytes->readText(0, std::min(headBytes, input.bytes->size()));
    for (const Format& format : formats) {
        if (!format.matches(head))
            continue;
        if (format.wrapsAnother && !mayUnwrap)
            throw Error("it is compressed twice over; decompress it once first");
        return format.read(input, checkpoint);
    }
    throw NotATensorFile(describeImpostor(head));
}

} // namespace

Checkpoint readAnyFormat(const Input& input)
{
    Checkpoint checkpoint;
    checkpoint.path = input.bytes->file();
    checkpoint.files = {checkpoint.path};
    readDetected(input, checkpoint, true);
    return checkpoint;
}

Checkpoint readFile(const std::string& path, const std::string& bareName, const std::stop_token& stop)
try {
    return readAnyFormat({fileSource(path), bareName, stop});
} catch (const NotATensorFile& error) {
    throw NotATensorFile(error.cause(), path);
} catch (const Error& error) {
    throw error.within(path);
} catch (const std::bad_alloc&) {
    throw Error("there is not enough memory to read its header", path);
}

std::string withoutExtension(const std::string& path)
{
    std::filesystem::path result(path);
    if (result.extension() == ".lz4" || result.extension() == ".zst")
        result.replace_extension();
    return result.replace_extension().string();
}

} // namespace tl::io
