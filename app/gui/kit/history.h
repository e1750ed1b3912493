#pragma once

#include <optional>
#include <string>
#include <vector>

namespace tl {

/// The names that have been selected, for back and forward.
class History {
public:
    /// Drops what lay ahead, unless the name is the current one.
    void visit(const std::string& name)
    {
        if (name.empty() || name == current())
            return;
        m_names.resize(m_position);
        m_names.push_back(name);
        m_position = m_names.size();
    }

    bool canStep(int direction) const { return direction < 0 ? m_position > 1 : m_position < m_names.size(); }

    std::string step(int direction)
    {
        m_position += canStep(direction) ? direction : 0;
        return current();
    }

    std::string current() const { return m_position == 0 ? std::string() : m_names[m_position - 1]; }

private:
    std::vector<std::string> m_names;
    /// How many of them are behind or current.
    std::size_t m_position = 0;
};

} // namespace tl
