#include "io/open/archives.h"

#include "io/base/impostors.h"
#include "io/formats/numpy/reader.h"
#include "io/formats/pt2/reader.h"
#include "io/formats/torch/reader.h"
#include "io/open/file_set.h"
#include "model/runtime/scheduler.h"

#include <algorithm>

namespace tl::io {
namespace {

/// Packing a folder puts its name before every path, which says nothing.
void dropSharedFolder(Archive& archive)
{
    std::erase_if(archive.entries, [](const ArchiveEntry& entry) {
        return entry.name.ends_with('/') || entry.name.starts_with("__MACOSX/") || entry.name.starts_with("._");
    });
    while (!archive.entries.empty()) {
        const std::string& first = archive.entries.front().name;
        const std::string folder = first.substr(0, first.find('/') + 1);
        const auto isInside = [&](const ArchiveEntry& entry) { return entry.name.starts_with(folder); };
        if (folder.empty() || !std::ranges::all_of(archive.entries, isInside))
            return;
        for (ArchiveEntry& entry : archive.entries)
            entry.name.erase(0, folder.size());
    }
}

void readPackedFiles(const Input& input, Archive archive, const std::string& kind, Checkpoint& checkpoint)
{
    dropSharedFolder(archive);
    const std::string truncation = "the " + kind + " archive is truncated or corrupt";
    try {
        readFileSet(input, archive, FolderScope::AllFiles, checkpoint);
    } catch (const NotATensorFile&) {
        if (archive.truncated)
            throw Error(truncation + ", and there is no data.pkl or checkpoint in what is left");
        throw;
    }
    checkpoint.files = {checkpoint.path};
    checkpoint.content = nullptr;
    checkpoint.format = checkpoint.format == "folder" ? kind : checkpoint.format + "+" + kind;
    if (archive.truncated)
        checkpoint.damage.emplace_back(truncation + ", so any later files in it are lost", input.bytes->file());
}

void readTorchZip(const Input& input, const Archive& archive, const std::string& folder, EarlyPickle early,
                  Checkpoint& checkpoint)
{
    Archive others = readTorchFolder(input, archive, folder, checkpoint, std::move(early));
    std::ranges::copy_if(archive.entries, std::back_inserter(others.entries),
                         [&](const ArchiveEntry& entry) { return !entry.name.starts_with(folder); });
    addOtherEntries(input, others, checkpoint);
}

void readNumpyZip(const Input& input, const Archive& archive, Checkpoint& checkpoint)
{
    readNpz(input, archive, checkpoint);
    Archive others;
    std::ranges::remove_copy_if(archive.entries, std::back_inserter(others.entries), isArrayEntry);
    const std::size_t arrays = checkpoint.tensors.size();
    addOtherEntries(input, others, checkpoint);
    // This is then a zip of several files, none of which is less wanted than the arrays.
    for (Tensor& tensor : std::span(checkpoint.tensors).subspan(arrays))
        tensor.isExtra = false;
}

} // namespace

std::uint64_t readZip(const Input& input, Checkpoint& checkpoint)
{
    Archive archive;
    EarlyPickle early;
    parallelFor(2, input.stop, [&](std::uint64_t task) {
        if (task == 0)
            archive = readZipArchive(input.bytes, input.stop);
        else
            early = readEarlyPickle(input);
    });
    refuseForeignArchive(archive);
    const std::vector<std::string> folders = torchFoldersOf(archive);
    if (const std::optional<std::string> root = exportRootOf(archive); root && folders.empty())
        addOtherEntries(input, readExportArchive(input, archive, *root, checkpoint), checkpoint);
    else if (folders.size() == 1)
        readTorchZip(input, archive, folders.front(), std::move(early), checkpoint);
    else if (folders.empty() && std::ranges::any_of(archive.entries, isArrayEntry))
        readNumpyZip(input, archive, checkpoint);
    else
        readPackedFiles(input, archive, "zip", checkpoint);
    addChecksums(archive, checkpoint);
    return archive.end;
}

std::uint64_t readTar(const Input& input, Checkpoint& checkpoint)
{
    const Archive archive = readTarArchive(input.bytes, input.stop);
    refuseForeignArchive(archive);
    readPackedFiles(input, archive, "tar", checkpoint);
    return archive.end;
}

} // namespace tl::io
