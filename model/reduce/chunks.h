#pragma once

#include "model/core/arithmetic.h"
#include "model/runtime/scratch.h"
#include "model/tensor/element_stream.h"

#include <algorithm>

namespace tl {

/// Cuts a stream into chunks, the unit of parallel work, and those into pieces that stay in a core's cache
/// between being read and being reduced. The cuts depend on the stream alone.
class Chunks {
public:
    static constexpr std::uint64_t chunkElements = 1 << 22;
    static constexpr std::size_t pieceBytes = 256 << 10;

    explicit Chunks(const ElementStream& elements) : m_elements(elements) {}

    std::uint64_t count() const { return divideRoundingUp(m_elements.size(), chunkElements); }

    /// Calls `visit(const void* elements, std::size_t count)` on each piece of one chunk, in order.
    template <class Visit>
    void forEachPiece(std::uint64_t chunk, Visit visit) const
    {
        const std::size_t pieceElements = pieceBytes / elementBytes(m_elements.dtype());
        const std::uint64_t end = std::min(m_elements.size(), (chunk + 1) * chunkElements);
        for (std::uint64_t first = chunk * chunkElements; first < end; first += pieceElements) {
            const std::size_t count = std::min<std::uint64_t>(pieceElements, end - first);
            m_elements.read(first, count, buffer());
            visit(static_cast<const void*>(buffer()), count);
        }
    }

private:
    static std::byte* buffer()
    {
        thread_local Scratch scratch;
        return scratch.take(pieceBytes);
    }

    const ElementStream& m_elements;
};

} // namespace tl
