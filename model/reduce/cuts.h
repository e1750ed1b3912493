#pragma once

#include "model/core/arithmetic.h"
#include "model/core/host_device.h"
#include "model/tensor/element_stream.h"

#include <algorithm>
#include <bit>

/// Where a tensor is cut. A chunk is what one thread or one slot of the GPU takes at a time, and a run is what is
/// summed in lanes. The cuts follow from the tensor alone, so that no result depends on who took a chunk.
namespace tl {

inline constexpr std::size_t defaultChunkBytes = 4 << 20;

struct ElementRange {
    std::uint64_t first = 0;
    std::size_t count = 0;

    std::uint64_t end() const { return first + count; }
};

class Chunks {
public:
    /// `chunkBytes` is a power of two.
    explicit Chunks(const ElementStream& elements, std::size_t chunkBytes = defaultChunkBytes)
        : m_size(elements.size()), m_length(chunkBytes / elementBytes(elements.dtype())), m_band(m_length)
    {
    }

    /// A chunk of a pair holds whole rows, or lies within one. Both sides together fit `chunkBytes`.
    Chunks(const ElementStream& a, const ElementStream& b, std::uint64_t rowLength, std::size_t chunkBytes)
        : m_size(a.size()),
          m_length(chunkBytes / 2 / std::max(elementBytes(a.dtype()), elementBytes(b.dtype()))),
          m_band(std::max<std::uint64_t>(m_length / rowLength, 1) * rowLength)
    {
    }

    std::uint64_t count() const { return divideRoundingUp(m_size, m_band) * perBand(); }
    bool holdWholeRows() const { return perBand() == 1; }

    ElementRange at(std::uint64_t chunk) const
    {
        const std::uint64_t band = chunk / perBand() * m_band;
        const std::uint64_t first = band + chunk % perBand() * m_length;
        return {first, std::min({first + m_length, band + m_band, m_size}) - first};
    }

private:
    std::uint64_t perBand() const { return divideRoundingUp(m_band, m_length); }

    std::uint64_t m_size;
    std::uint64_t m_length;
    /// As many whole rows as fit a chunk, or one row of several chunks.
    std::uint64_t m_band;
};

/// The runs of a pair, numbered through the whole tensor. Each lies within one row.
struct PairRuns {
    static constexpr std::uint64_t longest = 1024;

    std::uint64_t rowLength;

    TL_HOST_DEVICE std::uint64_t perRow() const { return (rowLength + longest - 1) / longest; }
    TL_HOST_DEVICE std::uint64_t beginOf(std::uint64_t run) const
    {
        return run / perRow() * rowLength + run % perRow() * longest;
    }
    TL_HOST_DEVICE std::uint64_t holding(std::uint64_t position) const
    {
        return position / rowLength * perRow() + position % rowLength / longest;
    }
    TL_HOST_DEVICE std::uint64_t countIn(std::uint64_t first, std::uint64_t count) const
    {
        return holding(first + count - 1) + 1 - holding(first);
    }
};

/// Goes through the runs of a range that begins with one.
class RunWalk {
public:
    RunWalk(ElementRange range, PairRuns cuts)
        : m_rowLength(cuts.rowLength),
          m_first(range.first),
          m_end(range.end()),
          m_rowEnd((range.first / m_rowLength + 1) * m_rowLength)
    {
    }

    bool hasEnded() const { return m_first == m_end; }
    ElementRange run() const { return {m_first, std::min(PairRuns::longest, std::min(m_rowEnd, m_end) - m_first)}; }
    bool endsRow() const { return run().end() == m_rowEnd; }

    void next()
    {
        m_first = run().end();
        m_rowEnd += m_first == m_rowEnd ? m_rowLength : 0;
    }

private:
    std::uint64_t m_rowLength;
    std::uint64_t m_first;
    std::uint64_t m_end;
    std::uint64_t m_rowEnd;
};

} // namespace tl
