#include "app/gui/kit/job.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"
#include <random>
#include <thread>

namespace tl::test {

class JobTest : public QObject {
    Q_OBJECT

    static void drain() { QTRY_VERIFY_WITH_TIMEOUT(!Job::anyPending(), 60'000); }

private slots:
    void onlyTheNewestResultArrives()
    {
        Job job;
        std::vector<int> results;
        for (int i = 0; i < 20; ++i) {
            job.start([i](const Call&) { return std::vector{i}; },
                      [&](const std::vector<int>& result) { results.push_back(result[0]); }, {});
        }
        drain();
        QCOMPARE(results, std::vector{19});
    }

    void aFailureArrivesOnTheCallingThread()
    {
        Job job;
        std::string failure;
        job.start([](const Call&) -> int { throw Error("unreadable"); }, [](int) {},
                  [&, caller = std::this_thread::get_id()](const Error& error) {
                      failure = caller == std::this_thread::get_id() ? error.what() : "elsewhere";
                  });
        drain();
        QCOMPARE(failure, "unreadable");
    }

    void aJobMayBeDestroyedAtAnyMoment()
    {
        std::mt19937 random(1);
        for (int trial = 0; trial < 60; ++trial) {
            const auto arrivals = std::make_unique<int>(0);
            Job job(trial % 2 == 0 ? Priority::Foreground : Priority::Background);
            job.start(
                [steps = random() % 200](const Call& call) {
                    call.progress.expect(steps);
                    parallelFor(steps, call.stop, [&](std::uint64_t) { call.progress.advance(1); });
                    return 1;
                },
                [counter = arrivals.get()](int one) { *counter += one; }, {});
            for (auto turns = random() % 50; turns > 0 && job.progress() <= 1; --turns)
                QCoreApplication::processEvents();
            QCOMPARE(*arrivals, job.isRunning() ? 0 : 1);
        }
        drain();
    }
};

TL_SUITE(JobTest)

} // namespace tl::test

#include "job_test.moc"
