#pragma once

#include "io/base/input.h"
#include "io/formats/torch/members.h"

namespace tl::io {

/// Whether a container names a dtype beside its other members, as one that keeps an array as raw bytes does.
bool namesADtype(const Members& members);

/// Looks into `bytes` that a pickle holds under `name`. A file in a format that we read gives its tensors. What may be
/// an array in another form goes into the checkpoint's account.
void addEmbeddedBytes(const Input& outer, const SourcePtr& bytes, const std::string& name, bool liesBesideDtype,
                      Checkpoint& checkpoint);

} // namespace tl::io
