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

/// Reads one entry of the folder or archive `set`. A tensor without a name gets the empty one.
Checkpoint readEntry(const Input& set, const ArchiveEntry& entry);

struct MemberNaming {
    /// Goes before the names of the member's tensors.
    std::string prefix;
    /// Names the member in messages.
    std::string label;
};

/// Moves all that a member found, apart from its tensors and metadata, to the set.
void adoptReports(Checkpoint& member, const MemberNaming& naming, Checkpoint& set);

/// Moves all of a member to the set.
void addMember(Checkpoint& member, const MemberNaming& naming, Checkpoint& set);

} // namespace tl::io
