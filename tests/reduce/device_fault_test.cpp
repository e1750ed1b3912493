#include "model/reduce/cpu_reducer.h"
#include "model/tensor/vector_stream.h"
#include "tests/gpu/emulator/control.h"
#include "tests/gpu/watched_device.h"
#include "tests/support/suite.h"
#include "tests/support/tensors.h"

namespace tl::test {

/// What happens when the emulated GPU misbehaves.
class DeviceFaultTest : public QObject {
    Q_OBJECT

    static constexpr std::size_t chunkBytes = 16 << 10;
    static constexpr DeviceChoice cuda{DeviceChoice::Kind::Cuda};
    // Two chunks each: under ThreadSanitizer, every emulated launch is slow.
    const VectorStream<double> m_wide{DType::F64, noise(2100, 1)};
    const VectorStream<std::uint16_t> m_narrow{DType::BF16, std::vector<std::uint16_t>(8200, 0x3F80)};
    Names m_warnings;

    DeviceRouter routerFor(DeviceChoice choice, const DeviceStarter& starter = gpu::startCudaDevice,
                           bool testsKernels = false)
    {
        SharingPolicy policy = eagerPolicy(chunkBytes);
        policy.testsKernels = testsKernels;
        return {choice, starter, [this](const std::string& text) { m_warnings.push_back(text); }, policy};
    }

    /// Whichever call fails, `auto` gives the right answer and one warning, and `cuda` that answer or an error. Nothing
    /// leaks.
    template <class Reduce>
    void failEachCall(Reduce reduce)
    {
        CpuReducer cpu(chunkBytes);
        const auto expected = reduce(cpu);
        for (const DeviceChoice choice : {DeviceChoice{}, cuda}) {
            std::size_t reported = 0;
            for (unsigned call = 1; call == 1 || gpu::emulator::hasFailed(); ++call) {
                gpu::emulator::reset(call);
                m_warnings.clear();
                try {
                    DeviceRouter router = routerFor(choice);
                    startDeviceOf(router, chunkBytes);
                    gpu::emulator::failCall(call);
                    QCOMPARE(reduce(router), expected);
                    QVERIFY(m_warnings.size() <= 1);
                    reported += m_warnings.size();
                } catch (const DeviceError&) {
                    QCOMPARE(choice.kind, cuda.kind);
                    ++reported;
                }
                QCOMPARE(gpu::emulator::liveResources(), 0U);
            }
            QVERIFY(reported > 8);
        }
    }

private slots:
    void init()
    {
        gpu::emulator::reset(1);
        m_warnings.clear();
    }

    void eachCallOfTheStartMayFail()
    {
        for (unsigned call = 1; call == 1 || gpu::emulator::hasFailed(); ++call) {
            gpu::emulator::reset(call);
            gpu::emulator::failCall(call);
            const bool hasStarted =
                errorOf([&] { routerFor(cuda).startIfChosen(); }).find("CUDA could not") == std::string::npos;
            QCOMPARE(hasStarted, !gpu::emulator::hasFailed());
            QCOMPARE(gpu::emulator::liveResources(), 0U);
        }
    }

    void eachCallOfACensusMayFail()
    {
        failEachCall([&](Reducer& reducer) { return reducer.census(m_narrow, {}); });
    }

    void eachCallOfTheMomentsAndTheirHistogramMayFail()
    {
        failEachCall([&](Reducer& reducer) {
            const Hint hint = reducer.expectHistogram(m_wide);
            const Moments moments = reducer.moments(m_wide, {});
            return std::pair(moments, reducer.histogram(m_wide, Bins(-2, 2, 9), {}));
        });
    }

    void eachCallOfADifferenceMayFail()
    {
        const VectorStream<std::uint16_t> side{DType::BF16, std::vector<std::uint16_t>(5000, 0x3F80)};
        failEachCall([&](Reducer& reducer) { return reducer.differences(side, side, 2500, {}).sums; });
    }

    void aFailureIsFinalWhenCudaWasAskedFor()
    {
        DeviceRouter router = routerFor(cuda);
        router.startIfChosen();
        gpu::emulator::failCall(1);
        for (int turn = 0; turn < 2; ++turn)
            QVERIFY_THROWS_EXCEPTION(DeviceError, router.moments(m_wide, {}));
    }

    void theSelfTestMeetsEachKernelBeforeTheWorkDoes()
    {
        const VectorStream<float> floats{DType::F32, std::vector<float>(m_narrow.size(), 1)};
        const std::vector<std::pair<std::string, std::function<void(Reducer&)>>> kernels{
            {"census of BF16", [&](Reducer& reducer) { reducer.census(m_narrow, {}); }},
            {"mean or spread of F64", [&](Reducer& reducer) { reducer.moments(m_wide, {}); }},
            {"histogram of F32", [&](Reducer& reducer) { reducer.histogram(floats, Bins(0, 1, 3), {}); }},
            {"difference of BF16 and BF16",
             [&](Reducer& reducer) { reducer.differences(m_narrow, m_narrow, 4100, {}); }},
            {"difference of F32 and BF16", [&](Reducer& reducer) { reducer.differences(floats, m_narrow, 4100, {}); }}};
        for (const auto& kernel : kernels) {
            gpu::emulator::reset(1);
            DeviceRouter router = routerFor(cuda, gpu::startCudaDevice, true);
            // That another kernel has passed vouches for nothing.
            router.census(VectorStream(DType::U8, std::vector<std::uint8_t>(9)), {});
            gpu::emulator::corruptDownloads();
            VERIFY_CONTAINS(errorOf([&] { kernel.second(router); }), "self-test: the " + kernel.first + " is wrong");
        }
    }

    void autoGoesOnAfterAFailedSelfTest()
    {
        DeviceRouter router = routerFor({}, gpu::startCudaDevice, true);
        startDeviceOf(router, chunkBytes);
        gpu::emulator::corruptDownloads();
        QCOMPARE(router.census(m_narrow, {}), (Census{{0x3F80, m_narrow.size()}}));
        QVERIFY(!router.usesGpu());
        VERIFY_CONTAINS(m_warnings.at(0), "self-test");
    }

    void havingNoGpuIsNoWarning()
    {
        const auto none = [](std::optional<int>, std::size_t) -> std::unique_ptr<Device> {
            throw NoDevice("none here");
        };
        DeviceRouter router = routerFor({}, none);
        startDeviceOf(router, chunkBytes);
        QCOMPARE(router.census(m_narrow, {}).size(), 1U);
        QVERIFY(m_warnings.empty());
        VERIFY_CONTAINS(errorOf([&] { routerFor(cuda, none).startIfChosen(); }), "none here");
    }
};

TL_SUITE(DeviceFaultTest)

} // namespace tl::test

#include "device_fault_test.moc"
