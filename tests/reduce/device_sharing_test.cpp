#include "gpu/ring.h"
#include "model/quant/block_formats.h"
#include "model/reduce/cpu_reducer.h"
#include "model/stats/scan.h"
#include "tests/gpu/emulator/control.h"
#include "tests/gpu/watched_device.h"
#include "tests/support/suite.h"
#include "tests/support/tensors.h"

#include <future>
#include <numeric>

namespace tl::test {

/// Who takes which chunk, on the emulated GPU.
class DeviceSharingTest : public QObject {
    Q_OBJECT

    using Numbers = std::vector<std::uint64_t>;
    static constexpr std::size_t chunkBytes = 16 << 10;
    static constexpr DeviceChoice cuda{DeviceChoice::Kind::Cuda};

    /// Bytes that are the number of their chunk. It tells of each read.
    struct NumberedChunks final : ElementStream {
        explicit NumberedChunks(std::uint64_t count, std::function<void(std::uint64_t)> listener = {})
            : chunks(count), onRead(std::move(listener))
        {
        }

        DType dtype() const override { return DType::U8; }
        std::uint64_t size() const override { return chunks * chunkBytes; }

        void read(std::uint64_t first, std::size_t count, void* out) const override
        {
            std::memset(out, static_cast<int>(first / chunkBytes), count);
            if (onRead)
                onRead(first / chunkBytes);
        }

        Census census() const
        {
            Census each;
            for (std::uint64_t chunk = 0; chunk < chunks; ++chunk)
                each.push_back({static_cast<std::uint16_t>(chunk), chunkBytes});
            return each;
        }

        std::uint64_t chunks;
        std::function<void(std::uint64_t)> onRead;
    };

    static Numbers numbers(std::uint64_t first, std::uint64_t end)
    {
        Numbers all(end - first);
        std::iota(all.begin(), all.end(), first);
        return all;
    }

    static SharingPolicy policy()
    {
        SharingPolicy eager = eagerPolicy(chunkBytes);
        eager.testsKernels = false;
        return eager;
    }

    static Census censusAt(Priority priority, Reducer& reducer, const ElementStream& elements,
                           const std::stop_token& stop = {})
    {
        Census census;
        runWithPriority(priority, [&] { census = reducer.census(elements, stop); });
        return census;
    }

    static std::size_t bytesUploadedByScan(const Tensor& tensor)
    {
        DeviceRouter router(cuda, gpu::startCudaDevice, {}, policy());
        router.startIfChosen();
        const std::size_t before = gpu::emulator::record().uploadedBytes;
        CpuReducer cpu(chunkBytes);
        std::vector<BinCounts> counts;
        for (Reducer* reducer : std::initializer_list<Reducer*>{&router, &cpu}) {
            Progress progress;
            scan(TensorList{&tensor}, {7}, *reducer, progress, {},
                 [&](std::size_t, const ScanResult& result) { counts.push_back(result.histogram.counts); });
        }
        const std::size_t edges = 8 * sizeof(double);
        return counts.at(0) == counts.at(1) ? gpu::emulator::record().uploadedBytes - before - edges : 0;
    }

private slots:
    void init()
    {
        gpu::emulator::reset(1);
        setThreadCount(1);
    }

    void cleanup() { setThreadCount(0); }

    void shortWorkNeverTouchesTheDevice()
    {
        DeviceRouter router({}, gpu::startCudaDevice, {}, {.chunkBytes = chunkBytes});
        router.startIfChosen();
        const NumberedChunks elements(100);
        QCOMPARE(router.census(elements, {}), elements.census());
        VERIFY_CONTAINS(router.name(), "CPU");
        QCOMPARE(gpu::emulator::record().calls, 0U);
    }

    void theCpuWorksWhileTheDeviceStarts()
    {
        gpu::emulator::holdStart(true);
        DeviceWatch watch;
        DeviceRouter router({}, watch.starter(), {}, policy());
        const NumberedChunks elements(12, [&](std::uint64_t chunk) {
            if (chunk != 7)
                return;
            gpu::emulator::holdStart(false);
            while (router.isStarting())
                std::this_thread::yield();
        });
        QCOMPARE(censusAt(Priority::Foreground, router, elements), elements.census());
        QCOMPARE(watch.chunksTaken(), numbers(8, 12));
        VERIFY_CONTAINS(router.name(), "CUDA: emulator and CPU");
    }

    void theCpuTakesWhatNoSlotIsFreeFor()
    {
        DeviceWatch watch;
        DeviceRouter router({}, watch.starter(), {}, policy());
        startDeviceOf(router, chunkBytes);
        const NumberedChunks elements(40, [](std::uint64_t chunk) { gpu::emulator::holdStreams(chunk != 39); });
        QCOMPARE(censusAt(Priority::Foreground, router, elements), elements.census());
        QCOMPARE(watch.chunksTaken(), numbers(0, gpu::Ring::slotCount));
        QCOMPARE(censusAt(Priority::Background, router, elements), elements.census());
        QCOMPARE(watch.chunksTaken(), numbers(0, gpu::Ring::slotCount - gpu::Ring::foregroundSlots));
    }

    void aSlowCopyLeavesMostToTheCpu()
    {
        // The first chunk is still on its way when the CPU has been through the rest.
        gpu::emulator::reset(1, {.startTime = std::chrono::milliseconds(20), .bytesPerSecond = 50.0 * chunkBytes});
        DeviceWatch watch;
        DeviceRouter router({}, watch.starter(), {}, policy());
        startDeviceOf(router, chunkBytes);
        const NumberedChunks elements(250);
        QCOMPARE(censusAt(Priority::Foreground, router, elements), elements.census());
        const Numbers taken = watch.chunksTaken();
        QVERIFY(taken.size() >= gpu::Ring::slotCount && taken.size() < elements.chunks);
    }

    void theSelectedTensorPassesAScanThatWaitsAndBothCancel()
    {
        DeviceRouter router(cuda, gpu::startCudaDevice, {}, policy());
        router.startIfChosen();
        gpu::emulator::holdStreams(true);
        std::atomic<std::size_t> scanned = 0;
        std::atomic<std::size_t> selected = 0;
        const NumberedChunks scan(100, [&](std::uint64_t) { ++scanned; });
        const NumberedChunks selection(3, [&](std::uint64_t) { ++selected; });
        std::stop_source source;
        const auto start = [&](Priority priority, const NumberedChunks& elements) {
            return std::async(std::launch::async,
                              [&, priority] { censusAt(priority, router, elements, source.get_token()); });
        };
        auto background = start(Priority::Background, scan);
        const std::size_t slotsOfScan = gpu::Ring::slotCount - gpu::Ring::foregroundSlots;
        const bool hasFilled = QTest::qWaitFor([&] { return scanned == slotsOfScan; }, 60'000);
        auto foreground = start(Priority::Foreground, selection);
        const bool hasPassed = QTest::qWaitFor([&] { return selected == 3; }, 60'000);
        // The device has still finished nothing.
        source.request_stop();
        QVERIFY_THROWS_EXCEPTION(Cancelled, foreground.get());
        QVERIFY_THROWS_EXCEPTION(Cancelled, background.get());
        QVERIFY(hasFilled && hasPassed);
        QCOMPARE(scanned.load(), slotsOfScan);

        gpu::emulator::holdStreams(false);
        QCOMPARE(router.census(selection, {}), selection.census());
    }

    void floatsGoUpOnceWithinABudget()
    {
        const Tensor tensor = makeTensor("w", {3 * chunkBytes / 4}, noise(3 * chunkBytes / 4, 1));
        QCOMPARE(bytesUploadedByScan(tensor), 3 * chunkBytes);
        gpu::emulator::reset(1, {.freeBytes = {chunkBytes}});
        QCOMPARE(bytesUploadedByScan(tensor), 6 * chunkBytes);
    }

    void blocksGoUpPacked()
    {
        const BlockFormat& format = *std::ranges::find(blockFormats(), "Q4_0", &BlockFormat::name);
        std::string bytes(300 * format.bytes, 0);
        std::ranges::generate(bytes, [i = 0]() mutable { return static_cast<char>(++i % 59); });
        QCOMPARE(bytesUploadedByScan(blockTensor(format, {300 * format.values}, memorySource(bytes, "blocks"))),
                 bytes.size());
    }

    void anIdleDeviceIsReleasedAndComesBack()
    {
        SharingPolicy impatient = policy();
        impatient.longestIdle = std::chrono::milliseconds(20);
        DeviceRouter router(cuda, gpu::startCudaDevice, {}, impatient);
        const NumberedChunks elements(2);
        for (int turn = 0; turn < 2; ++turn) {
            QCOMPARE(router.census(elements, {}), elements.census());
            QTRY_VERIFY(!gpu::emulator::record().isOpen[0]);
            QCOMPARE(gpu::emulator::liveResources(), 0U);
        }
    }

    void onlyTheChosenCardIsOpened()
    {
        setThreadCount(3);
        const auto cardsOpenedBy = [](const std::string& typed) {
            gpu::emulator::reset(1, {.freeBytes = {1 << 20, 9 << 20, 5 << 20}});
            DeviceRouter(DeviceChoice::parse(typed), gpu::startCudaDevice, {}, policy()).census(NumberedChunks(6), {});
            return gpu::emulator::record().wasOpened;
        };
        QCOMPARE(cardsOpenedBy("cuda"), (std::vector{false, true, false}));
        QCOMPARE(cardsOpenedBy("cuda:2"), (std::vector{false, false, true}));
        VERIFY_CONTAINS(errorOf([&] { cardsOpenedBy("cuda:3"); }), "the last card is cuda:2");
        for (const char* typed : {"cuda:", "cuda:-1", "cuda:1x", "gpu", "cuda:99999999999"})
            VERIFY_CONTAINS(errorOf([&] { DeviceChoice::parse(typed); }), "cuda:N");
    }

    void onlyLongArithmeticIsWorthAStart()
    {
        const NumberedChunks elements(1);
        const Pass pass{PassKind::Patterns, Chunks(elements), &elements};
        const auto secondsToSave = [&](std::uint64_t expected, double secondsReading,
                                       std::chrono::milliseconds elapsed) {
            SharingCosts costs;
            const Hint hint = costs.expect(expected, {});
            costs.noteReduced(pass, 1000, 1, secondsReading);
            return costs.secondsToSave(SharingCosts::Time() + elapsed);
        };
        QCOMPARE(secondsToSave(11'000, 0, std::chrono::seconds(1)), 10.0);
        QCOMPARE(secondsToSave(1000, 0, std::chrono::seconds(1)), 0.0);
        QCOMPARE(secondsToSave(11'000, 0.7, std::chrono::seconds(1)), 0.0);
        QCOMPARE(secondsToSave(11'000'000, 0, std::chrono::milliseconds(10)), 0.0);
    }

    void aChunkIsSentOnlyIfThatCostsLess()
    {
        const NumberedChunks elements(1);
        const Pass pass{PassKind::Patterns, Chunks(elements), &elements};
        const auto sentOf64 = [&](double secondsSending, bool sparesSecondRead) {
            SharingCosts costs;
            costs.noteReduced(pass, 1000, 1, 0.5);
            costs.noteSent(pass, 1000, secondsSending);
            return std::ranges::count_if(numbers(0, 64),
                                         [&](auto) { return costs.favoursSending(pass, sparesSecondRead); });
        };
        QCOMPARE(sentOf64(0.7, false), 62);
        QCOMPARE(sentOf64(1.3, false), 2);
        QCOMPARE(sentOf64(1.3, true), 62);
    }
};

TL_SUITE(DeviceSharingTest)

} // namespace tl::test

#include "device_sharing_test.moc"
