#include "tests/launch/script_hosts.h"
#include "tests/support/suite.h"
#include "views/kit/notice.h"

namespace tl::test {

/// What a tab shows once its engine is gone, and how it comes back.
class LostConnectionTest : public QObject, ScriptHosts {
    Q_OBJECT

private slots:
    void init() { setUpBox(); }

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
        saveLarge("home/large");
        Driver user({"box:large", saveLarge("port")});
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
};

TL_SUITE(LostConnectionTest)

} // namespace tl::test

#include "lost_connection_test.moc"
