// Debian 12's static libstdc++ and libarchive call these two functions, which are new in glibc 2.36. With definitions
// of its own, a portable program also starts on glibc 2.35, which Ubuntu 22.04 has. Like glibc's, they ask the kernel.
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <unistd.h>

extern "C" void arc4random_buf(void* buffer, std::size_t size) noexcept
{
    constexpr std::size_t mostAtOnce = 256;
    for (std::size_t done = 0; done < size; done += mostAtOnce) {
        if (::getentropy(static_cast<char*>(buffer) + done, std::min(mostAtOnce, size - done)) != 0)
            std::abort();
    }
}

extern "C" std::uint32_t arc4random() noexcept
{
    std::uint32_t value = 0;
    arc4random_buf(&value, sizeof value);
    return value;
}
