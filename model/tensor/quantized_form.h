#pragma once

#include <cstdint>
#include <string>

namespace tl {

/// How the F32 values of a quantized tensor are stored.
struct QuantizedForm {
    /// One word, such as `Q4_K` or `GPTQ4`.
    std::string type;
    /// All that the file spends on the tensor, scales included.
    double bitsPerValue = 0;
    /// The largest relative error that rounding to this type explains.
    double explainedError = 0;
    /// Whether it is listed with this type and its stored size, and not as the F32 that it gives.
    bool isListedAsStored = true;
    /// Whether it is made of several tensors of the file.
    bool isFolded = false;
    /// Changes with the configuration that says how to decode it.
    std::uint64_t settingsHash = 0;
};

/// How quantized weights are presented when a file is opened.
enum class QuantizedWeights : std::uint8_t {
    /// The tensors are those of the file: codes and scales each have their own name.
    Stored,
    /// The parts of each weight are folded into one tensor, which is listed under the type of its scheme.
    Folded,
    /// The same, but every quantized tensor is listed as F32.
    Dequantized,
};

} // namespace tl
