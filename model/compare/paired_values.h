#pragma once

#include "model/compare/pair_metrics.h"
#include "model/tensor/tensor_reader.h"
#include <cmath>
#include <functional>

namespace tl {

/// A `TensorReader` whose errors name its tensor, for work on two at once.
class SideReader final : public ElementStream {
public:
    explicit SideReader(const Tensor& tensor);

    DType dtype() const override { return m_tensor.dtype; }
    std::uint64_t size() const override { return m_reader.size(); }
    bool prefersLargeReads() const override { return !m_tensor.isContiguous(); }
    void read(std::uint64_t first, std::size_t count, void* out) const override;
    /// Two to a complex element.
    std::vector<double> readValues(std::uint64_t first, std::size_t count) const;

private:
    const Tensor& m_tensor;
    TensorReader m_reader;
};

/// Whether `holds(first, count)` for each piece of `size` elements. It tries a small piece first, then the rest on all
/// cores, and stops at the first failure.
bool everyPiece(std::uint64_t size, const std::stop_token& stop,
                const std::function<bool(std::uint64_t, std::size_t)>& holds);

using PieceVisitor = std::function<void(std::uint64_t first, std::span<const double> a, const double* b)>;

/// In row-major order, on this thread. Complex values come as magnitudes.
void forEachPiece(const AlignedPair& pair, const std::stop_token& stop, const PieceVisitor& visit);

/// NaN equals NaN.
inline bool isSameValue(double a, double b)
{
    return a == b || (std::isnan(a) && std::isnan(b));
}

enum class DifferenceKind : std::uint8_t { Signed, Absolute, Relative };

/// B − A, its magnitude, or that over |A|. It is 0 where both are NaN or the same infinity.
Tensor differenceTensor(const AlignedPair& pair, DifferenceKind kind);

} // namespace tl
