#include "model/reduce/cpu_reducer.h"
#include "model/runtime/cache.h"
#include "model/runtime/scheduler.h"
#include "model/runtime/slow_reads.h"
#include "model/stats/scan.h"
#include "tests/support/suite.h"
#include "tests/support/tensors.h"

#include <atomic>
#include <condition_variable>
#include <thread>

namespace tl::test {

class RuntimeTest : public QObject {
    Q_OBJECT

    static std::shared_ptr<const int> cached(const CacheScope& scope, std::uint64_t id, int value)
    {
        return scope.get<int>(
            {CacheKind::Quantiles, id}, [&] { return std::make_shared<int>(value); }, [](int) { return 1000; });
    }

private slots:
    void cleanup()
    {
        setThreadCount(0);
        setCacheBudget(defaultCacheBudget);
    }

    void nestedLoopsVisitEachIndexOnce()
    {
        std::vector<std::atomic<int>> visits(600);
        parallelFor(20, {},
                    [&](std::uint64_t i) { parallelFor(30, {}, [&](std::uint64_t j) { ++visits[i * 30 + j]; }); });
        QCOMPARE(std::ranges::count(visits, 1, [](const auto& count) { return count.load(); }), 600);
    }

    void resultsArriveInOrder()
    {
        Values seen;
        parallelInOrder(
            2000, {}, [](std::uint64_t i) { return double(i); }, [&](double value) { seen.push_back(value); });
        QCOMPARE(seen, ramp(2000));
    }

    void anErrorReachesTheCaller()
    {
        const auto body = [](std::uint64_t i) {
            if (i == 77)
                throw Error("planted");
        };
        QCOMPARE(errorOf([&] { parallelFor(1000, {}, body); }), "planted");
    }

    void aStopEndsALoopEarly()
    {
        std::stop_source source;
        std::atomic<int> calls = 0;
        const auto body = [&](std::uint64_t) {
            ++calls;
            source.request_stop();
        };
        QVERIFY_THROWS_EXCEPTION(Cancelled, parallelFor(100'000, source.get_token(), body));
        QVERIFY(calls < 2000);
    }

    void sumsDoNotDependOnTheThreadCount()
    {
        const Values part = noise(1 << 16, 1);
        std::string bytes;
        for (const std::string piece = denseBytesOf(makeTensor("", {part.size()}, part)); bytes.size() < 40'000'000;)
            bytes.append(piece, 0, piece.size() - bytes.size() % 28);
        const Tensor tensor = tensorOfBytes(DType::F32, {bytes.size() / 4}, bytes);
        std::set<std::pair<double, double>> answers;
        for (const unsigned threads : {1, 2, 5}) {
            setThreadCount(threads);
            CpuReducer reducer;
            Progress progress;
            runWithPriority(Priority::Foreground, [&] {
                scan(TensorList{&tensor}, {}, reducer, progress, {}, [&](std::size_t, const ScanResult& result) {
                    answers.emplace(result.summary->finite->mean, result.summary->finite->std);
                });
            });
        }
        QCOMPARE(answers.size(), 1U);
    }

    void manyReadsAreInFlightOnOneCore()
    {
        // Once reads are known to be slow, none returns until so many are under way together.
        constexpr int wanted = 24;
        setThreadCount(1);
        std::mutex mutex;
        std::condition_variable changed;
        int inFlight = 0;
        int most = 0;
        const auto read = [&](std::uint64_t) {
            const bool isKnownToBeSlow = readsAreSlow();
            const ReadScope scope;
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
            std::unique_lock lock(mutex);
            most = std::max(most, ++inFlight);
            changed.notify_all();
            changed.wait_for(lock, std::chrono::seconds(5), [&] { return !isKnownToBeSlow || most >= wanted; });
            --inFlight;
        };
        runWithPriority(Priority::Foreground,
                        [&] { parallelReads(20, {}, [&](std::uint64_t) { parallelReads(3, {}, read); }); });
        QVERIFY(most >= wanted);
        QVERIFY(most <= static_cast<int>(mostSpareThreads) + 1);

        for (int quick = 0; quick < 1000; ++quick)
            const ReadScope scope;
        QVERIFY(!readsAreSlow());
    }

    void spareThreadsComputeInTurnsIfFewThreadsWereAskedFor()
    {
        setThreadCount(1);
        if (!leavesCoresFree())
            QSKIP("There is only one core.");
        std::atomic<int> computing = 0;
        std::atomic<bool> haveOverlapped = false;
        const auto body = [&](std::uint64_t) {
            {
                const WaitingScope waiting;
                std::this_thread::sleep_for(std::chrono::milliseconds(2));
            }
            const ComputingScope scope;
            haveOverlapped = ++computing > 1 || haveOverlapped;
            std::this_thread::sleep_for(std::chrono::microseconds(200));
            --computing;
        };
        runWithPriority(Priority::Foreground, [&] { parallelReads(60, {}, body); });
        QVERIFY(!haveOverlapped);
    }

    void aSpareThreadsErrorReachesTheCaller()
    {
        setThreadCount(1);
        const std::thread::id caller = std::this_thread::get_id();
        std::atomic<bool> hasThrown = false;
        const auto body = [&](std::uint64_t) {
            if (std::this_thread::get_id() != caller) {
                hasThrown = true;
                throw Error("planted");
            }
            const WaitingScope waiting;
            while (!hasThrown)
                std::this_thread::yield();
        };
        QCOMPARE(errorOf([&] { runWithPriority(Priority::Foreground, [&] { parallelReads(9, {}, body); }); }),
                 "planted");
    }

    void theCacheDropsWhatWasUsedLongestAgo()
    {
        setCacheBudget(3500);
        const CacheScope scope;
        const auto held = cached(scope, 1, 10);
        cached(scope, 2, 20);
        QCOMPARE(*cached(scope, 1, -1), 10);
        for (const int id : {3, 4, 5, 6})
            cached(scope, id, 0);
        QVERIFY(cachedBytes() <= 3500);
        QCOMPARE(*cached(scope, 2, -2), -2);
        QCOMPARE(*held, 10);
    }

    void threadsShareOneEntryUntilItsScopeEnds()
    {
        const std::size_t before = cachedBytes();
        {
            const CacheScope scope;
            std::vector<int> seen(200);
            parallelFor(seen.size(), {}, [&](std::uint64_t i) { seen[i] = *cached(scope, 1, int(i)); });
            QCOMPARE(std::ranges::count(seen, seen[0]), 200);
            QVERIFY(cachedBytes() > before);
        }
        QCOMPARE(cachedBytes(), before);
    }
};

TL_SUITE(RuntimeTest)

} // namespace tl::test

#include "runtime_test.moc"
