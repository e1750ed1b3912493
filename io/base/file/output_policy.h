#pragma once

#include "io/base/file/file_identity.h"

#include <cstdint>
#include <string>
#include <vector>

/// What an output may replace. `AtomicFile`, through which every output goes, applies `destinationOf` itself.
namespace tl::io {

enum class Overwrite : std::uint8_t { Refuse, Replace };

/// Spells out a leading `~`, which no shell has expanded in a dialog or after `--flag=`.
std::string withHomeExpanded(const std::string& path);

/// The file that writing to `path` makes or replaces: a symbolic link stays, and its target is written.
std::string followLinks(const std::string& path);

/// Follows links, and throws unless a file may be written there.
std::string destinationOf(const std::string& path, Overwrite overwrite);

/// The files that a command reads from, known by their identity rather than their names.
class InputFiles {
public:
    explicit InputFiles(const std::vector<std::string>& paths);

    /// Throws if `path` is one of them.
    void requireNotAmong(const std::string& path) const;

private:
    /// Sorted.
    std::vector<FileIdentity::Place> m_places;
};

} // namespace tl::io
