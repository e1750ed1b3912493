#pragma once

#include "model/reduce/cuts.h"
#include "model/runtime/scratch.h"
#include "model/runtime/slow_reads.h"

/// The CPU reads a chunk in pieces, which stay in a core's cache between being read and being reduced. Their size
/// changes no result.
namespace tl {

inline constexpr std::size_t cachedPieceBytes = 256 << 10;

/// A read that has to wait had better bring a whole chunk.
inline std::size_t pieceBytes()
{
    return readsAreSlow() ? defaultChunkBytes : cachedPieceBytes;
}

/// All the time that this thread has spent in `readPiece`.
inline std::chrono::steady_clock::duration& timeSpentReading()
{
    thread_local std::chrono::steady_clock::duration total{};
    return total;
}

inline const std::byte* readPiece(const ElementStream& elements, ElementRange piece, Scratch& scratch)
{
    // Sizes vary a little, and growing each time would touch new memory each time.
    std::byte* bytes = scratch.take(std::bit_ceil(piece.count * elementBytes(elements.dtype())));
    const auto start = std::chrono::steady_clock::now();
    elements.read(piece.first, piece.count, bytes);
    timeSpentReading() += std::chrono::steady_clock::now() - start;
    return bytes;
}

inline Scratch& scratchForPieces()
{
    thread_local Scratch scratch;
    return scratch;
}

/// Calls `visit(const void* elements, std::size_t count)` on each piece of one chunk, in order.
template <class Visit>
void forEachPieceOf(const ElementStream& elements, ElementRange chunk, Visit visit)
{
    for (ElementRange piece{chunk.first}; piece.first < chunk.end(); piece.first += piece.count) {
        piece.count = std::min<std::uint64_t>(pieceBytes() / elementBytes(elements.dtype()), chunk.end() - piece.first);
        const void* bytes = readPiece(elements, piece, scratchForPieces());
        const ComputingScope computing;
        visit(bytes, piece.count);
    }
}

} // namespace tl
