#include "gpu/device_code.h"
#include "model/quant/block_types.h"

#include <array>

namespace tl::gpu {
namespace {

/// The blocks of GGUF that one block of threads unpacks into its shared memory.
constexpr std::uint32_t blocksAtOnce = 32;

/// One thread unpacks each block, and then all write the values, so that neighbours write to neighbouring places.
template <class Type>
__global__ void decodeBlocks(blocks::Bytes packed, std::uint32_t count, const blocks::Grids* grids, float* values)
{
    const std::uint32_t first = blockIdx.x * blocksAtOnce;
    const std::uint32_t own = count - first < blocksAtOnce ? count - first : blocksAtOnce;
    auto* unpacked = blockShared<Type>();
    if (threadIdx.x < own)
        unpacked[threadIdx.x].unpack(packed + std::size_t{first + threadIdx.x} * Type::byteCount, *grids);
    __syncthreads();
    for (std::uint32_t i = threadIdx.x; i < own * Type::valueCount; i += blockThreads)
        values[first * Type::valueCount + i] =
            unpacked[i / Type::valueCount].valueAt(static_cast<int>(i % Type::valueCount));
}

template <class Type>
void queueDecodingOf(const void* packed, std::uint32_t count, const void* grids, float* values, cudaStream_t stream)
{
    launch(decodeBlocks<Type>, {divideRoundingUp(count, blocksAtOnce), blocksAtOnce * sizeof(Type), stream},
           static_cast<blocks::Bytes>(packed), count, static_cast<const blocks::Grids*>(grids), values);
}

template <class... Types>
constexpr auto decodersOf(blocks::TypeList<Types...> /*types*/)
{
    return std::array{&queueDecodingOf<Types>...};
}

} // namespace

void queueDecoding(std::uint32_t type, const void* packed, std::uint32_t blockCount, const void* grids, float* values,
                   cudaStream_t stream)
{
    decodersOf(blocks::AllTypes()).at(type)(packed, blockCount, grids, values, stream);
}

} // namespace tl::gpu
