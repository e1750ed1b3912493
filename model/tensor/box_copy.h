#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace tl {

/// One axis of a box of elements that is copied from one layout to another. Steps are in bytes.
struct BoxAxis {
    std::uint64_t size;
    std::uint64_t sourceStep;
    std::uint64_t targetStep;
};

std::uint64_t elementsIn(std::span<const BoxAxis> box);

/// Copies within memory, in blocks that suit the cache on both sides. The axes are in the order of the target.
void copyBox(std::span<const BoxAxis> box, std::size_t elementBytes, const std::byte* source, std::byte* target);

} // namespace tl
