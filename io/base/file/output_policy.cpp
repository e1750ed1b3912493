#include "io/base/file/output_policy.h"

#include "model/core/error.h"
#include "model/core/glob.h"

#include <algorithm>
#include <filesystem>

namespace tl::io {
namespace {

namespace fs = std::filesystem;

/// The files of such a cache are shared between snapshots, and known by the hash of their content.
bool liesInHubCache(const std::string& path)
{
    std::error_code ignored;
    const std::string real = fs::weakly_canonical(path, ignored).string();
    return matchesGlob("*/*s--*/blobs/*", real) || matchesGlob("*/*s--*/snapshots/*/*", real);
}

} // namespace

std::string withHomeExpanded(const std::string& path)
{
    if (path != "~" && !path.starts_with("~/"))
        return path;
    const char* home = std::getenv("HOME");
    if (home == nullptr || *home == '\0')
        throw Error("there is no home folder for ~ to stand for, since HOME is not set", path);
    return home + path.substr(1);
}

std::string followLinks(const std::string& path)
{
    constexpr int mostLinks = 40;
    fs::path target(path);
    std::error_code ignored;
    for (int links = 0; fs::is_symlink(target, ignored); ++links) {
        if (links == mostLinks)
            throw Error("is a symbolic link that leads in a circle", path);
        target = target.parent_path() / fs::read_symlink(target, ignored);
    }
    return target.string();
}

std::string destinationOf(const std::string& path, Overwrite overwrite)
{
    std::error_code ignored;
    const bool exists = fs::exists(path, ignored);
    if (exists && !fs::is_regular_file(path, ignored))
        throw Error("exists and is not a regular file", path);
    std::string destination = followLinks(path);
    if (const fs::path folder = fs::path(destination).parent_path();
        !folder.empty() && !fs::is_directory(folder, ignored))
        throw Error("the folder " + folder.string() + " does not exist", path);
    if (exists && liesInHubCache(destination))
        throw Error("is a file of a Hugging Face cache, which other snapshots may share; write somewhere else", path);
    if (overwrite == Overwrite::Refuse && (exists || destination != path))
        throw Error("already exists; choose another name, or pass --force to replace it", path);
    return destination;
}

InputFiles::InputFiles(const std::vector<std::string>& paths)
{
    for (const std::string& path : paths) {
        if (const auto identity = FileIdentity::at(path))
            m_places.push_back(identity->place);
    }
    std::ranges::sort(m_places);
}

void InputFiles::requireNotAmong(const std::string& path) const
{
    if (const auto identity = FileIdentity::at(path); identity && std::ranges::binary_search(m_places, identity->place))
        throw Error("is being read from, and an input is never overwritten; choose another name", path);
}

} // namespace tl::io
