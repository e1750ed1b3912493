#pragma once

#include "model/tensor/metadata.h"

namespace tl {

/// A number that a file keeps outside any tensor, such as a loss or an item of a Python list.
struct PlainNumber {
    std::string name;
    /// It points into the metadata.
    std::string_view text;
    bool isFinite = true;
};

std::vector<PlainNumber> plainNumbersOf(const MetadataNode& metadata);

/// A loss or a list of numbers is no tensor, but its NaN is worth a word. Empty if all are finite.
std::string describePlainNans(const MetadataNode& metadata);

} // namespace tl
