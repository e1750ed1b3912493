#pragma once

#include <cstdint>
#include <string>
#include <vector>

/// The vectorised inner loops are in the `simd_*` files. Each call runs the best version that this processor supports.
namespace tl::simd {

/// The instruction set in use: "AVX2".
std::string targetName();
/// Every version that can run here, best first.
std::vector<std::int64_t> supportedTargets();
/// Restricts dispatch to one of those, or lifts the restriction with 0. For tests.
void forceTarget(std::int64_t target);

} // namespace tl::simd
