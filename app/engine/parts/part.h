#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace tl {

/// One of the shares into which some work is divided.
struct Part {
    static constexpr std::uint64_t mostParts = 1'000'000;

    /// Launchers count from 0 or from 1, so part N of N is part 0.
    std::uint64_t number = 0;
    std::uint64_t count = 1;

    /// `I/N`, or `auto` for what Slurm's variables say.
    static Part parse(const std::string& text);

    std::uint64_t index() const { return number % count; }
    std::string text() const { return std::to_string(number) + "/" + std::to_string(count); }
};

/// Positions in a list of work.
struct Share {
    std::size_t first = 0;
    std::size_t end = 0;
    std::uint64_t bytes = 0;

    bool has(std::size_t position) const { return position >= first && position < end; }
};

/// Neighbours stay together, since they tend to lie together in a file. No share exceeds the mean by more than one
/// item.
Share shareOf(Part part, std::span<const std::uint64_t> bytesOfItems);

} // namespace tl
