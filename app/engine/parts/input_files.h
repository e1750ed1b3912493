#pragma once

#include "model/engine/part_results.h"
#include "model/tensor/checkpoint.h"

#include <span>

namespace tl {

/// As they are now. Throws if one cannot be read.
std::vector<InputFile> describeFiles(const std::vector<std::string>& paths, const std::stop_token& stop);

/// All their files. Throws if one is no longer the file that was opened, since that is the one whose values are read.
std::vector<InputFile> describeInputs(std::initializer_list<const Checkpoint*> opened, const std::stop_token& stop);

/// Whether the files are as many, and have the same names. If not, they are other files rather than changed ones.
bool haveSameNames(std::span<const InputFile> recorded, std::span<const InputFile> present);

enum class Likeness : std::uint8_t {
    Different,
    /// Its size, its time and its sample agree, but only reading both files whole could prove it.
    Copy,
    Same
};

Likeness likenessOf(const InputFile& recorded, const InputFile& present);

} // namespace tl
