#include "model/runtime/scratch.h"

#include "io/system/system.h"

#include <algorithm>
#include <new>

namespace tl {

void Scratch::grow(std::size_t bytes)
{
    // Touching small pages for the first time takes longer than reading a file into them.
    constexpr std::size_t hugePage = 2 << 20;
    const bool isLarge = bytes >= hugePage;
    void* data = nullptr;
    if (::posix_memalign(&data, isLarge ? hugePage : 64, std::max<std::size_t>(bytes, 1)) != 0)
        throw std::bad_alloc();
    if (isLarge)
        os::preferHugePages(data, bytes);
    m_data.reset(data);
    m_bytes = bytes;
}

} // namespace tl
