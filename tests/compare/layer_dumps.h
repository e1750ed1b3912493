#pragma once

#include "tests/compare/port_dumps.h"
#include <cmath>
#include <functional>
#include <numeric>

namespace tl::test {

/// Layers as a port computes them, written without the product's own formulas.
struct LayerDumps : PortDumps {
    static constexpr std::size_t rows = 32;
    static constexpr std::size_t width = 64;

    static double erfGelu(double x) { return x * std::erfc(-x / std::sqrt(2.0)) / 2; }
    static double tanhGelu(double x) { return x / (1 + std::exp(-1.5957691216 * (x + 0.044715 * x * x * x))); }

    static Tensor mapped(const std::string& name, const Tensor& input, const std::function<double(double)>& function)
    {
        Values values = valuesOf(input);
        std::ranges::transform(values, values.begin(), function);
        return makeTensor(name, input.shape, values, input.dtype);
    }

    static Tensor inDtype(const Tensor& tensor, DType dtype)
    {
        return makeTensor(tensor.name, tensor.shape, valuesOf(tensor), dtype);
    }

    static Tensor followed(Tensor tensor)
    {
        tensor.isFollowed = true;
        return tensor;
    }

    /// A layer norm with weights and biases, which divides the variance by `width - correction`.
    static Tensor normalized(const Values& input, DType dtype, double epsilon, double correction = 0)
    {
        const Values weights = noise(2 * width, 77);
        Values output;
        for (auto row = input.begin(); row != input.end(); row += width) {
            const double mean = std::reduce(row, row + width) / width;
            const double squares = std::inner_product(row, row + width, row, 0.0) - width * mean * mean;
            for (std::size_t i = 0; i < width; ++i)
                output.push_back((row[static_cast<std::ptrdiff_t>(i)] - mean) /
                                     std::sqrt(squares / (width - correction) + epsilon) * (1 + weights[i] / 4) +
                                 weights[width + i] / 4);
        }
        return makeTensor("norm", {rows, width}, output, dtype);
    }

    /// Two experts of eight for each row. In row 5, experts 2 and 3 are all but tied for second place.
    static std::vector<Tensor> router(double nudge, double secondPickOfRow5)
    {
        Values scores;
        Values picks;
        for (std::size_t row = 0; row < rows; ++row) {
            for (const double score : {0.0, 9.0, 5.0, row == 5 ? 5 + nudge : 3.0, 1.0, 1.0, 1.0, 1.0})
                scores.push_back(score);
            picks.insert(picks.end(), {1, row == 5 ? secondPickOfRow5 : 2});
        }
        return {makeTensor("gate", {rows, 8}, scores), makeTensor("gate.1", {rows, 2}, picks, DType::I64)};
    }
};

} // namespace tl::test
