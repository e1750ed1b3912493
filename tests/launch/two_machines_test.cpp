#include "app/gui/page/page.h"
#include "tests/launch/script_hosts.h"
#include "tests/support/suite.h"
#include "views/kit/notice.h"

#include <QPlainTextEdit>
#include <QScopeGuard>

#include <filesystem>
#include <fstream>

namespace tl::test {

/// Comparisons of files on different machines, whose values must be fetched.
class TwoMachinesTest : public QObject, ScriptHosts {
    Q_OBJECT

private slots:
    void init() { setUpBox(); }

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
        saveLarge("home/large");
        Driver user({"box:large", saveLarge("port")});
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
        const std::string reference = saveLarge("home/large");
        Driver user({"box:large", saveLarge("port")});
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

    void pairingByValueSaysHowMuchItFetches()
    {
        const std::string port = m_folder.save("renamed", {makeTensor("x", {20, 20}, m_values)});
        Driver user({"box:a.safetensors", port});
        VERIFY_CONTAINS(user.labels(), "Fetch 1.56 KiB to compare?"); // The tensor that is shown first.
        user.click("Fetch and compare");
        user.click("Rules");
        user.click("Pair whatever is left by its values");
        const auto& summary = user.find<QLabel>("Pairing summary");
        QTRY_COMPARE(summary.text(), "Pairing by value fetches up to 1.56 KiB.");
        user.click("Fetch");
        VERIFY_CONTAINS(summary.text(), "2 pairs"); // Both tensors of A have these values.
    }

    void nothingIsAskedWhenNoValueWouldBeFetched()
    {
        const std::string port = m_folder.save(
            "other-names", {makeTensor("first", {20, 20}, m_values), makeTensor("second", {20, 20}, m_values)});
        Driver user({"box:a.safetensors", port});
        user.click("Fetch and compare");
        user.click("Rules");
        user.click("Pair whatever is left by its values");
        const auto& summary = user.find<QLabel>("Pairing summary");
        QTRY_VERIFY(summary.text().contains("fetches up to"));
        user.find<QPlainTextEdit>("Rename rules").setPlainText("first=in\nsecond=out");
        QTRY_VERIFY(summary.text().startsWith("2 pairs"));
    }
};

TL_SUITE(TwoMachinesTest)

} // namespace tl::test

#include "two_machines_test.moc"
