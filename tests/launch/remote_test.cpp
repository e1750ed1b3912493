#include "app/gui/machines/place.h"
#include "app/gui/page/page.h"
#include "io/open/open.h"
#include "tests/launch/script_hosts.h"
#include "tests/support/suite.h"
#include "views/kit/notice.h"

#include <QDir>
#include <QLineEdit>
#include <QScopeGuard>

#include <filesystem>

namespace tl::test {

/// Browsing, comparing, watching and exporting the files of one host.
class RemoteTest : public QObject, ScriptHosts {
    Q_OBJECT

private slots:
    void init() { setUpBox(); }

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

    void aVerdictIsWithdrawnWhileAReloadWaits()
    {
        Driver user({"box:a.safetensors", "box:a.safetensors"});
        const auto verdict = [&] { return user.find<Notice>("Verdict").text(); };
        VERIFY_CONTAINS(verdict(), "Identical");
        {
            ::kill(processOf("box"), SIGSTOP);
            const auto resume = qScopeGuard([this] { ::kill(processOf("box"), SIGCONT); });
            user.window.currentPage()->requestReload();
            QTRY_VERIFY(verdict().contains("Out of date"));
        }
        waitUntilIdle();
        VERIFY_CONTAINS(verdict(), "Identical");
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
};

TL_SUITE(RemoteTest)

} // namespace tl::test

#include "remote_test.moc"
