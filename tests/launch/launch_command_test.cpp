#include "app/gui/page/page.h"
#include "tests/launch/script_hosts.h"
#include "tests/support/suite.h"

#include <QLineEdit>
#include <QProcess>

namespace tl::test {

/// How the engine of a host is started and ended, and what is said when it does not start.
class LaunchCommandTest : public QObject, ScriptHosts {
    Q_OBJECT

private slots:
    void init() { setUpBox(); }

    void aTypedLaunchCommandStaysWithItsHost()
    {
        addHost("other");
        const QString command = settings::launchCommand("box");
        Driver user;
        user.trigger("Open remote");
        auto& field = user.find<QLineEdit>("Launch command");
        field.clear();
        QTest::keyClicks(&field, command);
        user.type("Typed host", "new");
        QCOMPARE(settings::launchCommand("new"), command);
        user.type("Typed host", "other");
        VERIFY_CONTAINS(field.text(), "other.sh");
        VERIFY_CONTAINS(settings::launchCommand("other"), "other.sh");
    }

    void aLaunchCommandThatFailsIsNotRemembered()
    {
        const QString command = settings::launchCommand("box");
        Driver user;
        user.trigger("Open remote");
        user.type("Typed host", "box");
        user.type("Launch command", "no-such-launcher");
        const auto& status = user.find<QLabel>("Connection");
        VERIFY_CONTAINS(status.text(), "Cannot start no-such-launcher");
        QVERIFY(!status.text().contains("Open remote"));
        user.find<QLineEdit>("Remote path").setText("a.safetensors");
        user.click("Open");
        VERIFY_CONTAINS(status.text(), "Cannot start no-such-launcher");
        user.click("Cancel");
        QCOMPARE(settings::launchCommand("box"), command);
    }

    void openTriesANewLaunchCommandAndKeepsIt()
    {
        const QString command = settings::launchCommand("box");
        Driver user;
        user.trigger("Open remote");
        user.find<QLineEdit>("Typed host").setText("untried");
        user.find<QLineEdit>("Launch command").setText(command);
        user.find<QLineEdit>("Remote path").setText("a.safetensors");
        user.click("Open");
        QCOMPARE(user.rows("Tensors"), (Names{"in", "out"}));
        QCOMPARE(settings::launchCommand("untried"), command);
    }

    void aLaunchCommandThatFailsCostsNoConnection()
    {
        Driver user({"box:a.safetensors"});
        const int engine = processOf("box");
        user.trigger("Open remote");
        user.type("Launch command", "no-such-launcher");
        VERIFY_CONTAINS(user.find<QLabel>("Connection").text(), "Cannot start no-such-launcher");
        user.click("Cancel");
        user.window.openPaths({"box:runs/b.safetensors"});
        waitUntilIdle();
        QCOMPARE(user.rows("Tensors"), (Names{"in", "out"}));
        QCOMPARE(processOf("box"), engine);
    }

    void aTriedCommandKeepsItsEngineUntilTheDialogCloses()
    {
        addHost("other");
        Driver user({"box:a.safetensors"});
        user.trigger("Open remote");
        user.find<QLineEdit>("Remote path").setText("/missing/folder/file");
        user.type("Launch command", settings::launchCommand("other"));
        VERIFY_CONTAINS(user.find<QLabel>("Connection").text(), "No such file");
        const int engine = processOf("other");
        user.window.currentPage()->requestReload();
        waitUntilIdle();
        user.type("Remote path", "/missing/too/file");
        QCOMPARE(processOf("other"), engine);
        user.click("Cancel");
        QTRY_VERIFY(!isRunning("other"));
        QVERIFY(isRunning("box"));
    }

    void nothingIsAddedToACommandThatHasServeInQuotes()
    {
        settings::setLaunchCommand("quoted", R"(env -S "')" TL_PROGRAM_DIR R"(/tensorloupe-cli' serve")");
        QCOMPARE(Driver({"quoted:" + m_folder.path("home/a.safetensors")}).rows("Tensors"), (Names{"in", "out"}));
    }

    void theNumberOfThreadsReachesTheHost()
    {
        addHost("shared", "echo $@ >$0.words");
        EngineOptions options = usualEngine();
        options.threads = 1;
        QCOMPARE(Driver({"shared:a.safetensors"}, options).rows("Tensors"), (Names{"in", "out"}));
        VERIFY_CONTAINS(contentOf(m_folder.path("shared.sh.words")), "--threads=1");
    }

    void tabsThatWaitForOneLoginShareItsFailure()
    {
        addHost("refusing", "echo try >>$0.tries; sleep 2; exit 1");
        const Driver user({"refusing:a", "refusing:b", "refusing:c"});
        QCOMPARE(contentOf(m_folder.path("refusing.sh.tries")), "try\n");
    }

    void aHostThatNoTabUsesIsLetGo()
    {
        Driver user;
        user.trigger("Open remote");
        user.type("Typed host", "my box");
        VERIFY_CONTAINS(user.find<QLabel>("Connection").text(), "A host's name may hold");
        user.type("Typed host", "box");
        QVERIFY(isRunning("box"));
        user.click("Cancel");
        QTRY_VERIFY(!isRunning("box"));
    }

    void aWaitingLauncherIsHeardAndEndsWithTheWindow()
    {
        addHost("queue", "echo $$ >$0.pid; echo 'job 7 is queued' >&2; exec sleep 600");
        {
            Driver user;
            user.window.openPaths({"queue:a.safetensors"});
            QTRY_VERIFY_WITH_TIMEOUT(user.labels().contains("job 7 is queued"), 30'000);
        }
        QTRY_VERIFY(!isRunning("queue"));

        const QString pidFile = QString::fromStdString(m_folder.path("queue.sh.pid"));
        QFile::remove(pidFile);
        QProcess window;
        window.start("env", {"XDG_CONFIG_HOME=" + qEnvironmentVariable("XDG_CACHE_HOME"),
                             TL_PROGRAM_DIR + QString("/tensorloupe"), "queue:a"});
        QTRY_VERIFY_WITH_TIMEOUT(QFileInfo(pidFile).size() > 0, 30'000);
        window.terminate();
        QVERIFY(window.waitForFinished());
        QTRY_VERIFY(!isRunning("queue"));
    }

    void aBannerIsShownAndSkipped()
    {
        addHost("chatty", "echo 'Your quota is <b>full</b>'");
        Driver user({"chatty:a.safetensors"});
        QCOMPARE(user.rows("Tensors"), (Names{"in", "out"}));
        QTRY_VERIFY(user.labels().contains("chatty printed this at login"));
        VERIFY_CONTAINS(user.labels(), "Your quota is <b>full</b>");
    }

    void whatStopsAConnectionIsNamed()
    {
        addHost("old", "echo '<tensorloupe engine 0.0.1-abc>'; exec cat");
        const QString mismatch = Driver({"old:a.safetensors"}).labels();
        VERIFY_CONTAINS(mismatch, "does not match this window");
        VERIFY_CONTAINS(mismatch, "0.0.1-abc, and this one is version " TL_VERSION);
        addHost("busy", "echo 'no node is free' >&2; exit 1");
        VERIFY_CONTAINS(Driver({"busy:a.safetensors"}).labels(), "no node is free");
        addHost("empty", "echo 'executable file not found'; exit 126");
        const QString notFound = Driver({"empty:a.safetensors"}).labels();
        VERIFY_CONTAINS(notFound, "executable file not found");
        VERIFY_CONTAINS(notFound, "empty.sh', is set under Start with");
        VERIFY_CONTAINS(Driver({"box:missing.pt"}).labels(), "box:" + m_folder.path("home/missing.pt"));
    }
};

TL_SUITE(LaunchCommandTest)

} // namespace tl::test

#include "launch_command_test.moc"
