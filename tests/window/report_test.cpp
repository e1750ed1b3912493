#include "tests/support/driver.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"

#include <filesystem>

namespace tl::test {

class ReportTest : public QObject {
    Q_OBJECT

    TempFolder m_folder;

private slots:
    void theReportOfAFileHasEveryTensorWhateverTheFilterShows()
    {
        Driver user({m_folder.save("m", {makeTensor("good", {2}, {1, 3}), makeTensor("bad", {2}, {5, NAN})})});
        user.type("Filter tensors", "good");
        user.trigger("Save a report as HTML");
        user.chooseFile(m_folder.path("report.html"));
        const std::string html = contentOf(m_folder.path("report.html"));
        VERIFY_CONTAINS(html, "<h1>2 tensors");
        VERIFY_CONTAINS(html, "bad<td class=bad>NaN<td class=n>1<td class=n>[1]");
        VERIFY_CONTAINS(html, "</svg><td class=n>1<td class=n>3<td class=n>2<td class=n>1");
    }

    void aFileThatWasNotScannedGetsNoReport()
    {
        Driver user({m_folder.writeHollow("hollow", {{"a", 8}, {"b", 1ULL << 40}})});
        user.trigger("Save a report as HTML");
        user.chooseFile(m_folder.path("unscanned.html"));
        VERIFY_CONTAINS(user.labels().toStdString(), "once the whole file has been scanned");
        QVERIFY(!std::filesystem::exists(m_folder.path("unscanned.html")));
    }
};

TL_SUITE(ReportTest)

} // namespace tl::test

#include "report_test.moc"
