#pragma once

#include "gpu/pipeline.h"
#include "model/reduce/device.h"

#include <map>

namespace tl::gpu {

class KeptOnCard final : public KeptChunks {
public:
    void add(std::uint64_t chunk, std::shared_ptr<void> values)
    {
        const std::scoped_lock lock(m_mutex);
        m_values[chunk] = std::move(values);
    }

    /// Null if it was not kept.
    const void* find(std::uint64_t chunk) const
    {
        const std::scoped_lock lock(m_mutex);
        const auto found = m_values.find(chunk);
        return found != m_values.end() ? found->second.get() : nullptr;
    }

private:
    mutable std::mutex m_mutex;
    std::map<std::uint64_t, std::shared_ptr<void>> m_values;
};

std::unique_ptr<DevicePass> beginCudaPass(Pipeline& pipeline, const Pass& pass, Priority priority, KeptOnCard* kept);

} // namespace tl::gpu
