#include "app/engine/parts/input_files.h"

#include "io/base/file/descriptor.h"
#include "io/base/file/file_source.h"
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

} // namespace

std::vector<InputFile> describeInputs(const std::vector<std::string>& paths, const std::stop_token& stop)
{
    utsname machine{};
    ::uname(&machine);
    std::vector<InputFile> inputs(paths.size());
    parallelReads(paths.size(), stop, [&](std::uint64_t i) {
        struct stat status{};
        if (::stat(paths[i].c_str(), &status) != 0)
            throw io::systemError("open").within(paths[i]);
        std::error_code ignored;
        inputs[i] = {static_cast<const char*>(machine.nodename),
                     std::filesystem::absolute(paths[i], ignored).lexically_normal(),
                     status.st_ino,
                     static_cast<std::uint64_t>(status.st_size),
                     {status.st_mtim.tv_sec, status.st_mtim.tv_nsec},
                     {status.st_ctim.tv_sec, status.st_ctim.tv_nsec},
                     S_ISREG(status.st_mode) ? sampleOfFile(paths[i]) : 0};
    });
    return inputs;
}

bool haveSameNames(std::span<const InputFile> recorded, std::span<const InputFile> present)
{
    const auto nameOf = [](const InputFile& file) {
        return std::string_view(file.path).substr(file.path.rfind('/') + 1);
    };
    return std::ranges::equal(recorded, present, {}, nameOf, nameOf);
}

bool isSameInput(const InputFile& recorded, const InputFile& present)
{
    if (recorded.size != present.size || recorded.modified != present.modified || recorded.sample != present.sample)
        return false;
    // A program can set the time of modification back, but not that of the last change.
    const bool isInSamePlace =
        recorded.inode == present.inode || (recorded.host == present.host && recorded.path == present.path);
    if (isInSamePlace && recorded.changed != present.changed)
        return false;
    // Archives and package stores give many files the same whole second, so that does not vouch for a copy.
    return isInSamePlace || recorded.modified[1] != 0;
}

} // namespace tl
