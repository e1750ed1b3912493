#include "app/gui/kit/settings.h"
#include "app/gui/machines/place.h"
#include "app/gui/page/page.h"
#include "io/open/open.h"
#include "tests/support/driver.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"
#include "views/kit/notice.h"

#include <QDir>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QProcess>
#include <QScopeGuard>

#include <csignal>
#include <filesystem>
#include <fstream>

namespace tl::test {

/// Hosts that a launch command reaches, which is a script on this machine. SshTest has the real ssh.
class RemoteTest : public QObject {
    Q_OBJECT

    TempFolder m_folder;
    const Values m_values = noise(400, 1);

    /// The script runs `prelude`, and then the engine in the folder `home`.
    void addHost(const std::string& name, const std::string& prelude = ":") const
    {
        const std::string start =
            "cd " + m_folder.path("home") + "; shift; exec '" TL_PROGRAM_DIR "/tensorloupe-cli' $@";
        const std::string script = m_folder.write(name + ".sh", prelude + "; echo $$ >$0.pid; " + start);
        settings::setLaunchCommand(QString::fromStdString(name), QString::fromStdString("sh " + script));
    }

    int processOf(const std::string& name) const { return std::stoi(contentOf(m_folder.path(name + ".sh.pid"))); }
    void killEngineOf(const std::string& name) const { ::kill(processOf(name), SIGKILL); }

    /// One that has ended but is not reaped yet has no program any more.
    bool isRunning(const std::string& name) const
    {
        return QFile::exists(QString("/proc/%1/exe").arg(processOf(name)));
    }

    std::string saveDump(const std::string& file, double factor) const
    {
        Values scaled = m_values;
        for (double& value : scaled)
            value *= factor;
        return m_folder.save(file, {makeTensor("in", {20, 20}, m_values), makeTensor("out", {20, 20}, scaled)}, true);
    }

    static QString device(Driver& user) { return user.find<QLabel>("Device").text(); }

private slots:
    void init()
    {
        addHost("box");
        saveDump("home/a.safetensors", 1);
        saveDump("home/runs/b.safetensors", 2);
    }

    void aPathNamesAHostAsForScp()
    {
        const auto parts = [](const QString& text) {
            const auto [host, path] = HostAndPath::parse(text);
            return host + '|' + path;
        };
        QCOMPARE(parts("ada@gpu-1:/runs/a:b.pt"), "ada@gpu-1|/runs/a:b.pt");
        QCOMPARE(parts("[fe80::1]:~/x"), "fe80::1|~/x");
        QCOMPARE(parts("box:"), "box|");
        for (const QString local : {"./box:x", "/a/box:x", "https://x/y", "C:\\x", "-oProxyCommand=x:y", "$(x):y"})
            QCOMPARE(parts(local), '|' + local);

        m_folder.write("step:12.pt", "");
        const auto goBack = qScopeGuard([before = QDir::currentPath()] { QDir::setCurrent(before); });
        QDir::setCurrent(QString::fromStdString(m_folder.path()));
        QCOMPARE(parts("step:12.pt"), "|step:12.pt");
        QCOMPARE(parts("step:13.pt"), "step|13.pt");
    }

    void aFileIsBrowsedWatchedAndExportedWhereItLies()
    {
        const std::string name = "it's $(touch pwned) `a`; b.safetensors";
        m_folder.save("home/" + name, {makeTensor("w", {4}, {1, 2, 3, 4})});
        Driver user({"box:" + name});
        user.select("w");
        QCOMPARE(user.figure("Statistics", "Max"), "4");
        QTRY_VERIFY(device(user).startsWith("CPU") && device(user).endsWith(" on box"));
        QVERIFY(!QFile::exists(QString::fromStdString(m_folder.path("home/pwned"))));

        m_folder.save("home/" + name, {makeTensor("w", {5}, {1, 2, 3, 4, 9})});
        QTRY_COMPARE_WITH_TIMEOUT(user.figure("Statistics", "Max"), "9", 30'000);
        waitUntilIdle();

        user.trigger("Export");
        user.find<QLineEdit>("Output").setText("other:x.pt");
        waitUntilIdle();
        VERIFY_CONTAINS(user.labels(), "written on box, and cannot go to other");
        user.find<QLineEdit>("Output").setText("box:x.pt");
        waitUntilIdle();
        VERIFY_CONTAINS(user.find<QLineEdit>("Command line").text(), " x.pt");
        user.click("Browse");
        user.type("Name of the new file", "a");
        VERIFY_CONTAINS(user.find<QLabel>("Connection").text(), "a.safetensors is there already");
        user.type("Name of the new file", "part");
        user.click("Export");
        const std::string exported = m_folder.path("home/part.safetensors");
        VERIFY_CONTAINS(user.labels(), "Exported to box:" + exported);
        QCOMPARE(valuesOf(io::openCheckpoint(exported)->tensors.front()), (Values{1, 2, 3, 4, 9}));
    }

    void theDialogBrowsesFolders()
    {
        Driver user;
        user.trigger("Open remote");
        user.type("Typed host", "box");
        QCOMPARE(user.rows("Remote files").front(), "runs/");
        user.type("Remote path", "missing");
        VERIFY_CONTAINS(user.find<QLabel>("Connection").text(), "No such file");
        user.type("Remote path", "runs");
        QCOMPARE(user.rows("Remote files"), Names{"b.safetensors"});
        user.press("Remote files", Qt::Key_End);
        user.press("Remote files", Qt::Key_Return);
        QCOMPARE(user.rows("Tensors"), (Names{"in", "out"}));
        QCOMPARE(settings::recentPaths().front().toStdString(), "box:" + m_folder.path("home/runs/b.safetensors"));
    }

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
        user.window.currentPage()->reload();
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

    void twoFilesOfOneHostCompareThere()
    {
        Driver user({"box:a.safetensors", "box:runs/b.safetensors"});
        VERIFY_CONTAINS(user.find<QLabel>("Cause").text(), "B is A times 2");
        user.click("Report");
        user.chooseFile(m_folder.path("report.html"));
        VERIFY_CONTAINS(contentOf(m_folder.path("report.html")), "A: box:" + m_folder.path("home/a.safetensors"));
    }

    void damageIsNamedWithItsHost()
    {
        const std::string path = m_folder.path("home/a.safetensors");
        std::filesystem::resize_file(path, std::filesystem::file_size(path) - 1);
        VERIFY_CONTAINS(Driver({"box:a.safetensors"}).labels(), "box:a.safetensors is damaged");
    }

    void aFileThatCameWhileTheDialogWasOpenIsNotReplacedUnasked()
    {
        Driver user({"box:a.safetensors", "box:runs/b.safetensors"});
        const auto chooseExport = [&] {
            user.trigger("Export");
            user.trigger("Export the differences");
        };
        chooseExport();
        const std::string path = m_folder.write("home/differences.safetensors", "precious");
        user.click("Save");
        VERIFY_CONTAINS(user.labels(), "already exists; choose another name");
        VERIFY_CONTAINS(user.labels(), "box:" + path);
        QCOMPARE(contentOf(path), "precious");

        chooseExport();
        user.click("Save");
        user.click("Replace");
        QVERIFY(!io::openCheckpoint(path)->tensors.empty());
        QVERIFY(!user.labels().contains("Nothing was exported"));
        QFile::remove(QString::fromStdString(path));
    }

    void filesOfTwoMachinesCompareOnceTheUserAgrees()
    {
        addHost("other");
        for (const auto& [b, amount] : {std::pair(saveDump("local.safetensors", 2), "Fetch 3.12 KiB to compare?"),
                                        {"other:runs/b.safetensors", "Fetch 6.25 KiB to compare?"}}) {
            Driver user({"box:a.safetensors", b});
            VERIFY_CONTAINS(user.labels(), amount);
            user.click("Fetch and compare");
            QCOMPARE(user.find<QLabel>("Selection").text(), "out");
            VERIFY_CONTAINS(user.find<QLabel>("Cause").text(), "B is A times 2");
        }
    }

    void aFetchThatDoesNotFitOnTheDiskIsSaid()
    {
        const std::string folder = m_folder.path("home");
        const auto restore = qScopeGuard([before = qgetenv("TMPDIR")] { qputenv("TMPDIR", before); });
        qputenv("TMPDIR", QByteArray::fromStdString(folder));
        const std::map<std::string, std::uint64_t> sizes{{"w", 2 * std::filesystem::space(folder).available}};
        m_folder.writeHollow("home/large", sizes);
        const Names paths{"box:large", m_folder.writeHollow("port", sizes)};
        VERIFY_CONTAINS(Driver(paths).labels(), "They would wait in " + folder + ", which has only");

        qputenv("TMPDIR", QByteArray::fromStdString(folder + "/missing"));
        const QString labels = Driver(paths).labels();
        VERIFY_CONTAINS(labels, "Cannot open box:large vs port");
        VERIFY_CONTAINS(labels, "temporary file in " + folder + "/missing");
    }

    void aNewPortIsComparedWithoutFetchingTheReferenceAgain()
    {
        const std::map<std::string, std::uint64_t> sizes{{"w", 65 << 20}};
        m_folder.writeHollow("home/large", sizes);
        Driver user({"box:large", m_folder.writeHollow("port", sizes)});
        const auto verdict = [&] { return user.find<Notice>("Verdict").text(); };
        user.click("Fetch and compare");
        VERIFY_CONTAINS(verdict(), "Identical");
        user.showTab("Distribution"); // Plotting this many values again and again takes minutes under a sanitizer.
        user.click("Swap");
        VERIFY_CONTAINS(verdict(), "Identical");
        std::ofstream(m_folder.path("port"), std::ios::in | std::ios::ate).seekp(-1, std::ios::end) << 'x';
        QTRY_VERIFY_WITH_TIMEOUT(verdict().contains("Comparing") || verdict().contains("diverge"), 60'000);
        waitUntilIdle();
        VERIFY_CONTAINS(verdict(), "diverge");
    }

    void aVerdictIsWithdrawnWhileAChangedFileWaitsToBeFetched()
    {
        const std::map<std::string, std::uint64_t> sizes{{"w", 65 << 20}};
        const std::string reference = m_folder.writeHollow("home/large", sizes);
        Driver user({"box:large", m_folder.writeHollow("port", sizes)});
        user.click("Fetch and compare");
        std::ofstream(reference, std::ios::in | std::ios::ate).seekp(-1, std::ios::end) << 'x';
        QTRY_VERIFY_WITH_TIMEOUT(user.labels().contains("Fetch 65.0 MiB to compare?"), 30'000);
        user.click("Dismiss");
        VERIFY_CONTAINS(user.find<Notice>("Verdict").text(), "Out of date");
        user.click("Report");
        user.chooseFile(m_folder.path("stale.html"));
        VERIFY_CONTAINS(user.labels(), "No report was saved");
        QVERIFY(!user.window.currentPage()->canExport());
    }

    void aVerdictIsWithdrawnWhileAReloadWaits()
    {
        Driver user({"box:a.safetensors", "box:a.safetensors"});
        const auto verdict = [&] { return user.find<Notice>("Verdict").text(); };
        VERIFY_CONTAINS(verdict(), "Identical");
        {
            ::kill(processOf("box"), SIGSTOP);
            const auto resume = qScopeGuard([this] { ::kill(processOf("box"), SIGCONT); });
            user.window.currentPage()->reload();
            QTRY_VERIFY(verdict().contains("Out of date"));
        }
        waitUntilIdle();
        VERIFY_CONTAINS(verdict(), "Identical");
    }

    void pairingByValueSaysHowMuchItFetches()
    {
        const std::string port = m_folder.save("renamed", {makeTensor("x", {20, 20}, m_values)});
        Driver user({"box:a.safetensors", port});
        VERIFY_CONTAINS(user.labels(), "Fetch 1.56 KiB to compare?"); // The tensor that is shown first.
        user.click("Fetch and compare");
        user.click("Rules");
        user.click("Pair whatever is left by shape and nearest values");
        const auto& summary = user.find<QLabel>("Pairing summary");
        QTRY_COMPARE(summary.text(), "Pairing by value fetches up to 1.56 KiB.");
        user.click("Fetch");
        VERIFY_CONTAINS(summary.text(), "1 pair");
    }

    void nothingIsAskedWhenNoValueWouldBeFetched()
    {
        const std::string port = m_folder.save(
            "other-names", {makeTensor("first", {20, 20}, m_values), makeTensor("second", {20, 20}, m_values)});
        Driver user({"box:a.safetensors", port});
        user.click("Fetch and compare");
        user.click("Rules");
        user.click("Pair whatever is left by shape and nearest values");
        const auto& summary = user.find<QLabel>("Pairing summary");
        QTRY_VERIFY(summary.text().contains("fetches up to"));
        user.find<QPlainTextEdit>("Rename rules").setPlainText("first=in\nsecond=out");
        QTRY_VERIFY(summary.text().startsWith("2 pairs"));
    }

    void aLossWhileFetchingIsNoDamage()
    {
        const std::map<std::string, std::uint64_t> sizes{{"w", 1ULL << 30}};
        m_folder.writeHollow("home/large", sizes);
        Driver user({"box:large", m_folder.writeHollow("port", sizes)});
        QTimer killer;
        connect(&killer, &QTimer::timeout, [&] {
            if (user.labels().contains("Fetching 1.00 GiB")) {
                killer.stop();
                killEngineOf("box");
            }
        });
        killer.start(1);
        user.click("Fetch and compare");
        VERIFY_CONTAINS(user.find<Notice>("Verdict").text(), "The comparison was cut off");
        QTRY_COMPARE(device(user), "Not connected");
    }

    void aChangeJustAfterOpeningIsNoticed()
    {
        const std::string path = m_folder.save("home/live", {makeTensor("w", {1}, {1})});
        const std::string next = m_folder.save("next", {makeTensor("w", {1}, {7})});
        Driver user;
        user.window.openPaths({"box:live"});
        // This comes between the answer to Open and the first question about changes.
        connect(user.window.currentPage(), &Page::opened, [&] { std::rename(next.c_str(), path.c_str()); });
        waitUntilIdle();
        QTRY_COMPARE_WITH_TIMEOUT(user.figure("Statistics", "Max"), "7", 30'000);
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

    void aLostEngineLeavesTheTabReadable()
    {
        Driver user({"box:a.safetensors"});
        user.select("in");
        const QString largest = user.figure("Statistics", "Max");
        killEngineOf("box");
        QTRY_VERIFY_WITH_TIMEOUT(user.labels().contains("The connection to box was lost"), 30'000);
        QCOMPARE(device(user), "Not connected");
        QVERIFY_THROWS_EXCEPTION(std::exception, user.click("Dismiss"));
        QCOMPARE(user.figure("Statistics", "Max"), largest);
        user.select("out");
        QCOMPARE(user.rows("Tensors"), (Names{"in", "out"}));

        user.click("Reconnect");
        QVERIFY(!user.labels().contains("was lost"));
        QCOMPARE(user.find<QLabel>("Selection").text(), "out");
        QCOMPARE(user.figure("Statistics", "Max"), largest);
    }

    void aFileIsWatchedAfterAReconnectionThatDidNotFindIt()
    {
        Driver user({"box:a.safetensors"});
        killEngineOf("box");
        QTRY_VERIFY_WITH_TIMEOUT(user.labels().contains("was lost"), 30'000);
        QFile::remove(QString::fromStdString(m_folder.path("home/a.safetensors")));
        user.click("Reconnect");
        VERIFY_CONTAINS(user.labels(), "Cannot reload");
        QVERIFY(device(user) != "Not connected");
        m_folder.save("home/a.safetensors", {makeTensor("new", {1}, {1})});
        QTRY_COMPARE_WITH_TIMEOUT(user.rows("Tensors"), Names{"new"}, 30'000);
    }

    void aFailedReconnectionCannotBeDismissed()
    {
        Driver user({"box:a.safetensors"});
        killEngineOf("box");
        QTRY_VERIFY_WITH_TIMEOUT(user.labels().contains("was lost"), 30'000);
        addHost("box", "echo 'no route' >&2; exit 1");
        user.click("Reconnect");
        VERIFY_CONTAINS(user.labels(), "no route");
        VERIFY_CONTAINS(user.labels(), "The connection to box was lost. Cannot reload");
        QVERIFY_THROWS_EXCEPTION(std::exception, user.click("Dismiss"));
        addHost("box");
        user.click("Try again");
        QVERIFY(!user.labels().contains("no route"));
        QVERIFY(device(user) != "Not connected");
    }

    void aSwapDoesNotHideALoss()
    {
        Driver user({"box:a.safetensors", saveDump("local.safetensors", 2)});
        user.click("Fetch and compare");
        killEngineOf("box");
        QTRY_COMPARE_WITH_TIMEOUT(device(user), "Not connected", 30'000);
        addHost("box", "exit 1");
        user.click("Swap");
        QCOMPARE(device(user), "Not connected");
    }

    void theHostIsWatchedWhileAFetchWaitsToBeAgreedTo()
    {
        const std::map<std::string, std::uint64_t> sizes{{"w", 65 << 20}};
        m_folder.writeHollow("home/large", sizes);
        Driver user({"box:large", m_folder.writeHollow("port", sizes)});
        const auto loseAndReconnect = [&] {
            killEngineOf("box");
            QTRY_VERIFY_WITH_TIMEOUT(user.labels().contains("was lost"), 30'000);
            user.click("Reconnect");
            VERIFY_CONTAINS(user.labels(), "Fetch 65.0 MiB to compare?");
            QVERIFY(device(user) != "Not connected");
        };
        loseAndReconnect();
        user.click("Fetch and compare");
        loseAndReconnect();
    }

    void aLossIsToldOnceForTwoFilesThatDidNotOpen()
    {
        Driver user({"box:a.safetensors", "box:missing"});
        killEngineOf("box");
        QTRY_VERIFY_WITH_TIMEOUT(user.labels().contains("was lost"), 30'000);
        QTest::qWait(1000); // A second monitor would have asked by then.
        QCOMPARE(user.labels().count("was lost"), 1);
        QVERIFY(!user.labels().contains("What is in view"));
    }

    void aScanThatIsCutOffGivesNoAllClear()
    {
        m_folder.writeHollow("home/hollow", {{"a", 8}, {"b", 60ULL << 30}});
        Driver user;
        user.window.openPaths({"box:hollow"});
        QTRY_VERIFY_WITH_TIMEOUT(user.labels().contains("Scanning"), 30'000);
        killEngineOf("box");
        QTRY_VERIFY_WITH_TIMEOUT(user.labels().contains("was lost"), 30'000);
        waitUntilIdle();
        user.showTab("Problems");
        VERIFY_CONTAINS(user.labels(), "The scan was cut off");
        QVERIFY(!user.labels().contains("No problems"));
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

TL_SUITE(RemoteTest)

} // namespace tl::test

#include "remote_test.moc"
