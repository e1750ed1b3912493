#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

/// The vectorised loops that turn codes into values. Each call runs the best version that this processor supports.
namespace tl::simd {

/// `type` is a position in `blocks::AllTypes`.
void decodeBlocks(std::size_t type, const std::uint8_t* blocks, std::size_t count, float* values);

void widenCodes(const std::int8_t* codes, std::span<float> values);
void widenCodes(const std::uint8_t* codes, std::span<float> values);

/// What consecutive groups of codes are scaled by. The zero points and the biases may be null.
struct GroupFactors {
    const double* scales = nullptr;
    const double* zeroPoints = nullptr;
    const double* biases = nullptr;
};

/// Replaces each code with `(code - zero point) * scale`, rounded to F32, plus the bias. The first group has
/// `firstLength` codes left, and the others have `groupLength`.
void scaleCodes(std::span<float> codes, std::uint64_t firstLength, std::uint64_t groupLength, GroupFactors factors);

} // namespace tl::simd
