#include "app/engine/launch.h"
#include "app/engine/ssh_host.h"
#include "tests/support/files.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"
#include "tests/support/tour.h"

#include <csignal>

#include <fcntl.h>
#include <future>

namespace tl::test {

class ServeTest : public QObject {
    Q_OBJECT

    TempFolder m_folder;

    static EnginePtr launchBy(const std::string& script, const std::string& argument = {})
    {
        const std::string program = TL_PROGRAM_DIR "/tensorloupe-cli";
        Progress progress;
        return launchEngine({{"sh", "-c", script, program, argument}}, "box", {{}, progress});
    }

private slots:
    void initTestCase() { std::signal(SIGPIPE, SIG_IGN); }

    void itSaysWhoShouldStartIt()
    {
        const Outcome outcome = runCli({"serve"}, "exec </dev/null");
        QCOMPARE(outcome.exitCode, 2);
        VERIFY_CONTAINS(outcome.err, "started by the window");
    }

    void onlyItsOutputMayBeATerminal()
    {
        const io::Descriptor terminal(::posix_openpt(O_RDWR | O_NOCTTY));
        QVERIFY(terminal && ::unlockpt(terminal.get()) == 0);
        const std::string name = ::ptsname(terminal.get());
        VERIFY_CONTAINS(runCli({"serve"}, "exec <" + name).err, "has a terminal instead");
        VERIFY_CONTAINS(runCli({"serve"}, "exec </dev/null >" + name).err, "no window greeted");
    }

    void aLaunchThatFailsSaysWhy()
    {
        VERIFY_CONTAINS(errorOf([] { launchBy("echo 'no free node' >&2; exit 1"); }),
                        "no engine started on box: no free node");
        VERIFY_CONTAINS(errorOf([] { launchBy("exit 3"); }), "exit status 3");
        VERIFY_CONTAINS(errorOf([] { Launch({{"no-such-launcher"}}, "box"); }), "no-such-launcher");
    }

    void anExportThatIsCutOffLeavesNothing_data()
    {
        QTest::addColumn<int>("signal");
        QTest::addColumn<QString>("shardSize");
        QTest::newRow("killed") << SIGKILL << "";
        QTest::newRow("ended by a scheduler") << SIGTERM << "";
        QTest::newRow("ended, in shards") << SIGTERM << "1GB";
        QTest::newRow("killed, in shards") << SIGKILL << "1GB";
    }

    void anExportThatIsCutOffLeavesNothing()
    {
        QFETCH(const int, signal);
        QFETCH(const QString, shardSize);
        const TempFolder output;
        const std::string source = m_folder.writeHollow("hollow", {{"a", 8}, {"b", 2ULL << 30}});
        const EnginePtr engine = launchBy("echo $$ >\"$1\"; exec \"$0\" serve", m_folder.path("pid"));
        const CheckpointPtr file = ask(*engine, requests::Open{source}).checkpoint;
        const ExportRequest request{.output = output.path(shardSize.isEmpty() ? "copy.safetensors" : ""),
                                    .maxShardSize = shardSize.toStdString()};
        const requests::RunExport run{ask(*engine, requests::PlanExport{file, {0, 1}, request})};
        Progress progress;
        std::future<void> running = std::async(std::launch::async, [&] { engine->ask(run, {{}, progress}); });
        QTRY_VERIFY_WITH_TIMEOUT(progress.fraction() > 0, 60'000);
        const int server = std::stoi(contentOf(m_folder.path("pid")));
        ::kill(server, signal);
        QVERIFY_THROWS_EXCEPTION(EngineLost, running.get());
        QTRY_COMPARE(output.entries(), Names{});
    }

    void aHostNameIsNeverAnOptionOrCode()
    {
        for (const char* name : {"gpu-7", "ada@10.0.0.2", "ada@lab.example@fe80::1%eth0"})
            QVERIFY2(isValidHostName(name), name);
        for (const char* name : {"", "-oProxyCommand=x", "a@-b", "a b", "a;b", "$(a)", "`a`", "a\nb", "a'b", "a|b"})
            QVERIFY2(!isValidHostName(name), name);
    }
};

TL_SUITE(ServeTest)

} // namespace tl::test

#include "serve_test.moc"
