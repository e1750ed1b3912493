#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

namespace tl {

// What the names of tensors say about a model's structure.

bool mentions(std::string_view name, std::initializer_list<std::string_view> words);

/// With a dot between them, unless one is empty.
std::string joinedName(const std::string& group, const std::string& name);

/// The name up to its first numbered part: `layers.3`, or `block_3`. Empty if it has none.
std::string_view blockOf(std::string_view name);

/// Without the prefixes that training wrappers add, such as `module.`, `_orig_mod.` and `state_dict.`. Those of
/// `torch.compile`, FSDP and activation checkpointing go wherever they stand.
std::string withoutTrainingWrappers(std::string_view name);

/// Without those, and without the parts that PEFT adds to the names of a base model.
std::string withoutWrappers(std::string_view name);

/// If the name is that of an adapter's tensor in a PEFT model, the name that PEFT would save it under.
std::optional<std::string> savedAdapterName(std::string_view name);

} // namespace tl
