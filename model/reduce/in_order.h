#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>

namespace tl {

/// Takes the results of chunks from any thread and in any order, and passes them on in order. It holds only those
/// that came early.
template <class Result>
class InOrder {
public:
    explicit InOrder(std::function<void(const Result&)> consume) : m_consume(std::move(consume)) {}

    void add(std::uint64_t index, Result result)
    {
        const std::scoped_lock lock(m_mutex);
        if (index != m_next) {
            m_early.emplace(index, std::move(result));
            return;
        }
        m_consume(result);
        for (++m_next; !m_early.empty() && m_early.begin()->first == m_next; ++m_next)
            m_consume(m_early.extract(m_early.begin()).mapped());
    }

private:
    std::function<void(const Result&)> m_consume;
    std::mutex m_mutex;
    std::uint64_t m_next = 0;
    std::map<std::uint64_t, Result> m_early;
};

} // namespace tl
