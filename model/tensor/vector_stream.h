#pragma once

#include "model/tensor/element_stream.h"

#include <algorithm>
#include <vector>

namespace tl {

/// Elements held in memory. `T` has the size of the dtype's elements.
template <class T>
class VectorStream final : public ElementStream {
public:
    VectorStream(DType dtype, std::vector<T> elements) : m_dtype(dtype), m_elements(std::move(elements)) {}

    DType dtype() const override { return m_dtype; }
    std::uint64_t size() const override { return m_elements.size(); }

    void read(std::uint64_t first, std::size_t count, void* out) const override
    {
        std::copy_n(m_elements.data() + first, count, static_cast<T*>(out));
    }

private:
    DType m_dtype;
    std::vector<T> m_elements;
};

} // namespace tl
