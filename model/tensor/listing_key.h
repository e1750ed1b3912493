#pragma once

#include "model/tensor/tensor.h"

namespace tl {

/// A hash of how a tensor is listed. With the files that it lies in, that fixes its values.
std::uint64_t listingKeyOf(const Tensor& tensor);
std::uint64_t combinedKey(std::uint64_t key, std::string_view more);
std::uint64_t combinedKey(std::uint64_t key, std::uint64_t more);

} // namespace tl
