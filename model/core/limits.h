#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

/// Bounds on what a file may ask for. docs/see-what-opens.md lists them for users.
namespace tl::limits {

inline constexpr std::uint64_t headerBytes = 100'000'000;
inline constexpr std::uint64_t indexBytes = 500'000'000;
inline constexpr std::size_t tensors = 5'000'000;
inline constexpr std::size_t rank = 64;
inline constexpr std::size_t nesting = 256;
inline constexpr std::size_t nameBytes = 400'000'000;
inline constexpr std::size_t metadataValues = 1'000'000;
inline constexpr std::size_t metadataBytes = 100'000'000;
/// A `config.json` that is shown, and so is sent along each time that its model is opened.
inline constexpr std::uint64_t configBytes = 10'000'000;
/// A longer array in a GGUF's metadata is folded, as a vocabulary is.
inline constexpr std::uint64_t ggufArrayItems = 1024;
inline constexpr std::size_t ggufNesting = 32;
/// The JSON that bitsandbytes and ComfyUI keep in a tensor beside each weight.
inline constexpr std::uint64_t quantizerStateBytes = 65'536;
/// The regular expressions by which a configuration picks the layers of its groups, and the work of one on one name.
inline constexpr std::size_t targetPatterns = 256;
inline constexpr std::uint32_t targetPatternSteps = 10'000;
inline constexpr std::uint64_t pickleMemoryBytes = std::uint64_t{1} << 30;
inline constexpr std::uint64_t pickleSteps = 200'000'000;
/// Paths that exist only because a pickle refers to one container from several places.
inline constexpr std::size_t repeatedPaths = 1'000'000;
/// Values of a view or sparse tensor that are visited one by one, when the file stores fewer.
inline constexpr std::uint64_t expandedElements = std::uint64_t{1} << 32;
/// Values that are held in memory to read another tensor: those of a sparse one, or the groups of a quantized one.
inline constexpr std::uint64_t auxiliaryValues = 20'000'000;
/// Deflate cannot do better than this, so it also bounds formats that can.
inline constexpr std::uint64_t inflationRatio = 1032;
inline constexpr std::uint64_t alwaysInflatedBytes = std::uint64_t{4} << 30;
/// What zstd and xz may ask to keep in memory, as a power of two.
inline constexpr int compressionWindowBits = 31;
/// Archives, compression and pickled bytes, one inside another.
inline constexpr std::size_t containers = 6;
/// JSON that holds arrays as text, and so is read whole.
inline constexpr std::uint64_t jsonArrayBytes = std::uint64_t{2} << 30;
/// The ranks of a distributed checkpoint, and the pieces of one of its tensors.
inline constexpr std::size_t ranks = 16'384;
inline constexpr std::uint64_t loraRank = 4096;
/// One factor of a LoRA, which is held in memory while its weight is read.
inline constexpr std::uint64_t loraFactorValues = std::uint64_t{1} << 27;
/// The keys of an adapter's `alpha_pattern`.
inline constexpr std::size_t alphaPatterns = 4096;
inline constexpr std::uint32_t histogramBins = 65'536;

/// Throws an error that names the limit.
[[noreturn]] void refuse(std::string_view what, std::uint64_t limit);

} // namespace tl::limits
