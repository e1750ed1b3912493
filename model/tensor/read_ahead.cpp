#include "model/tensor/read_ahead.h"

#include "model/runtime/scheduler.h"

#include <algorithm>

namespace tl {

ReadAhead::ReadAhead(Tensor tensor, std::uint64_t mostBytes)
    : m_tensor(std::move(tensor)),
      m_stretches(Tiling::inStretches(m_tensor.shape, mostBytes / elementBytes(m_tensor.dtype)))
{
}

void ReadAhead::read(std::uint64_t offset, std::span<std::byte> out)
{
    const std::scoped_lock lock(m_mutex);
    while (!out.empty()) {
        if (offset < m_loadedOffset || offset >= m_loadedOffset + m_loaded.size())
            loadStretchHolding(offset);
        const std::span rest = m_loaded.subspan(offset - m_loadedOffset);
        const std::size_t count = std::min(rest.size(), out.size());
        std::ranges::copy(rest.first(count), out.begin());
        out = out.subspan(count);
        offset += count;
    }
}

void ReadAhead::loadStretchHolding(std::uint64_t offset)
{
    const std::size_t width = elementBytes(m_tensor.dtype);
    const Tile stretch = m_stretches.tileHolding(offset / width);
    const Tensor part = partIn(stretch, m_tensor);
    // A read that fails must not leave half a stretch to be served.
    m_loaded = {};
    std::byte* bytes = m_memory.take(part.byteCount());
    copyInTiles(part, currentStop(), [bytes](std::uint64_t place, std::span<const std::byte> run) {
        std::ranges::copy(run, bytes + place);
    });
    m_loaded = {bytes, part.byteCount()};
    m_loadedOffset = m_stretches.positionOf(stretch, 0) * width;
}

} // namespace tl
