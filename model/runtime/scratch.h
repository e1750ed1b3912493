#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>

namespace tl {

/// Uninitialised, cache-line aligned memory that only grows.
class Scratch {
public:
    template <class T = std::byte>
    T* take(std::size_t count)
    {
        if (count * sizeof(T) > m_bytes || !m_data)
            grow(count * sizeof(T));
        return static_cast<T*>(m_data.get());
    }

private:
    struct Release {
        void operator()(void* data) const { std::free(data); }
    };

    void grow(std::size_t bytes);

    std::unique_ptr<void, Release> m_data;
    std::size_t m_bytes = 0;
};

} // namespace tl
