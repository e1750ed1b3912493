#pragma once

#include "model/reduce/column_errors.h"
#include "model/reduce/pass.h"
#include "model/reduce/reducer.h"

namespace tl {

/// Cuts each reduction into chunks and merges their results. A subclass says only who takes which chunk.
class ChunkReducer : public Reducer {
public:
    /// `chunkBytes` is a power of two, of 16 KiB or more. Only tests choose it, since the last bits of sums depend on
    /// it.
    explicit ChunkReducer(std::size_t chunkBytes = defaultChunkBytes) : m_chunkBytes(chunkBytes) {}

    Census census(const ElementStream& elements, const std::stop_token& stop) final;
    Moments moments(const ElementStream& elements, const std::stop_token& stop) final;
    BinCounts histogram(const ElementStream& elements, const Bins& bins, const std::stop_token& stop) final;
    PairTotals differences(const ElementStream& a, const ElementStream& b, std::uint64_t rowLength,
                           const std::stop_token& stop) final;

protected:
    /// Has each chunk reduced once.
    virtual void reduceChunks(const Pass& pass, const std::stop_token& stop) = 0;

    /// The chunks that the CPU takes add to `columns`, unless that is null.
    PairTotals sumPair(const ElementStream& a, const ElementStream& b, std::uint64_t rowLength, ColumnErrors* columns,
                       const std::stop_token& stop);

    std::size_t chunkBytes() const { return m_chunkBytes; }

private:
    std::size_t m_chunkBytes;
};

} // namespace tl
