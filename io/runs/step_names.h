#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

/// What the name of a checkpoint says of its step.
namespace tl::io {

/// A shell completes a folder with a slash, which would leave it without a name.
std::filesystem::path withoutLastSlash(const std::string& path);

/// The number in a last name such as `checkpoint-500`, `epoch=3-step=120.ckpt` or `0500.pt`.
std::optional<std::uint64_t> stepInOwnName(const std::string& path);

/// The step of the nearest folder above, as in `global_step_20/actor`. Folders that hold `all` say nothing.
std::optional<std::uint64_t> stepInFoldersAbove(const std::string& path, const std::vector<std::string>& all);

/// Whether a word in its name says that it is the checkpoint of a step.
bool isNamedLikeAStep(const std::string& path);

/// What the checkpoints that one loop saves have in common: `run/step_20.pt` gives `run/step_#`.
std::string familyOfPath(const std::string& path);

} // namespace tl::io
