#include "model/compare/paired_values.h"

#include "model/runtime/scheduler.h"
#include "model/runtime/scratch.h"
#include "model/tensor/computed_source.h"
#include "model/tensor/decode.h"
#include "model/tensor/rearrange.h"
#include "model/tensor/tiling.h"
#include <atomic>

namespace tl {
namespace {

template <class Read>
auto blaming(const Tensor& tensor, Read read)
try {
    return read();
} catch (const Error& error) {
    throw tensor.blame(error);
}

Piece readPiece(const std::vector<Tensor>& tensors, const Tile& tile, std::uint64_t first)
{
    Piece piece;
    for (const Tensor& tensor : tensors) {
        const Tensor part = partIn(tile, tensor);
        piece.push_back(SideReader(part).readValues(first, part.elementCount() - first));
    }
    return piece;
}

/// Some elements of a tensor, without the rounding that `readValues` gives to 64-bit integers.
class ExactValues {
public:
    ExactValues(const TensorReader& reader, std::uint64_t first, std::size_t count)
        : m_dtype(reader.dtype()),
          m_stored(m_memory.take(count * elementBytes(m_dtype))),
          m_decoded(isComplex(m_dtype) ? 2 * count : count)
    {
        reader.read(first, count, m_stored);
        decode(m_dtype, m_stored, count, m_decoded.data());
    }

    ExactValue operator[](std::size_t index) const { return exactValueAt(index, m_dtype, m_stored, m_decoded.data()); }

private:
    DType m_dtype;
    Scratch m_memory;
    std::byte* m_stored;
    std::vector<double> m_decoded;
};

double differenceOf(const ExactValue& a, const ExactValue& b, DifferenceKind kind, bool hasComplex)
{
    if (a.isSameAs(b))
        return 0;
    const auto real = realDifference<double>(a, b);
    if (kind == DifferenceKind::Signed && !hasComplex)
        return real;
    const double distance = hasComplex ? std::hypot(real, b.imaginary - a.imaginary) : std::abs(real);
    return kind == DifferenceKind::Relative ? distance / std::hypot(a.real, a.imaginary) : distance;
}

} // namespace

SideReader::SideReader(const Tensor& tensor)
    : m_tensor(tensor), m_reader(blaming(tensor, [&] { return TensorReader(tensor); }))
{
}

bool SideReader::prefersOneRead() const
{
    return isPermuted(m_tensor);
}

void SideReader::read(std::uint64_t first, std::size_t count, void* out) const
{
    blaming(m_tensor, [&] { m_reader.read(first, count, out); });
}

void SideReader::readBlocks(std::uint64_t firstBlock, std::size_t count, void* out) const
{
    blaming(m_tensor, [&] { m_reader.readBlocks(firstBlock, count, out); });
}

std::vector<double> SideReader::readValues(std::uint64_t first, std::size_t count) const
{
    return blaming(m_tensor, [&] { return m_reader.readValues(first, count); });
}

bool everyPiece(const std::vector<Tensor>& tensors, const std::stop_token& stop,
                const std::function<bool(const Piece&)>& holds)
{
    const Tiling tiling = Tiling::forDecoding(tensors);
    if (tiling.count() == 0)
        return true;
    // The first tile begins with the first elements of the whole.
    const std::uint64_t headLength = std::min<std::uint64_t>(tiling.runLength(tiling.tile(0)), 512);
    Piece head;
    for (const Tensor& tensor : tensors)
        head.push_back(SideReader(tensor).readValues(0, headLength));
    if (!holds(head))
        return false;
    if (headLength == tensors.front().elementCount())
        return true;
    std::atomic<bool> hasFailed = false;
    parallelFor(tiling.count(), stop, [&](std::uint64_t number) {
        if (!hasFailed && !holds(readPiece(tensors, tiling.tile(number), number == 0 ? headLength : 0)))
            hasFailed = true;
    });
    return !hasFailed;
}

void forEachPiece(const AlignedPair& pair, const std::stop_token& stop, const PieceVisitor& visit)
{
    const std::vector<Tensor> sides{realTensor(pair.a), realTensor(pair.b)};
    const Tiling tiling = Tiling::forDecoding(sides);
    for (std::uint64_t number = 0; number < tiling.count(); ++number) {
        throwIfStopped(stop);
        const Tile tile = tiling.tile(number);
        const Piece piece = readPiece(sides, tile, 0);
        const std::uint64_t run = tiling.runLength(tile);
        for (std::uint64_t first = 0; first < piece[0].size(); first += run)
            visit(tiling.positionOf(tile, first), std::span(piece[0]).subspan(first, run), &piece[1][first]);
    }
}

Tensor differenceTensor(const AlignedPair& pair, DifferenceKind kind)
{
    const auto fill = [kind](const std::vector<TensorReader>& sides, std::uint64_t first, std::size_t count,
                             std::byte* out) {
        const bool hasComplex = isComplex(sides[0].dtype()) || isComplex(sides[1].dtype());
        const ExactValues a(sides[0], first, count);
        const ExactValues b(sides[1], first, count);
        for (std::size_t i = 0; i < count; ++i)
            reinterpret_cast<double*>(out)[i] = differenceOf(a[i], b[i], kind, hasComplex);
    };
    Tensor difference = elementwiseTensor(DType::F64, {{pair.a, pair.b}, fill});
    difference.name = pair.a.name;
    difference.id = newTensorId();
    return difference;
}

} // namespace tl
