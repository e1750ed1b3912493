#include "app/engine/local_engine.h"
#include "app/engine/mirror.h"
#include "app/engine/remote_engine.h"
#include "app/engine/server.h"
#include "io/open/open.h"
#include "io/wire/greeting.h"
#include "tests/engine/links.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"
#include "tests/support/tour.h"

#include <QScopeGuard>
#include <sys/resource.h>

#include <csignal>
#include <future>
#include <set>

namespace tl::test {

/// An engine behind a real link, served by a thread.
struct Served {
    explicit Served(Engine& engine, LinkEnds link = makeLink())
        : server([&engine, end = std::move(link.engine)](const std::stop_token& stop) mutable {
              serve(engine, std::move(end), stop);
          })
    {
        std::string banner;
        wire::readGreeting(link.window, wire::Role::Engine, banner, {});
        link.window.out.write(wire::greetingOf(wire::Role::Window), {});
        remote = std::make_shared<RemoteEngine>(std::move(link.window), banner,
                                                [](const std::string& symptom) { return "gone" + symptom; });
    }

    std::jthread server;
    EnginePtr remote;
};

/// Lets a test see what reaches the engine. A scan waits until it is stopped.
struct Observed final : Engine {
    std::any answer(const requests::Request& request, const Call& call) override
    {
        if (std::holds_alternative<requests::Scan>(request)) {
            ++waitingScans;
            while (!call.stop.stop_requested())
                std::this_thread::sleep_for(std::chrono::milliseconds(1));
            --waitingScans;
            throw Cancelled();
        }
        if (const auto* read = std::get_if<requests::ReadBytes>(&request))
            bytesRead += read->count;
        std::any answered = local.answer(request, call);
        if (const auto* opened = std::any_cast<OpenedFile>(&answered)) {
            const std::scoped_lock lock(mutex);
            lastOpened = opened->checkpoint;
        }
        return answered;
    }

    bool holdsFile()
    {
        const std::scoped_lock lock(mutex);
        return !lastOpened.expired();
    }

    LocalEngine local;
    std::atomic<int> waitingScans = 0;
    std::atomic<std::uint64_t> bytesRead = 0;
    std::mutex mutex;
    std::weak_ptr<const Checkpoint> lastOpened;
};

namespace {

CheckpointPtr openSample(Engine& engine)
{
    return ask(engine, requests::Open{sample("port")}).checkpoint;
}

std::future<void> startScan(Engine& engine, const CheckpointPtr& file, const std::stop_token& stop)
{
    return std::async(std::launch::async, [&engine, file, stop] {
        Progress progress;
        engine.ask(requests::Scan{file}, {stop, progress});
    });
}

} // namespace

class ServedEngineTest : public QObject {
    Q_OBJECT

    TempFolder m_folder;
    LocalEngine m_local;

private slots:
    void everyKindOfRequestGetsTheLocalAnswer()
    {
        const Served served(m_local);
        Transcript direct(m_local);
        Transcript overLink(*served.remote);
        askEverything(direct, m_folder.path("out.safetensors"));
        const std::string exported = contentOf(m_folder.path("out.safetensors"));
        QVERIFY(QFile::remove(QString::fromStdString(m_folder.path("out.safetensors"))));
        askEverything(overLink, m_folder.path("out.safetensors"));
        QVERIFY(contentOf(m_folder.path("out.safetensors")) == exported);

        std::set<std::size_t> kinds;
        QCOMPARE(overLink.exchanges().size(), direct.exchanges().size());
        for (std::size_t i = 0; i < direct.exchanges().size(); ++i) {
            const Transcript::Exchange& expected = direct.exchanges()[i];
            const Transcript::Exchange& actual = overLink.exchanges()[i];
            kinds.insert(expected.request.index());
            QVERIFY2(actual.answerBody == expected.answerBody && actual.newsBody == expected.newsBody,
                     qPrintable(QString("request of kind %1").arg(expected.request.index())));
        }
        QCOMPARE(kinds.size(), std::variant_size_v<requests::Request>);
    }

    void everyFixtureIsDescribedAsItIsLocally()
    {
        const Served served(m_local);
        int opened = 0;
        for (const FolderEntry& entry : ask(m_local, requests::ListFolder{fixture("")}).entries) {
            const requests::Open request{fixture(entry.name)};
            CheckpointPtr here;
            CheckpointPtr there;
            const std::string error = errorOf([&] { here = ask(m_local, request).checkpoint; });
            QCOMPARE(errorOf([&] { there = ask(*served.remote, request).checkpoint; }), error);
            if (!here)
                continue;
            ++opened;
            QCOMPARE(namesOf(allTensors(*there)), namesOf(allTensors(*here)));
            QCOMPARE(describeUnread(there->unread), describeUnread(here->unread));
            QCOMPARE(there->warnings, here->warnings);
            QCOMPARE(there->damage.size(), here->damage.size());
            for (std::size_t i = 0; i < here->tensors.size(); ++i) {
                QCOMPARE(there->tensors[i].shape, here->tensors[i].shape);
                QCOMPARE(there->tensors[i].dtype, here->tensors[i].dtype);
            }
        }
        QVERIFY(opened > 20);
    }

    void aScanBringsItsFindingsAsNews()
    {
        const Served served(m_local);
        const std::string path =
            m_folder.save("nan", {makeTensor("fine", {2}, {1, 2}), makeTensor("w", {2}, {1, NAN})});
        const CheckpointPtr file = ask(*served.remote, requests::Open{path}).checkpoint;
        Progress progress;
        Mailbox mailbox;
        served.remote->ask(requests::Scan{file, {0, 1}}, {{}, progress, Priority::Background, &mailbox});
        const Survey survey = mailbox.collect().survey;
        QCOMPARE(survey.digests.size(), 2U);
        QCOMPARE(survey.findings.size(), 1U);
    }

    void aRequestBeyondItsFileFailsAlone()
    {
        const Served served(m_local);
        Engine& engine = *served.remote;
        const CheckpointPtr file = openSample(engine);
        const Subject subject = Subject::of(file, file->tensors[1]);
        const auto isRefused = [&](auto request) { return !errorOf([&] { ask(engine, request); }).empty(); };
        QVERIFY(isRefused(requests::Scan{file, {file->tensors.size()}}));
        QVERIFY(isRefused(requests::ReadBytes{{file, 1}, file->tensors[1].byteCount(), 1}));
        QVERIFY(isRefused(requests::ReadElements{{subject}, {file->tensors[1].shape}}));
        QVERIFY(isRefused(requests::CountInBins{{subject}, std::nullopt, UINT32_MAX}));
        QVERIFY(isRefused(requests::CountInBins{{subject}, ValueRange{NAN, 1}, 4}));
        QVERIFY(isRefused(requests::Summarize{{subject.arrangedBy(Arrangement::asMatrix({999, 999}))}}));
        QVERIFY(isRefused(requests::Explain{ask(engine, requests::Pair{file, file}), 9999}));
        QVERIFY(isRefused(requests::Scan{openSample(m_local), {0}}));
        QCOMPARE(ask(engine, requests::Summarize{{subject}}).front().count, file->tensors[1].elementCount());
    }

    void theEngineLetsGoOfWhatTheWindowHasDropped()
    {
        Observed observed;
        const Served served(observed);
        CheckpointPtr file = openSample(*served.remote);
        ComparisonPtr paired = ask(*served.remote, requests::Pair{file, file});
        file.reset();
        ask(*served.remote, requests::Measure{paired});
        QVERIFY(observed.holdsFile());
        paired.reset();
        QTRY_VERIFY(!observed.holdsFile());
    }

    void cancellingStopsTheWorkAndOthersGoOnMeanwhile()
    {
        Observed observed;
        const Served served(observed);
        const std::stop_source stop;
        std::future<void> scan = startScan(*served.remote, openSample(*served.remote), stop.get_token());
        QTRY_COMPARE(observed.waitingScans.load(), 1);
        VERIFY_CONTAINS(ask(*served.remote, requests::ReadStatus{}).device, "CPU");
        stop.request_stop();
        QVERIFY_THROWS_EXCEPTION(Cancelled, scan.get());
        QTRY_COMPARE(observed.waitingScans.load(), 0);
    }

    void aLostEngineFailsEveryRequest()
    {
        Observed observed;
        Served served(observed);
        std::future<void> scan = startScan(*served.remote, openSample(*served.remote), {});
        QTRY_COMPARE(observed.waitingScans.load(), 1);
        served.server = {};
        QVERIFY_THROWS_EXCEPTION(EngineLost, scan.get());
        QVERIFY(!served.remote->isAlive());
        QVERIFY_THROWS_EXCEPTION(EngineLost, openSample(*served.remote));
    }

    void aMirrorFetchesOnlyWhatIsReadAndThatOnce()
    {
        Observed observed;
        const Served served(observed);
        const Values values = noise(3'000'000, 1);
        const std::string path =
            m_folder.save("large", {makeTensor("a", {3000, 1000}, values), makeTensor("b", {4}, ramp(4))});
        const CheckpointPtr mirror =
            mirrorCheckpoint(served.remote, ask(*served.remote, requests::Open{path}).checkpoint, "host:" + path);
        QCOMPARE(observed.bytesRead.load(), 0U);
        QCOMPARE(bytesToFetch(allTensors(*mirror)), 12'000'016U);
        for (int round = 0; round < 2; ++round)
            QVERIFY(valuesOf(mirror->tensors[0]) == values);
        QCOMPARE(observed.bytesRead.load(), 12'000'000U);
        QCOMPARE(bytesToFetch(allTensors(*mirror)), 16U);
    }

    void aFullDiskEndsTheComparisonOfAMirror()
    {
        const auto engine = std::make_shared<LocalEngine>();
        const std::string path = m_folder.save("large", {makeTensor("a", {1'000'000}, noise(1'000'000, 1))});
        const CheckpointPtr file = ask(*engine, requests::Open{path}).checkpoint;
        const ComparisonPtr paired = ask(*engine, requests::Pair{mirrorCheckpoint(engine, file, "host:large"), file});

        // Writes past this limit fail as they do on a full disk.
        rlimit usual{};
        QCOMPARE(::getrlimit(RLIMIT_FSIZE, &usual), 0);
        const rlimit small{2 << 20, usual.rlim_max};
        const auto restore = qScopeGuard([&] { ::setrlimit(RLIMIT_FSIZE, &usual); });
        std::signal(SIGXFSZ, SIG_IGN);
        QCOMPARE(::setrlimit(RLIMIT_FSIZE, &small), 0);
        std::string failure;
        try {
            ask(*engine, requests::Measure{paired});
        } catch (const std::exception& error) {
            failure = error.what();
        }
        VERIFY_CONTAINS(failure, "the fetched values cannot be kept");
    }
};

TL_SUITE(ServedEngineTest)

} // namespace tl::test

#include "served_engine_test.moc"
