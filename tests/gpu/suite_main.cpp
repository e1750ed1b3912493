// Runs the reducer contract on the CUDA back end, and the block decoders in a kernel, without Qt. Built twice: for the
// device, and for the emulator.

#include "gpu/cuda_backend.h"
#include "gpu/cuda_reducer.h"
#include "tests/gpu/block_decoding.h"
#include "tests/reduce/contract.h"
#include "tests/reduce/plain_reducer.h"

#include <iostream>

namespace {

constexpr int skippedExitCode = 77;

struct Score {
    int passed = 0;
    int failed = 0;
};

void runContract(std::size_t chunkBytes, Score& score)
{
    tl::gpu::CudaReducer reducer(chunkBytes);
    // More chunks than the pipeline has slots, even for bytes.
    for (const auto& [name, run] : tl::test::reducerContract(4 * chunkBytes + 1001)) {
        try {
            run(reducer);
            ++score.passed;
        } catch (const std::exception& error) {
            std::cout << "FAIL " << name << ", in chunks of " << chunkBytes << " bytes: " << error.what() << '\n';
            ++score.failed;
        }
    }
}

} // namespace

int main()
try {
    tl::test::PlainReducer reference;
    std::cout << tl::gpu::startCudaReducer(reference)->name() << " passed the self-test\n";
    Score score;
    runContract(64 << 10, score);
#ifndef TL_EMULATED_CUDA
    runContract(tl::gpu::CudaReducer::defaultChunkBytes, score);
#endif
    for (const auto& [type, agrees] : tl::test::decodeBlocksOnBothSides()) {
        ++(agrees ? score.passed : score.failed);
        if (!agrees)
            std::cout << "FAIL a kernel decodes " << type << " to other values than the host\n";
    }
    std::cout << score.passed << " passed, " << score.failed << " failed\n";
    return score.failed == 0 ? 0 : 1;
} catch (const tl::NoDevice& reason) {
    std::cout << "SKIPPED: " << reason.what() << '\n';
    return skippedExitCode;
} catch (const std::exception& error) {
    std::cout << "FAIL " << error.what() << '\n';
    return 1;
}
