#include "gpu/device_code.h"

#include <algorithm>
#include <cfloat>
#include <type_traits>

namespace tl::gpu {
namespace {

/// Elements are loaded this many at a time, which is a multiple of 16 bytes in each dtype.
constexpr std::uint32_t groupElements = 8;

template <DType dtype>
using Stored = std::conditional_t<dtype == DType::F32, std::uint32_t, std::uint16_t>;

template <DType dtype>
__device__ double valueOf(std::uint32_t bits)
{
    const bool isSpecialHalf = (bits & 0x7C00) == 0x7C00;
    if constexpr (dtype == DType::BF16)
        bits <<= 16;
    if constexpr (dtype == DType::F16)
        bits = (bits & 0x8000) << 16 | (bits & 0x7FFF) << 13 | (isSpecialHalf ? 0x7F800000 : 0);
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    // The two exponent biases are 112 apart, and subnormals come out right too.
    return dtype == DType::F16 ? value * 0x1p112 : value;
}

template <DType dtype>
struct Group {
    __device__ Group(const void* elements, std::uint32_t index)
    {
        constexpr std::uint32_t loads = groupElements * sizeof(Stored<dtype>) / 16;
        for (std::uint32_t i = 0; i < loads; ++i) {
            const uint4 loaded = static_cast<const uint4*>(elements)[index * loads + i];
            memcpy(bits + i * groupElements / loads, &loaded, sizeof loaded);
        }
    }

    Stored<dtype> bits[groupElements]; // NOLINT(modernize-avoid-c-arrays): std::array is not callable on the device.
};

__device__ SegmentSums sumsOfOne(double x, double y, std::uint32_t position)
{
    if (!(x >= -DBL_MAX && x <= DBL_MAX && y >= -DBL_MAX && y <= DBL_MAX)) {
        const bool areBothNan = !(x > 0 || x <= 0 || y > 0 || y <= 0);
        return {.nonFiniteDifferences = x == y || areBothNan ? 0U : 1U};
    }
    const double error = y > x ? y - x : x - y;
    return {x * x, y * y, x * y, error * error, error, error, position, 1, 0};
}

/// `lanes` neighbouring threads share a segment, and merge in a fixed tree.
template <DType typeA, DType typeB>
__global__ void sumSegments(const void* a, const void* b, std::uint64_t first, std::uint32_t count, Segments segments,
                            std::uint32_t lanes, SegmentSums* perSegment)
{
    const std::uint64_t firstSegment = segments.holding(first);
    const auto segmentCount = static_cast<std::uint32_t>(segments.holding(first + count - 1) + 1 - firstSegment);
    const std::uint32_t lane = threadIdx.x % lanes;
    auto* shared = blockShared<SegmentSums>();
    for (std::uint32_t base = blockIdx.x * (blockThreads / lanes); base < segmentCount;
         base += gridDim.x * (blockThreads / lanes)) {
        const std::uint32_t segment = base + threadIdx.x / lanes;
        const auto startOf = [&](std::uint32_t which) -> std::uint32_t {
            if (which == 0)
                return 0;
            if (which >= segmentCount)
                return count;
            return static_cast<std::uint32_t>(segments.beginOf(firstSegment + which) - first);
        };
        const std::uint32_t begin = startOf(segment);
        const std::uint32_t end = startOf(segment + 1);
        SegmentSums own;
        for (std::uint32_t group = begin / groupElements + lane; group * groupElements < end; group += lanes) {
            const Group<typeA> x(a, group);
            const Group<typeB> y(b, group);
            for (std::uint32_t i = 0; i < groupElements; ++i) {
                if (const std::uint32_t position = group * groupElements + i; position >= begin && position < end)
                    own.merge(sumsOfOne(valueOf<typeA>(x.bits[i]), valueOf<typeB>(y.bits[i]), position));
            }
        }
        shared[threadIdx.x] = own;
        for (std::uint32_t half = lanes / 2; half > 0; half /= 2) {
            __syncthreads();
            if (lane < half)
                shared[threadIdx.x].merge(shared[threadIdx.x + half]);
        }
        if (lane == 0 && segment < segmentCount)
            perSegment[segment] = shared[threadIdx.x];
        __syncthreads();
    }
}

template <class Visit>
void visitPairType(DType dtype, Visit visit)
{
    if (dtype == DType::BF16)
        visit(std::integral_constant<DType, DType::BF16>());
    else if (dtype == DType::F16)
        visit(std::integral_constant<DType, DType::F16>());
    else
        visit(std::integral_constant<DType, DType::F32>());
}

} // namespace

void queueDifferences(const DeviceChunk& chunk, Segments segments, SegmentSums* perSegment)
{
    // About four groups to a thread.
    std::uint32_t lanes = 1;
    while (lanes * 4 * groupElements < std::min(segments.rowLength, Segments::longest))
        lanes *= 2;
    visitPairType(chunk.dtype, [&](auto typeA) {
        visitPairType(chunk.secondDType, [&](auto typeB) {
            launch(sumSegments<decltype(typeA)::value, decltype(typeB)::value>, chunk,
                   blockThreads * sizeof(SegmentSums), chunk.elements, chunk.secondElements, chunk.first, chunk.count,
                   segments, lanes, perSegment);
        });
    });
}

} // namespace tl::gpu
