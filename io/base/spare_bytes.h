#pragma once

#include "model/tensor/checkpoint.h"

namespace tl::io {

/// Puts bytes that no tensor uses in the checkpoint's account, unless they are zeros or text and so hold no values.
/// `where` completes the message: "between the tensors".
void accountForSpareBytes(const ByteSource& file, std::uint64_t begin, std::uint64_t end, const std::string& where,
                          Checkpoint& checkpoint);

} // namespace tl::io
