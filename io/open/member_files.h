#pragma once

#include "io/base/archive.h"
#include "io/base/input.h"

#include <optional>

namespace tl::io {

/// One file of a set: what it holds, or why that is unknown.
struct MemberFile {
    enum class Failure : std::uint8_t { Damaged, Unsupported, Foreign };

    std::optional<Checkpoint> content;
    /// Without its name.
    std::string cause;
    Failure failure = Failure::Damaged;
    /// For a foreign one.
    NotATensorFile::Content seemsToBe = NotATensorFile::Content::Unknown;

    /// Whether a file that did not open can be passed over, given its name.
    bool isHarmless(const ArchiveEntry& entry) const;
};

/// Runs a reader, and keeps its failure instead of throwing it.
MemberFile tryToRead(const std::function<Checkpoint()>& read);

/// What a file on disk is if its name and first bytes show that it can be passed over, as a log or a picture can.
/// Unlike reading it, this works while the file grows.
std::optional<MemberFile> asHarmlessFile(const ArchiveEntry& entry);

/// Reads one entry of the folder or archive `set`. A tensor without a name gets the empty one.
Checkpoint readEntry(const Input& set, const ArchiveEntry& entry);

/// Gives a file that lies beside a checkpoint or its index; nothing if it is missing.
using ShardFinder = std::function<std::optional<ArchiveEntry>(const std::string& name)>;

/// Reads the files side by side. One that is missing has neither content nor a cause.
std::vector<MemberFile> readNamedFiles(const Input& set, const std::vector<std::string>& names,
                                       const ShardFinder& find);

} // namespace tl::io
