#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

namespace tl {

// What the names of tensors say about a model's structure.

bool mentions(std::string_view name, std::initializer_list<std::string_view> words);

/// The name up to its first numbered part: `layers.3`, or `block_3`. Empty if it has none.
std::string_view blockOf(std::string_view name);

/// Without the prefixes that training wrappers add, such as `module.`, `_orig_mod.` and `state_dict.`. Those of
/// `torch.compile`, FSDP and activation checkpointing go wherever they stand.
std::string withoutWrappers(std::string_view name);

} // namespace tl
