#pragma once

#include "io/open/member_files.h"

namespace tl::io {

/// For `NAME-00001-of-00003.gguf`, the names of the other parts. Empty for any other name.
std::vector<std::string> laterGgufPartsOf(const std::string& name);

/// Makes a GGUF that has been read under `name` whole: adds the later parts of a split model, reports those that are
/// missing, and ties the output to the embedding if llama.cpp would. It leaves a checkpoint of another format alone.
void completeGguf(const Input& set, const std::string& name, const ShardFinder& find, Checkpoint& model);

} // namespace tl::io
