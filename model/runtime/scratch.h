#pragma once

#include <cstddef>
#include <memory>
#include <new>

namespace tl {

/// Uninitialised, cache-line aligned memory that only grows.
class Scratch {
public:
    template <class T = std::byte>
    T* take(std::size_t count)
    {
        if (count * sizeof(T) > m_bytes || !m_data) {
            m_data.reset(::operator new(count * sizeof(T), alignment));
            m_bytes = count * sizeof(T);
        }
        return static_cast<T*>(m_data.get());
    }

private:
    static constexpr std::align_val_t alignment{64};
    struct Release {
        void operator()(void* data) const { ::operator delete(data, alignment); }
    };

    std::unique_ptr<void, Release> m_data;
    std::size_t m_bytes = 0;
};

} // namespace tl
