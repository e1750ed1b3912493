#include "io/open/open.h"
#include "io/wire/greeting.h"
#include "tests/support/driver.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"

#include <QLabel>
#include <QLineEdit>
#include <QProcess>

#include <csignal>
#include <filesystem>
#include <fstream>

namespace tl::test {

/// The window, the real ssh and the sshd of `.ci/with_sshd`, which says what each host name stands for.
class SshTest : public QObject {
    Q_OBJECT

    const std::filesystem::path m_home = qgetenv("TL_SSH_HOME").toStdString();
    const std::filesystem::path m_copied = m_home / ".cache/tensorloupe/bin" / wire::protocolName() / "tensorloupe-cli";

    static QString device(Driver& user) { return user.find<QLabel>("Device").text(); }

    /// Waits for ssh's question in a dialog of another process, and types there.
    static void typeIntoDialog(QProcess& typist, const QStringList& keys)
    {
        typist.start("xdotool", QStringList{"search", "--sync", "--onlyvisible", "--name", "^Log in", "windowfocus",
                                            "--sync", "sleep", "0.5", "key"} +
                                    keys);
    }

private slots:
    void initTestCase()
    {
        if (m_home.empty())
            QSKIP("./dev remote runs this with an sshd");
        for (const std::string name : {"reference", "port"})
            std::filesystem::copy_file(sample(name), m_home / (name + ".safetensors"));
        qputenv("QT_QPA_PLATFORM", "xcb"); // For the dialog that ssh starts.
    }

    // The tests after this one use the copy that it leaves.
    void ourProgramIsCopiedOnlyOnceTheUserAgrees()
    {
        Driver bare({"plain:port.safetensors"});
        VERIFY_CONTAINS(bare.labels(), "plain needs Tensorloupe's command line");
        VERIFY_CONTAINS(bare.labels(), "\nIt has no tensorloupe-cli. Ours");
        QVERIFY(!exists(m_copied));

        const std::filesystem::path old = m_home / ".local/bin/tensorloupe-cli";
        create_directories(old.parent_path());
        std::ofstream(old) << "#!/bin/sh\necho '<tensorloupe engine 0.0.1-abc>'; cat\n";
        permissions(old, std::filesystem::perms::all);
        Driver user({"plain:port.safetensors"});
        VERIFY_CONTAINS(user.labels(), "0.0.1-abc");
        user.click("Copy it there");
        QVERIFY(user.rows("Tensors").size() > 1);
        QVERIFY(exists(m_copied));
    }

    void filesCompareThroughAJumpHost()
    {
        Driver user({"jumped:reference.safetensors", "jumped:~/port.safetensors"});
        QCOMPARE(user.find<QLabel>("Selection").text(), "layers.2.attention.context");
        QTRY_VERIFY(device(user).endsWith(" on jumped"));
    }

    void aRemoteReferenceComparesWithALocalPort()
    {
        Driver user({"plain:reference.safetensors", sample("port")});
        user.click("Fetch and compare");
        QCOMPARE(user.find<QLabel>("Selection").text(), "layers.2.attention.context");
    }

    void noShellSeesAPath()
    {
        const std::string name = "'; touch pwned; '$(touch pwned).safetensors";
        std::filesystem::copy_file(sample("port"), m_home / name);
        Driver user({"plain:" + name});
        user.trigger("Export");
        user.find<QLineEdit>("Output").setText("~/`touch pwned`.pt");
        waitUntilIdle();
        user.click("Export");
        VERIFY_CONTAINS(user.labels(), "Exported to plain:");
        QVERIFY(!io::openCheckpoint(m_home / "`touch pwned`.pt")->tensors.empty());
        QVERIFY(!exists(m_home / "pwned"));
    }

    void aPassphraseIsAskedForInADialog()
    {
        QProcess typist;
        typeIntoDialog(typist, {"Escape"});
        VERIFY_CONTAINS(Driver({"locked:port.safetensors"}).labels(), "the login was cancelled");
        QVERIFY(typist.state() == QProcess::NotRunning || typist.waitForFinished());

        typeIntoDialog(typist, {"s", "e", "s", "a", "m", "e", "Return"});
        QVERIFY(Driver({"locked:port.safetensors"}).rows("Tensors").size() > 1);
    }

    void aHostThatCannotBeReachedIsNamed()
    {
        const QString labels = Driver({"unreachable:port.safetensors"}).labels();
        VERIFY_CONTAINS(labels, "No engine started on unreachable");
        QVERIFY(!labels.contains("can be copied"));
    }

    void aLoginBannerDoesNoHarm()
    {
        create_directories(m_home / ".ssh");
        std::ofstream(m_home / ".ssh/rc") << "echo Welcome to the cluster\n";
        Driver user({"plain:port.safetensors"});
        std::filesystem::remove(m_home / ".ssh/rc");
        QVERIFY(user.rows("Tensors").size() > 1);
        QTRY_VERIFY(user.labels().contains("Welcome to the cluster"));
    }

    void aDroppedLinkIsNoticed_data()
    {
        QTest::addColumn<int>("signal");
        QTest::newRow("closed") << SIGKILL;
        QTest::newRow("silent, as when the network goes") << SIGSTOP;
    }

    void aDroppedLinkIsNoticed()
    {
        QFETCH(const int, signal);
        Driver user({"plain:port.safetensors"});
        const Names rows = user.rows("Tensors");
        const int ssh = std::stoi(contentOf(m_home / "last-ssh.pid"));
        ::kill(ssh, signal);
        QTRY_VERIFY_WITH_TIMEOUT(user.labels().contains("The connection to plain was lost"), 60'000);
        ::kill(ssh, SIGCONT);
        QCOMPARE(user.rows("Tensors"), rows);
        user.click("Reconnect");
        QTRY_VERIFY(device(user).endsWith(" on plain"));
    }
};

TL_SUITE(SshTest)

} // namespace tl::test

#include "ssh_test.moc"
