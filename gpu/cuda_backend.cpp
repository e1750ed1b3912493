#include "gpu/cuda_backend.h"

#include "gpu/cuda_reducer.h"
#include "model/tensor/vector_stream.h"

#include <limits>

namespace tl::gpu {
namespace {

/// Not a multiple of any vector or block size.
constexpr std::size_t sampleSize = 70'001;

template <class T, class Make>
VectorStream<T> sample(DType dtype, Make make)
{
    std::vector<T> elements(sampleSize);
    for (std::uint64_t i = 0; i < sampleSize; ++i)
        elements[i] = static_cast<T>(make(i, i * 0x9E3779B97F4A7C15));
    return {dtype, std::move(elements)};
}

bool agree(const Moments& a, const Moments& b)
{
    constexpr double tolerance = 1e-9;
    const double spread = std::sqrt(b.squares / static_cast<double>(b.finite));
    return std::tie(a.finite, a.nan, a.posInf, a.negInf, a.zeros, a.minKey, a.maxKey) ==
               std::tie(b.finite, b.nan, b.posInf, b.negInf, b.zeros, b.minKey, b.maxKey) &&
           std::abs((a.pivot + a.offset) - (b.pivot + b.offset)) <= tolerance * spread &&
           std::abs(a.squares - b.squares) <= tolerance * b.squares;
}

void selfTest(Reducer& device, Reducer& reference)
{
    const auto expect = [&](bool passed, const char* what) {
        if (!passed)
            throw DeviceError(device.name() + " failed its self-test: the " + what + " is wrong");
    };
    const auto patterns = sample<std::uint16_t>(DType::BF16, [](std::uint64_t i, std::uint64_t noise) {
        return i % 3 == 0 ? noise >> 48 : 0x3C00 + (noise >> 56);
    });
    expect(device.census(patterns, {}) == reference.census(patterns, {}), "census");

    const auto floats = sample<float>(DType::F32, [](std::uint64_t i, std::uint64_t noise) {
        using Limits = std::numeric_limits<float>;
        if (i % 1000 == 1)
            return Limits::quiet_NaN();
        if (i % 1000 == 2)
            return -Limits::infinity();
        return static_cast<float>(noise >> 52) / 64 - 20;
    });
    expect(agree(device.moments(floats, {}), reference.moments(floats, {})), "mean or spread");
    const Bins bins(-10, 30, 100);
    expect(device.histogram(floats, bins, {}) == reference.histogram(floats, bins, {}), "histogram");

    const PairSums got = device.differences(patterns, floats, sampleSize, {}).sums;
    const PairSums want = reference.differences(patterns, floats, sampleSize, {}).sums;
    expect(std::tie(got.largestError, got.largestErrorAt, got.compared, got.nonFiniteDifferences) ==
                   std::tie(want.largestError, want.largestErrorAt, want.compared, want.nonFiniteDifferences) &&
               std::abs(got.squaredError - want.squaredError) <= 1e-9 * want.squaredError,
           "difference");
}

} // namespace

std::unique_ptr<Reducer> startCudaReducer(Reducer& reference)
{
    auto device = std::make_unique<CudaReducer>();
    selfTest(*device, reference);
    return device;
}

const char* builtBackEnds()
{
    return "back ends: CPU, CUDA";
}

} // namespace tl::gpu
