// Times the way from a file to its histograms, on the CPU, on the GPU, and on both. Each figure is of a whole process,
// so that starting the GPU and letting go of it count. Built twice: for the device, and for the emulator's model of
// one.
//
// Usage: cuda_benchmark FOLDER [GIB [CORES...]]. It writes three files of 4 GiB there, and goes over them until each
// side has had GIB of them.

#include "gpu/cuda_backend.h"
#include "gpu/cuda_resources.h"
#include "model/reduce/cpu_reducer.h"
#include "model/reduce/device_router.h"
#include "model/reduce/pieces.h"

#ifdef TL_EMULATED_CUDA
#include "tests/gpu/emulator/control.h"
#endif

#include <fcntl.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <random>

namespace {

using namespace tl;
using Clock = std::chrono::steady_clock;

#ifdef TL_EMULATED_CUDA
constexpr bool isModelled = true;
#else
constexpr bool isModelled = false;
#endif
constexpr std::uint64_t tensorBytes = 128 << 20;
constexpr std::uint64_t tensorsPerFile = isModelled ? 8 : 32;
constexpr std::uint64_t rowLength = 4096;

double secondsSince(Clock::time_point start)
{
    return std::chrono::duration<double>(Clock::now() - start).count();
}

/// Without a file, it leaves the pinned buffers as they are, which times the pipeline alone.
class StoredTensor final : public ElementStream {
public:
    StoredTensor(DType dtype, int file, std::uint64_t number)
        : m_dtype(dtype), m_file(file), m_origin(number % tensorsPerFile * tensorBytes)
    {
    }

    DType dtype() const override { return m_dtype; }
    std::uint64_t size() const override { return tensorBytes / elementBytes(m_dtype); }

    void read(std::uint64_t first, std::size_t count, void* out) const override
    {
        const std::size_t width = elementBytes(m_dtype);
        const ReadScope scope;
        if (m_file >= 0 && ::pread(m_file, out, count * width, static_cast<off_t>(m_origin + first * width)) !=
                               static_cast<ssize_t>(count * width))
            throw Error("a file of the benchmark is too short");
    }

private:
    DType m_dtype;
    int m_file;
    std::uint64_t m_origin;
};

void writeWeights(const std::string& path, DType dtype, float noise)
{
    if (std::filesystem::exists(path))
        return;
    std::mt19937 random(0);
    std::normal_distribution<float> normal;
    std::string block;
    while (block.size() < tensorBytes / 8) {
        const float weight = 0.02F * normal(random);
        const float value = weight + noise * normal(random);
        block.append(reinterpret_cast<const char*>(&value) + sizeof value - elementBytes(dtype), elementBytes(dtype));
    }
    std::ofstream file(path + ".part", std::ios::binary);
    for (std::uint64_t i = 0; i < 8 * tensorsPerFile; ++i)
        file << block;
    file.close();
    if (!file)
        throw Error("cannot write it", path);
    std::filesystem::rename(path + ".part", path);
}

struct Work {
    const char* title;
    DType dtype;
    int file;
    /// For a pair.
    int otherFile = -1;

    std::uint64_t sides() const { return otherFile < 0 ? 1 : 2; }

    void reduce(Reducer& reducer, std::uint64_t tensor) const
    {
        const StoredTensor values(dtype, file, tensor);
        if (sides() == 2) {
            reducer.differences(values, StoredTensor(dtype, otherFile, tensor), rowLength, {});
        } else if (isNarrow(dtype)) {
            reducer.census(values, {});
        } else {
            const Hint hint = reducer.expectHistogram(values);
            const Moments moments = reducer.moments(values, {});
            reducer.histogram(values,
                              moments.minKey < moments.maxKey
                                  ? Bins(floatOfKey(moments.minKey), floatOfKey(moments.maxKey), 256)
                                  : Bins(-0.1, 0.1, 256),
                              {});
        }
    }

    void read(std::uint64_t tensor) const
    {
        for (std::uint64_t side = 0; side < sides(); ++side) {
            const StoredTensor values(dtype, side == 0 ? file : otherFile, tensor);
            forEachPieceOf(values, {0, values.size()}, [](const void*, std::size_t) {});
        }
    }
};

/// Runs `work` in a new process on this many cores. Gives the seconds of that process, and the number that `work`
/// gives.
std::pair<double, double> inNewProcess(unsigned cores, const std::function<double()>& work)
{
    std::array<int, 2> pipe{};
    if (::pipe(pipe.data()) != 0 || std::fflush(stdout) != 0)
        throw Error("cannot start a process");
    const Clock::time_point start = Clock::now();
    double number = 0;
    if (::fork() == 0) {
        cpu_set_t allowed;
        ::sched_getaffinity(0, sizeof allowed, &allowed);
        for (int core = CPU_SETSIZE - 1; CPU_COUNT(&allowed) > static_cast<int>(cores); --core)
            CPU_CLR(core, &allowed);
        ::sched_setaffinity(0, sizeof allowed, &allowed);
        number = work();
        std::_Exit(::write(pipe[1], &number, sizeof number) == sizeof number ? 0 : 2);
    }
    ::close(pipe[1]);
    int status = 0;
    ::wait(&status);
    const double seconds = secondsSince(start);
    if (status != 0 || ::read(pipe[0], &number, sizeof number) != sizeof number)
        throw Error("a process of the benchmark has failed");
    ::close(pipe[0]);
    return {seconds, number};
}

/// Gives the seconds after the start, or 0 if the GPU took no part.
double reduceAll(const Work& work, std::uint64_t tensors, DeviceChoice::Kind kind)
{
    DeviceRouter router({kind}, gpu::startCudaDevice,
                        [](const std::string& text) { std::fprintf(stderr, "%s\n", text.c_str()); },
                        {.testsKernels = !isModelled});
    router.startIfChosen();
    const Clock::time_point start = Clock::now();
    {
        const Hint expected = router.expectBytes(tensors * tensorBytes * (isNarrow(work.dtype) ? work.sides() : 2));
        parallelReads(tensors, {}, [&](std::uint64_t tensor) { work.reduce(router, tensor); });
    }
    return router.usesGpu() ? secondsSince(start) : 0;
}

double copyRate()
{
    constexpr int copies = 40;
    const gpu::PinnedMemory pinned = gpu::allocatePinned(tensorBytes);
    const gpu::DeviceMemory memory = gpu::allocateOnDevice(tensorBytes);
    const gpu::Stream stream = gpu::createStream();
    const Clock::time_point start = Clock::now();
    for (int i = 0; i < copies; ++i)
        gpu::upload(memory.get(), pinned.get(), tensorBytes, stream.get());
    while (!gpu::hasFinished(stream.get()))
        std::this_thread::yield();
    return copies * tensorBytes / secondsSince(start) / 1e9;
}

void printRow(const Work& work, std::uint64_t tensors, unsigned cores, double copying)
{
    using Kind = DeviceChoice::Kind;
    const auto timeOn = [&](Kind kind) { return inNewProcess(cores, [&] { return reduceAll(work, tensors, kind); }); };
    const double reading = inNewProcess(cores, [&] {
                               parallelReads(tensors, {}, [&](std::uint64_t tensor) { work.read(tensor); });
                               return 0.0;
                           }).first;
    const double cpu = timeOn(Kind::Cpu).first;
    const auto [cuda, afterStart] = timeOn(Kind::Cuda);
    const auto [both, withGpu] = timeOn(Kind::Auto);
    const double rate = static_cast<double>(tensors * tensorBytes * work.sides()) / afterStart / 1e9;
    std::printf("| %s | %u | %.2f | %.2f | %.2f | %.2f%s | %.0f%% |\n", work.title, cores, reading, cpu, cuda, both,
                withGpu == 0 ? " (CPU)" : "", 100 * rate / copying);
}

void runBenchmark(const std::string& folder, std::uint64_t gibibytes, const std::vector<unsigned>& coreCounts)
{
    const auto fileOf = [&](const char* name, DType dtype, float noise) {
        writeWeights(folder + "/" + name, dtype, noise);
        return ::open((folder + "/" + name).c_str(), O_RDONLY);
    };
    const int halves = fileOf("bf16", DType::BF16, 0);
    std::vector<Work> works{{"Histograms, BF16", DType::BF16, halves},
                            {"Histograms, F32", DType::F32, fileOf("f32", DType::F32, 0)}};
#ifdef TL_EMULATED_CUDA
    gpu::emulator::reset(0, {.freeBytes = {std::size_t{2} << 30},
                             .startTime = std::chrono::seconds(1),
                             .bytesPerSecond = 25e9,
                             .computes = false});
    std::printf("MODELLED, not measured: the card takes 1 s to start, copies 25 GB/s, and computes in no time.\n");
#else
    works.push_back({"Pair metrics, BF16", DType::BF16, halves, fileOf("bf16-tuned", DType::BF16, 2e-4F)});
#endif
    const unsigned allCores = threadCount();
    const std::uint64_t tensors = (gibibytes << 30) / tensorBytes;
    const double starting = inNewProcess(allCores, [] {
                                std::printf("%s and %s\n", gpu::startCudaDevice({}, defaultChunkBytes)->name().c_str(),
                                            CpuReducer().name().c_str());
                                return std::fflush(stdout);
                            }).first;
    const double copying = inNewProcess(allCores, copyRate).second;
    std::printf("Starting and releasing it takes %.2f s. A copy from pinned memory runs at %.1f GB/s.\n", starting,
                copying);
    for (const Work& work : std::span(works).first(2)) {
        const double seconds = inNewProcess(allCores, [&] {
                                   return reduceAll({"", work.dtype, -1}, tensors, DeviceChoice::Kind::Cuda);
                               }).second;
        std::printf("%s, with nothing to read: %.0f%% of that.\n", work.title,
                    100 * static_cast<double>(tensors * tensorBytes) / seconds / 1e9 / copying);
    }
    std::printf(
        "\n| %d GiB | Cores | Read, s | `cpu`, s | `cuda`, s | `auto`, s | `cuda` once started, of the copy rate |\n"
        "|---|--:|--:|--:|--:|--:|--:|\n",
        static_cast<int>(gibibytes));
    for (const Work& work : works) {
        for (const unsigned cores : coreCounts)
            printRow(work, tensors, cores, copying);
    }
}

} // namespace

int main(int argc, char** argv)
try {
    if (argc < 2)
        throw Error("usage: cuda_benchmark FOLDER [GIB [CORES...]]");
    std::vector<unsigned> coreCounts;
    for (int i = 3; i < argc; ++i)
        coreCounts.push_back(static_cast<unsigned>(std::stoul(argv[i])));
    if (coreCounts.empty())
        coreCounts.push_back(threadCount());
    runBenchmark(argv[1], argc > 2 ? std::stoul(argv[2]) : 64, coreCounts);
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
}
