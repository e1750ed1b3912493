#pragma once

#include "model/tensor/checkpoint.h"

#include <optional>

namespace tl::io {

/// One file of a set: what it holds, or why that is unknown.
struct MemberFile {
    std::optional<Checkpoint> content;
    std::optional<Error> error;
    /// It failed because it is some other kind of file.
    bool isForeign = false;
};

/// Reads the headers of many files on all cores. A tensor without a name gets the empty one.
std::vector<MemberFile> readMemberFiles(const std::vector<std::string>& paths, const std::stop_token& stop);

/// Moves all that a member found, apart from tensors and metadata, to the set. `label` names it in warnings.
void adoptReports(Checkpoint& member, const std::string& label, Checkpoint& set);

} // namespace tl::io
