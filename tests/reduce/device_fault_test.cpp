#include "gpu/cuda_backend.h"
#include "gpu/cuda_reducer.h"
#include "model/reduce/device_router.h"
#include "model/runtime/scheduler.h"
#include "model/tensor/vector_stream.h"
#include "tests/gpu/emulator/control.h"
#include "tests/support/suite.h"
#include "tests/support/tensors.h"

namespace tl::test {

namespace emulator = gpu::emulator;

/// What happens when the emulated GPU misbehaves.
class DeviceFaultTest : public QObject {
    Q_OBJECT

    static constexpr std::size_t chunkBytes = 1024;
    // Two chunks each: under ThreadSanitizer, every emulated launch is slow.
    const VectorStream<double> m_wide{DType::F64, noise(200, 1)};
    const VectorStream<std::uint16_t> m_narrow{DType::BF16, std::vector<std::uint16_t>(600, 0x3F80)};
    const VectorStream<std::uint16_t> m_large{DType::F16, std::vector<std::uint16_t>(DeviceRouter::largeBytes / 2, 7)};
    Names m_warnings;

    DeviceRouter routerFor(DeviceChoice choice, DeviceRouter::Starter starter = gpu::startCudaReducer)
    {
        return {choice, std::move(starter), [this](const std::string& text) { m_warnings.push_back(text); }};
    }

    /// Whichever call fails, the answer is right or an error, and nothing leaks.
    template <class Reduce>
    static void failEachCall(Reduce reduce)
    {
        CpuReducer cpu;
        std::size_t reported = 0;
        for (unsigned call = 1; call == 1 || emulator::hasFailed(); ++call) {
            emulator::reset(call);
            emulator::failCall(call);
            try {
                gpu::CudaReducer reducer(chunkBytes);
                QCOMPARE(reduce(reducer), reduce(cpu));
            } catch (const DeviceError&) {
                ++reported;
            }
            QCOMPARE(emulator::liveResources(), 0U);
        }
        QVERIFY(reported > 30);
    }

private slots:
    void init()
    {
        emulator::reset(1);
        m_warnings.clear();
    }

    void eachCallOfACensusMayFail()
    {
        failEachCall([&](Reducer& reducer) { return reducer.census(m_narrow, {}); });
    }

    void eachCallOfTheMomentsMayFail()
    {
        failEachCall([&](Reducer& reducer) { return reducer.moments(m_wide, {}).maxKey; });
    }

    void eachCallOfAHistogramMayFail()
    {
        failEachCall([&](Reducer& reducer) { return reducer.histogram(m_wide, Bins(-2, 2, 9), {}); });
    }

    void eachCallOfADifferenceMayFail()
    {
        const VectorStream<std::uint16_t> side{DType::BF16, std::vector<std::uint16_t>(140, 0x3F80)};
        failEachCall([&](Reducer& reducer) { return reducer.differences(side, side, 70, {}).sums.compared; });
    }

    void autoRedoesTheTensorOnTheCpu()
    {
        DeviceRouter router = routerFor(DeviceChoice::Auto);
        router.start();
        QVERIFY(router.usesGpu());
        emulator::failCall(2);
        QCOMPARE(router.census(m_large, {}), (Census{{7, m_large.size()}}));
        QCOMPARE(m_warnings.size(), 1U);
        QVERIFY(!router.usesGpu());
        VERIFY_CONTAINS(router.name(), "CPU");
    }

    void shortWorkAndManyCoresStayOnTheCpu()
    {
        int starts = 0;
        const auto countStart = [&](Reducer&) {
            ++starts;
            return std::make_unique<CpuReducer>();
        };
        DeviceRouter router(DeviceChoice::Auto, countStart, {}, 2 * DeviceRouter::largeBytes);
        for (const int expected : {0, 0, 1}) {
            router.census(m_large, {});
            QCOMPARE(starts, expected);
        }
        QCOMPARE(DeviceRouter::settled(DeviceChoice::Auto, 4), DeviceChoice::Auto);
        QCOMPARE(DeviceRouter::settled(DeviceChoice::Auto, 5), DeviceChoice::Cpu);
        QCOMPARE(DeviceRouter::settled(DeviceChoice::Cuda, 64), DeviceChoice::Cuda);
    }

    void smallTensorsStayOnTheCpu()
    {
        DeviceRouter router = routerFor(DeviceChoice::Auto);
        emulator::failCall(1);
        QCOMPARE(router.moments(m_wide, {}).finite, 200U);
        QVERIFY(!emulator::hasFailed());
    }

    void aFailureIsFinalWhenCudaWasAskedFor()
    {
        DeviceRouter router = routerFor(DeviceChoice::Cuda);
        router.start();
        emulator::failCall(1);
        QVERIFY_THROWS_EXCEPTION(DeviceError, router.moments(m_wide, {}));
    }

    void theSelfTestCatchesWrongAnswers()
    {
        emulator::corruptDownloads();
        DeviceRouter router = routerFor(DeviceChoice::Auto);
        router.start();
        QVERIFY(!router.usesGpu());
        VERIFY_CONTAINS(m_warnings.at(0), "self-test");
    }

    void havingNoGpuIsNoWarning()
    {
        const auto none = [](Reducer&) -> std::unique_ptr<Reducer> { throw NoDevice("none here"); };
        QCOMPARE(routerFor(DeviceChoice::Auto, none).census(m_large, {}).size(), 1U);
        QVERIFY(m_warnings.empty());
        VERIFY_CONTAINS(errorOf([&] { routerFor(DeviceChoice::Cuda, none).start(); }), "none here");
    }

    void threadsShareTheDevice()
    {
        gpu::CudaReducer reducer(chunkBytes);
        std::vector<std::uint64_t> counts(12);
        parallelFor(counts.size(), {}, [&](std::uint64_t i) { counts[i] = reducer.census(m_narrow, {}).at(0).count; });
        QCOMPARE(counts, std::vector<std::uint64_t>(12, 600));
    }
};

TL_SUITE(DeviceFaultTest)

} // namespace tl::test

#include "device_fault_test.moc"
