#pragma once

#include <chrono>
#include <cstdint>

/// Bounds on what the other end of a link may ask for. docs/open-remote-files.md lists them for users.
namespace tl::wire::limits {

/// Text before the greeting.
inline constexpr std::size_t bannerBytes = 1 << 20;
inline constexpr std::size_t frameBytes = 32 << 10;
/// Of one message once it is decompressed, and of all that have arrived in part.
inline constexpr std::size_t messageBytes = std::size_t{1} << 30;
/// What the values of one message may take in memory.
inline constexpr std::size_t decodedBytes = std::size_t{3} << 30;
/// Twice what a file's metadata may have.
inline constexpr std::size_t nesting = 512;
inline constexpr std::size_t requestsAtOnce = 512;
/// An end with nothing to say still sends a frame this often.
inline constexpr std::chrono::milliseconds heartbeat{2000};
/// After this long without a byte, the window takes the link for lost.
inline constexpr std::chrono::milliseconds silence{20'000};

} // namespace tl::wire::limits
