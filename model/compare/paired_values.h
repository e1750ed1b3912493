#pragma once

#include "model/compare/pair_metrics.h"
#include "model/reduce/exact_value.h"
#include "model/tensor/tensor_reader.h"
#include <functional>

namespace tl {

/// A `TensorReader` whose errors name its tensor, for work on two at once.
class SideReader final : public ElementStream {
public:
    explicit SideReader(const Tensor& tensor);

    DType dtype() const override { return m_tensor.dtype; }
    std::uint64_t size() const override { return m_reader.size(); }
    bool prefersOneRead() const override;
    void read(std::uint64_t first, std::size_t count, void* out) const override;
    std::optional<PackedBlocks> blocks() const override { return m_reader.blocks(); }
    void readBlocks(std::uint64_t firstBlock, std::size_t count, void* out) const override;
    /// Two to a complex element.
    std::vector<double> readValues(std::uint64_t first, std::size_t count) const;

private:
    const Tensor& m_tensor;
    TensorReader m_reader;
};

/// The values at the same places of some tensors, in the order of the tensors.
using Piece = std::vector<std::vector<double>>;

/// Whether `holds` for each piece of some real tensors of one shape. It tries a small piece first, then the rest on
/// all cores, and stops at the first failure.
bool everyPiece(const std::vector<Tensor>& tensors, const std::stop_token& stop,
                const std::function<bool(const Piece&)>& holds);

using PieceVisitor = std::function<void(std::uint64_t first, std::span<const double> a, const double* b)>;

/// Visits runs of row-major positions on this thread, in the order that reads best. Complex values come as magnitudes.
void forEachPiece(const AlignedPair& pair, const std::stop_token& stop, const PieceVisitor& visit);

enum class DifferenceKind : std::uint8_t { Signed, Absolute, Relative };

/// B − A, its magnitude, or that over |A|. It is 0 where both are NaN or the same infinity. If either side is
/// complex, the signed difference is the magnitude too.
Tensor differenceTensor(const AlignedPair& pair, DifferenceKind kind);

} // namespace tl
