#include "gpu/card.h"

#include "gpu/cuda_resources.h"

#include <algorithm>
#include <atomic>
#include <vector>

namespace tl::gpu {
namespace {

/// Tests hold several at once.
std::atomic<int> holdsOnCards = 0;

int countCards()
{
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    int driver = 0;
    if (status == cudaErrorInsufficientDriver && cudaDriverGetVersion(&driver) == cudaSuccess && driver == 0)
        throw NoDevice("no CUDA device: the NVIDIA driver is not installed");
    if (status == cudaErrorNoDevice || (status == cudaSuccess && count == 0))
        throw NoDevice("no CUDA device was found");
    check(status, "start");
    return count;
}

int chooseCard(std::optional<int> number)
{
    const int count = countCards();
    if (number >= count)
        throw DeviceError("there is no cuda:" + std::to_string(number.value_or(0)) +
                          "; the last card is cuda:" + std::to_string(count - 1));
    if (number || count == 1)
        return number.value_or(0);
    std::vector<std::uint64_t> freeBytes(static_cast<std::size_t>(count));
    for (int card = 0; card < count; ++card)
        freeBytes[static_cast<std::size_t>(card)] = freeBytesOfIdleCard(card);
    return static_cast<int>(std::ranges::max_element(freeBytes) - freeBytes.begin());
}

} // namespace

Card::Card(std::optional<int> number) : m_number(chooseCard(number))
{
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, m_number), "describe the device");
    m_name = static_cast<const char*>(properties.name);
    if (countCards() > 1)
        m_name += " (cuda:" + std::to_string(m_number) + ")";
    useOnThisThread();
    ++holdsOnCards;
}

Card::~Card()
{
    // This ends only our own context. Other processes on the card notice nothing.
    if (--holdsOnCards == 0)
        cudaDeviceReset();
}

void Card::useOnThisThread() const
{
    check(cudaSetDevice(m_number), "open the device");
}

std::size_t Card::freeBytes() const
{
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "measure the device's memory");
    return free;
}

} // namespace tl::gpu
