#pragma once

#include "model/tensor/checkpoint.h"

#include <optional>

namespace tl::io {

/// The index or weights file that makes a folder one model, if it has one.
std::optional<std::string> modelFileIn(const std::string& folder);

/// Every tensor file in and below a folder as one dump, with each file's path before its names.
Checkpoint readFolder(const std::string& folder, const std::stop_token& stop);

} // namespace tl::io
