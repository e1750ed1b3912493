#include "gpu/cuda_backend.h"

#include "gpu/cuda_pass.h"

namespace tl::gpu {
namespace {

class CudaDevice final : public Device {
public:
    CudaDevice(std::optional<int> card, std::size_t chunkBytes) : m_pipeline(card, chunkBytes) {}

    std::string name() const override { return "CUDA: " + m_pipeline.card().name(); }

    std::unique_ptr<DevicePass> begin(const Pass& pass, Priority priority, KeptChunks* kept) override
    {
        return beginCudaPass(m_pipeline, pass, priority, static_cast<KeptOnCard*>(kept));
    }

    std::unique_ptr<KeptChunks> makeKeptChunks() override { return std::make_unique<KeptOnCard>(); }

private:
    Pipeline m_pipeline;
};

} // namespace

std::unique_ptr<Device> startCudaDevice(std::optional<int> card, std::size_t chunkBytes)
{
    return std::make_unique<CudaDevice>(card, chunkBytes);
}

const char* builtBackEnds()
{
    return "back ends: CPU, CUDA";
}

} // namespace tl::gpu
