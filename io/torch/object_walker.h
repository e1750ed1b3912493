#pragma once

#include "io/input.h"
#include "io/torch/storage.h"

namespace tl::io {

/// Adds each tensor in a pickle under its dotted path, starting with `prefix`; all other values as metadata; and
/// the globals that it names.
void addPickleContent(const pickle::Pickle& pickle, const StorageFinder& storages, const std::string& prefix,
                      const Input& input, Checkpoint& checkpoint);

} // namespace tl::io
