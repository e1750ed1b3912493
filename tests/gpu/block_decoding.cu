#include "tests/gpu/block_decoding.h"

#include "gpu/device_code.h"
#include "model/quant/block_types.h"

#include <algorithm>
#include <cmath>
#include <random>

namespace tl::test {
namespace {

template <class Type>
__global__ void decodeOneBlockEach(blocks::Bytes packed, const blocks::Grids* grids, float* values)
{
    blocks::decodeBlock<Type>(packed + threadIdx.x * Type::byteCount, *grids, values + threadIdx.x * Type::valueCount);
}

template <class Type>
bool agreesWithTheHost(const gpu::MirroredBuffer& grids, cudaStream_t stream)
{
    constexpr std::size_t packedBytes = gpu::blockThreads * Type::byteCount;
    constexpr std::size_t valueCount = gpu::blockThreads * Type::valueCount;
    const gpu::MirroredBuffer packed(packedBytes);
    const gpu::MirroredBuffer values(valueCount * sizeof(float));
    std::generate_n(packed.host<std::uint8_t>(), packedBytes, std::minstd_rand(Type::id));
    packed.upload(packedBytes, stream);
    gpu::launch(decodeOneBlockEach<Type>, {.blocks = 1, .stream = stream}, 0, packed.device<std::uint8_t>(),
                grids.device<blocks::Grids>(), values.device<float>());
    values.download(valueCount * sizeof(float), stream);
    gpu::check(cudaStreamSynchronize(stream), "decode blocks");

    std::vector<float> expected(valueCount);
    for (std::size_t block = 0; block < gpu::blockThreads; ++block)
        blocks::decodeBlock<Type>(packed.host<std::uint8_t>() + block * Type::byteCount, blocks::sharedGrids(),
                                  &expected[block * Type::valueCount]);
    return std::equal(expected.begin(), expected.end(), values.host<float>(),
                      [](float a, float b) { return a == b || (std::isnan(a) && std::isnan(b)); });
}

template <class... Types>
std::vector<std::pair<std::string, bool>> decodeEach(blocks::TypeList<Types...> /*types*/)
{
    const gpu::Stream stream = gpu::createStream();
    const gpu::MirroredBuffer grids(sizeof(blocks::Grids));
    *grids.host<blocks::Grids>() = blocks::sharedGrids();
    grids.upload(sizeof(blocks::Grids), stream.get());
    return {{Types::name, agreesWithTheHost<Types>(grids, stream.get())}...};
}

} // namespace

std::vector<std::pair<std::string, bool>> decodeBlocksOnBothSides()
{
    return decodeEach(blocks::AllTypes());
}

} // namespace tl::test
