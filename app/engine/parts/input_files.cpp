#include "app/engine/parts/input_files.h"

#include "io/base/file/descriptor.h"
#include "io/base/file/file_source.h"
#include "io/open/folder.h"
#include "io/open/open.h"
#include "io/system/system.h"
#include "model/runtime/scheduler.h"

#include <filesystem>
#include <sys/stat.h>
#include <sys/utsname.h>

namespace tl {
namespace {

std::uint64_t sampleOfFile(const std::string& path)
{
    constexpr std::uint64_t places = 8;
    constexpr std::uint64_t bytesAtEach = 4096;
    const SourcePtr file = io::fileSource(path);
    if (file->size() <= places * bytesAtEach)
        return std::hash<std::string>()(file->readText(0, file->size()));
    std::string bytes;
    for (std::uint64_t place = 0; place < places; ++place)
        bytes += file->readText((file->size() - bytesAtEach) / (places - 1) * place, bytesAtEach);
    return std::hash<std::string>()(bytes);
}

void requireFilesAsOpened(const Checkpoint& checkpoint, const std::stop_token& stop)
{
    const auto require = [](bool isUnchanged, const std::string& path) {
        if (!isUnchanged)
            throw Error("it has changed since it was opened", path);
    };
    const std::vector<SourcePtr> files = io::filesUnder(allTensors(checkpoint));
    for (const SourcePtr& file : files)
        require(io::fileSource(file->file())->stamp() == file->stamp(), file->file());
    // Values that were copied out of a file while it was opened have no such file. A folder's stamp covers more than
    // they need.
    const auto isInMemory = [](const Tensor& tensor) { return tensor.source && io::filesUnder({&tensor}).empty(); };
    if (std::ranges::any_of(checkpoint.tensors, isInMemory)) {
        for (const auto& [path, stamp] : checkpoint.stamps)
            require(io::stampOfPath(io::pathToOpen(path), stop) == stamp, path);
    }
}

} // namespace

std::vector<InputFile> describeFiles(const std::vector<std::string>& paths, const std::stop_token& stop)
{
    utsname machine{};
    ::uname(&machine);
    std::vector<InputFile> inputs(paths.size());
    parallelReads(paths.size(), stop, [&](std::uint64_t i) {
        struct stat status{};
        if (::stat(paths[i].c_str(), &status) != 0)
            throw io::systemError("open").within(paths[i]);
        const timespec modified = os::modificationTime(status);
        const timespec changed = os::changeTime(status);
        std::error_code ignored;
        inputs[i] = {static_cast<const char*>(machine.nodename),
                     std::filesystem::absolute(paths[i], ignored).lexically_normal(),
                     status.st_ino,
                     static_cast<std::uint64_t>(status.st_size),
                     {modified.tv_sec, modified.tv_nsec},
                     {changed.tv_sec, changed.tv_nsec},
                     S_ISREG(status.st_mode) ? sampleOfFile(paths[i]) : 0};
    });
    return inputs;
}

std::vector<InputFile> describeInputs(std::initializer_list<const Checkpoint*> opened, const std::stop_token& stop)
{
    std::vector<InputFile> inputs;
    for (const Checkpoint* checkpoint : opened) {
        std::ranges::move(describeFiles(checkpoint->files, stop), std::back_inserter(inputs));
        requireFilesAsOpened(*checkpoint, stop);
    }
    return inputs;
}

bool haveSameNames(std::span<const InputFile> recorded, std::span<const InputFile> present)
{
    const auto nameOf = [](const InputFile& file) {
        return std::string_view(file.path).substr(file.path.rfind('/') + 1);
    };
    return std::ranges::equal(recorded, present, {}, nameOf, nameOf);
}

Likeness likenessOf(const InputFile& recorded, const InputFile& present)
{
    if (recorded.size != present.size || recorded.modified != present.modified || recorded.sample != present.sample)
        return Likeness::Different;
    const bool hasSamePath = recorded.path == present.path;
    // A program can set the time of modification back, but not that of the last change.
    if (recorded.inode == present.inode || (hasSamePath && recorded.host == present.host))
        return recorded.changed == present.changed ? Likeness::Same : Likeness::Different;
    if (hasSamePath && recorded.changed == present.changed)
        return Likeness::Same;
    // One `touch` gives many files the same time, so a file that lies beside the recorded one is no copy of it. Nor
    // does a whole second, as archives and package stores keep it, vouch for anything.
    std::error_code ignored;
    const bool isInItsStead = hasSamePath || !std::filesystem::exists(recorded.path, ignored);
    return isInItsStead && recorded.modified[1] != 0 ? Likeness::Copy : Likeness::Different;
}

} // namespace tl
