#pragma once

#include "model/tensor/checkpoint.h"

/// Right weights compute something else under wrong settings, and a GGUF carries its own.
namespace tl {

/// A clause for each setting that llama.cpp would take otherwise from the GGUF than the source's configuration has it.
std::vector<std::string> settingsThatDiffer(const Checkpoint& gguf, const Checkpoint& source);

/// The keys of the model and its tokenizer that differ between two GGUFs, or that only one of them has. Empty
/// unless both name an architecture.
std::vector<std::string> ggufKeysThatDiffer(const Checkpoint& a, const Checkpoint& b);

} // namespace tl
