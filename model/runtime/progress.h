#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <string>

namespace tl {

/// Workers add to it; a status bar or terminal polls it.
class Progress {
public:
    void expect(std::uint64_t work) { m_total += work; }
    void advance(std::uint64_t work) { m_done += work; }

    double fraction() const
    {
        const std::uint64_t total = m_total;
        return total == 0 ? 0 : std::min(1.0, static_cast<double>(m_done) / static_cast<double>(total));
    }

    /// What the work is waiting for, in the words of whoever knows.
    void setRemark(std::string text)
    {
        const std::scoped_lock lock(m_mutex);
        m_remark = std::move(text);
    }

    std::string remark() const
    {
        const std::scoped_lock lock(m_mutex);
        return m_remark;
    }

private:
    mutable std::mutex m_mutex;
    std::string m_remark;
    std::atomic<std::uint64_t> m_total = 0;
    std::atomic<std::uint64_t> m_done = 0;
};

} // namespace tl
