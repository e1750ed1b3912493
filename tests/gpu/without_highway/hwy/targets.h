#pragma once

#include <cstdint>
#include <vector>

// NOLINTBEGIN: the names are Highway's.
namespace hwy {

#if defined(__AVX512BW__)
inline constexpr std::int64_t vectorBytes = 64;
#elif defined(__AVX2__)
inline constexpr std::int64_t vectorBytes = 32;
#else
inline constexpr std::int64_t vectorBytes = 16;
#endif

inline const char* TargetName(std::int64_t bytes)
{
    return bytes == 64 ? "AVX3" : bytes == 32 ? "AVX2" : "128-bit vectors";
}

inline std::vector<std::int64_t> SupportedAndGeneratedTargets()
{
    return {vectorBytes};
}

inline void SetSupportedTargetsForTest(std::int64_t) {}

} // namespace hwy
// NOLINTEND
