#pragma once

#include "model/tensor/checkpoint.h"

namespace tl::io {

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
