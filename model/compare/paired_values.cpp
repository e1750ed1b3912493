#include "model/compare/paired_values.h"

#include "model/core/arithmetic.h"
#include "model/runtime/scheduler.h"
#include "model/tensor/computed_source.h"
#include "model/tensor/rearrange.h"
#include <atomic>
#include <complex>

namespace tl {
namespace {

constexpr std::uint64_t valuePieceElements = 1 << 17;

template <class Read>
auto blaming(const Tensor& tensor, Read read)
try {
    return read();
} catch (const Error& error) {
    throw tensor.blame(error);
}

} // namespace

SideReader::SideReader(const Tensor& tensor)
    : m_tensor(tensor), m_reader(blaming(tensor, [&] { return TensorReader(tensor); }))
{
}

void SideReader::read(std::uint64_t first, std::size_t count, void* out) const
{
    blaming(m_tensor, [&] { m_reader.read(first, count, out); });
}

std::vector<double> SideReader::readValues(std::uint64_t first, std::size_t count) const
{
    return blaming(m_tensor, [&] { return m_reader.readValues(first, count); });
}

bool everyPiece(std::uint64_t size, const std::stop_token& stop,
                const std::function<bool(std::uint64_t, std::size_t)>& holds)
{
    const std::uint64_t head = std::min<std::uint64_t>(size, 512);
    if (!holds(0, head))
        return false;
    std::atomic<bool> hasFailed = false;
    parallelFor(divideRoundingUp(size - head, valuePieceElements), stop, [&](std::uint64_t piece) {
        const std::uint64_t first = head + piece * valuePieceElements;
        if (!hasFailed && !holds(first, std::min(valuePieceElements, size - first)))
            hasFailed = true;
    });
    return !hasFailed;
}

void forEachPiece(const AlignedPair& pair, const std::stop_token& stop, const PieceVisitor& visit)
{
    const AlignedPair real{realTensor(pair.a), realTensor(pair.b)};
    const SideReader a(real.a);
    const SideReader b(real.b);
    for (std::uint64_t first = 0; first < a.size(); first += valuePieceElements) {
        throwIfStopped(stop);
        const std::size_t count = std::min(valuePieceElements, a.size() - first);
        visit(first, a.readValues(first, count), b.readValues(first, count).data());
    }
}

Tensor differenceTensor(const AlignedPair& pair, DifferenceKind kind)
{
    if (isComplex(pair.a.dtype) && isComplex(pair.b.dtype)) {
        return formulaTensor(pair.a, &pair.b, [kind](std::span<double> a, const double* b) {
            for (std::size_t i = 0; i < a.size(); i += 2) {
                const double distance = std::hypot(b[i] - a[i], b[i + 1] - a[i + 1]);
                a[i / 2] = kind == DifferenceKind::Relative && distance != 0 ? distance / std::hypot(a[i], a[i + 1])
                                                                             : distance;
            }
        });
    }
    const Tensor other = realTensor(pair.b);
    return formulaTensor(realTensor(pair.a), &other, [kind](std::span<double> values, const double* b) {
        for (double& value : values) {
            const double signedError = *b - value;
            value = isSameValue(value, *b++) ? 0
                    : kind == DifferenceKind::Signed
                        ? signedError
                        : std::abs(kind == DifferenceKind::Absolute ? signedError : signedError / value);
        }
    });
}

} // namespace tl
