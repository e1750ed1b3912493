#include "io/formats/numpy/reader.h"

#include "io/base/python_line.h"
#include "io/base/spare_bytes.h"
#include "io/formats/numpy/npy_header.h"
#include "io/formats/torch/object_walker.h"
#include "model/core/limits.h"

#include <algorithm>

namespace tl::io {
namespace {

/// `prefix` goes before the names inside an array of objects, which is how NumPy saves a dict. Returns the offset
/// after the array.
std::uint64_t addArray(const Input& input, const std::string& prefix, Checkpoint& checkpoint)
{
    const ByteSource& file = *input.bytes;
    const std::string start = file.readText(0, npySignature.size() + 2);
    const int version = static_cast<unsigned char>(start[npySignature.size()]);
    if (!start.starts_with(npySignature))
        throw Error("not a .npy file");
    if (version < 1 || version > 3)
        throw Error::mismatch(".npy version", "1 to 3", std::to_string(version));
    const std::uint64_t lengthBytes = version == 1 ? 2 : 4;
    const std::uint64_t length = littleEndian(file.readText(start.size(), lengthBytes));
    if (length > limits::headerBytes)
        limits::refuse("bytes of header", limits::headerBytes);
    const ArrayLayout layout = parseNpyHeader(file.readText(start.size() + lengthBytes, length));
    const std::uint64_t dataStart = start.size() + lengthBytes + length;

    if (layout.holdsObjects()) {
        const std::size_t first = checkpoint.tensors.size();
        const pickle::Pickle content(input.bytes, dataStart, input.stop);
        addPickleContent(content, {.prefix = prefix}, input, checkpoint);
        for (Tensor& tensor : std::span(checkpoint.tensors).subspan(first))
            tensor.accessor.insert(0, ".tolist()");
        return content.end();
    }
    Tensor tensor = arrayTensor(layout, input.bytes, dataStart);
    tensor.name = input.bareName;
    if (tensor.dtype == DType::BF16) {
        tensor.accessor = R"(.view(__import__("ml_dtypes").bfloat16))";
        checkpoint.warnings.push_back((prefix.empty() ? "the array" : "'" + prefix + "'") + " is " +
                                      tensor.storageNote);
    }
    const std::uint64_t end = tensor.source ? dataStart + tensor.byteCount() : file.size();
    checkpoint.add(std::move(tensor));
    return end;
}

} // namespace

bool looksLikeNpy(std::string_view head)
{
    return head.starts_with(npySignature);
}

bool isArrayEntry(const ArchiveEntry& entry)
{
    return entry.name.ends_with(npyExtension.text) && !entry.name.starts_with("__MACOSX/");
}

std::uint64_t readNpy(const Input& input, Checkpoint& checkpoint)
{
    checkpoint.format = "npy";
    return addArray(input, {}, checkpoint);
}

void readNpz(const Input& input, const Archive& archive, Checkpoint& checkpoint)
{
    checkpoint.format = "npz";
    checkpoint.orderIsRecorded = true;
    for (const ArchiveEntry& entry : archive.entries) {
        throwIfStopped(input.stop);
        if (!isArrayEntry(entry))
            continue;
        Tensor lost{.name = entry.name.substr(0, entry.name.size() - npyExtension.text.size())};
        try {
            if (!entry.bytes)
                throw Error(entry.fault);
            const std::size_t first = checkpoint.tensors.size();
            const std::uint64_t end = addArray(input.inner(entry.bytes, lost.name), lost.name, checkpoint);
            accountForSpareBytes(*entry.bytes, end, entry.bytes->size(), "after '" + lost.name + "'", checkpoint);
            for (Tensor& tensor : std::span(checkpoint.tensors).subspan(first))
                tensor.accessor.insert(0, "[" + pythonString(lost.name) + "]");
        } catch (const Error& error) {
            lost.markDamaged(error.cause());
            checkpoint.add(std::move(lost));
        }
    }
    if (archive.truncated)
        checkpoint.damage.emplace_back(
            "the file is truncated: its zip directory is missing, and any later arrays with it", input.bytes->file());
}

} // namespace tl::io
