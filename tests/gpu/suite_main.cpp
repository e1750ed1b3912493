// Tests the CUDA back end without Qt. Built twice: for the device, and for the emulator.

#include "gpu/card.h"
#include "model/quant/block_types.h"
#include "model/reduce/cpu_reducer.h"
#include "model/reduce/random_blocks.h"
#include "model/tensor/vector_stream.h"
#include "tests/gpu/watched_device.h"
#include "tests/reduce/contract.h"

#include <iostream>

namespace {

using namespace tl;
using namespace tl::test;

constexpr int skippedExitCode = 77;
constexpr DeviceChoice cuda{DeviceChoice::Kind::Cuda};

struct Score {
    int passed = 0;
    int failed = 0;

    void run(const std::string& name, const std::function<void()>& test)
    try {
        test();
        ++passed;
    } catch (const std::exception& error) {
        std::cout << "FAIL " << name << ": " << error.what() << '\n';
        ++failed;
    }
};

void require(bool holds, const std::string& otherwise)
{
    if (!holds)
        throw std::logic_error(otherwise);
}

void runContract(std::size_t chunkBytes, Score& score)
{
    const std::string suffix = ", in chunks of " + std::to_string(chunkBytes) + " bytes";
    const std::size_t large = 2 * chunkBytes + 1001;
    DeviceRouter router(cuda, gpu::startCudaDevice, {}, {.chunkBytes = chunkBytes});
    for (const ContractCase& each : reducerContract(large))
        score.run(each.name + suffix, [&] { each.run(router); });

    CpuReducer cpu(chunkBytes);
    const std::string expected = bitsOfResults(cpu, large);
    score.run("the bits of the CPU" + suffix,
              [&] { require(bitsOfResults(router, large) == expected, "they differ"); });
    score.run("chunks that are shared at random" + suffix, [&] {
        DeviceWatch watch(0.5);
        std::string warning;
        DeviceRouter both(
            {}, watch.starter(), [&](const std::string& text) { warning = text; }, eagerPolicy(chunkBytes));
        startDeviceOf(both, chunkBytes);
        require(bitsOfResults(both, large) == expected, "the bits differ");
        require(warning.empty(), warning);
        require(watch.chunksTaken().size() > 10, "the device took too little to tell");
    });
}

void decodesAsTheCpuDoes(Reducer& device, PackedBlocks format)
{
    const RandomBlocks packed(format, 9216 / format.values);
    std::vector<float> values(packed.size());
    packed.read(0, values.size(), values.data());
    const VectorStream plain(DType::F32, values);
    // The second chunk begins with a block for the first length, and within one for the second.
    for (const std::uint64_t rowLength : {1024, 72}) {
        require(device.differences(plain, packed, rowLength, {}).sums.largestError == 0, "the values differ");
    }
}

template <class... Types>
void runDecoders(blocks::TypeList<Types...> /*types*/, Score& score)
{
    DeviceRouter router(cuda, gpu::startCudaDevice, {}, {.chunkBytes = 64 << 10});
    std::uint32_t type = 0;
    (score.run(std::string("decoding ") + Types::name,
               [&] { decodesAsTheCpuDoes(router, {type++, Types::valueCount, Types::byteCount}); }),
     ...);
}

#ifndef TL_EMULATED_CUDA
void anIdleCardGetsItsMemoryBack()
{
    const VectorStream bytes(DType::U8, std::vector<std::uint8_t>(1000, 7));
    DeviceRouter router({DeviceChoice::Kind::Cuda, 0}, gpu::startCudaDevice, {},
                        {.longestIdle = std::chrono::milliseconds(500)});
    for (int turn = 0; turn < 2; ++turn) {
        require(router.census(bytes, {}) == Census{{7, 1000}}, "the census is wrong");
        const std::uint64_t whileHeld = gpu::freeBytesOfIdleCard(0);
        require(whileHeld != 0, "the driver does not tell how much memory is free");
        int tenths = 0;
        for (; tenths < 100 && gpu::freeBytesOfIdleCard(0) < whileHeld + 64 * defaultChunkBytes; ++tenths)
            std::this_thread::sleep_for(std::chrono::milliseconds(100));
        require(tenths < 100, "it is still held after ten seconds");
    }
}
#endif

} // namespace

int main()
try {
    std::cout << gpu::startCudaDevice({}, 64 << 10)->name() << '\n';
    Score score;
    runContract(64 << 10, score);
    runDecoders(blocks::AllTypes(), score);
#ifndef TL_EMULATED_CUDA
    runContract(defaultChunkBytes, score);
    score.run("an idle card gets its memory back", anIdleCardGetsItsMemoryBack);
#endif
    std::cout << score.passed << " passed, " << score.failed << " failed\n";
    return score.failed == 0 ? 0 : 1;
} catch (const NoDevice& reason) {
    std::cout << "SKIPPED: " << reason.what() << '\n';
    return skippedExitCode;
} catch (const std::exception& error) {
    std::cout << "FAIL " << error.what() << '\n';
    return 1;
}
