#include "model/lora/row_product.h"

#include <array>

namespace tl {
namespace {

/// The sums stay in registers while the rank is gone through.
template <std::size_t width>
void multiplyColumns(std::span<const float> left, const float* right, std::size_t stride, float scale, float* out)
{
    std::array<float, width> sums{};
    for (const float factor : left) {
        for (std::size_t i = 0; i < width; ++i)
            sums[i] += factor * right[i];
        right += stride;
    }
    for (std::size_t i = 0; i < width; ++i)
        out[i] = sums[i] * scale;
}

} // namespace

void multiplyRow(std::span<const float> left, const float* right, std::size_t stride, float scale, std::span<float> out)
{
    constexpr std::size_t wide = 32;
    std::size_t column = 0;
    for (; column + wide <= out.size(); column += wide)
        multiplyColumns<wide>(left, right + column, stride, scale, &out[column]);
    for (; column < out.size(); ++column)
        multiplyColumns<1>(left, right + column, stride, scale, &out[column]);
}

} // namespace tl
