#pragma once

#include <span>

namespace tl {

/// `out` = `scale` × `left` × a matrix, whose rows begin `stride` floats apart from `right` on. Each element is summed
/// in the same order, so its bits do not depend on which stretch of a row is asked for.
void multiplyRow(std::span<const float> left, const float* right, std::size_t stride, float scale,
                 std::span<float> out);

} // namespace tl
