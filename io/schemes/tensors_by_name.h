#pragma once

#include "model/tensor/tensor.h"

#include <bitset>
#include <memory_resource>
#include <unordered_map>

namespace tl::io {

/// Finds tensors by name. Each scheme asks each weight for parts that no weight has, so it is quickest at saying no.
class TensorsByName {
public:
    void add(const std::vector<Tensor>& tensors)
    {
        m_tensors.reserve(tensors.size());
        for (const Tensor& tensor : tensors) {
            m_tensors.emplace(tensor.name, &tensor);
            m_endings.set(markOf(tensor.name, shortEnding)).set(markOf(tensor.name, longEnding));
        }
    }

    void clear() { m_tensors.clear(); }

    /// False only if no name does.
    bool mayEndWith(std::string_view text) const
    {
        return text.size() < shortEnding ||
               m_endings.test(markOf(text, text.size() < longEnding ? shortEnding : longEnding));
    }

    /// Null if there is none.
    const Tensor* find(std::string_view name) const
    {
        const auto found = m_tensors.find(name);
        return found != m_tensors.end() ? found->second : nullptr;
    }

private:
    static constexpr std::size_t shortEnding = 3;
    /// Enough to tell `qweight` and `scale_weight` from `.weight`.
    static constexpr std::size_t longEnding = 7;
    static constexpr std::size_t marks = 4096;

    static std::size_t markOf(std::string_view text, std::size_t length)
    {
        return std::hash<std::string_view>()(text.substr(text.size() - std::min(length, text.size()))) % marks;
    }

    std::pmr::monotonic_buffer_resource m_memory;
    std::pmr::unordered_map<std::string_view, const Tensor*> m_tensors{&m_memory};
    std::bitset<marks> m_endings;
};

} // namespace tl::io
