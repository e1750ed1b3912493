#pragma once

#include "model/engine/part_results.h"

#include <span>

namespace tl {

/// As they are now. Throws if one cannot be read.
std::vector<InputFile> describeInputs(const std::vector<std::string>& paths, const std::stop_token& stop);

/// Whether the files are as many, and have the same names. If not, they are other files rather than changed ones.
bool haveSameNames(std::span<const InputFile> recorded, std::span<const InputFile> present);

/// Whether the present file is sure to hold what the recorded one did.
bool isSameInput(const InputFile& recorded, const InputFile& present);

} // namespace tl
