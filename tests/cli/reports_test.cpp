#include "tests/support/files.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"

#include <filesystem>

namespace tl::test {

class ReportsTest : public QObject {
    Q_OBJECT

    TempFolder m_folder;
    const std::string m_page = m_folder.path("page.html");
    const std::string m_file =
        m_folder.save("m", {makeTensor("<b>w", {5}, {0, 0, 0, 0, 8}), makeTensor("x", {2}, {NAN, INFINITY})});

    std::string pageOfDiff(const Values& a, const Values& b, DType dtype = DType::F32) const
    {
        const Outcome outcome =
            runCli({"diff", m_folder.save("a", {makeTensor("t", {a.size()}, a, dtype)}),
                    m_folder.save("b", {makeTensor("t", {b.size()}, b, dtype)}), "--report", m_page});
        return outcome.exitCode == 2 ? outcome.err : contentOf(m_page);
    }

private slots:
    void statsDrawsEachTensor()
    {
        const Outcome outcome = runCli({"stats", m_file, "--report", m_page, "--bins", "3", "--json"});
        QCOMPARE(outcome.json()["summary"].get<std::string>(), "2 tensors, 7 values, 28 B");
        const std::string html = contentOf(m_page);
        // The counts are 4, 0 and 1.
        VERIFY_CONTAINS(html, R"(d="M0 255V0h1V255h1V127h1V255z")");
        VERIFY_CONTAINS(html, "&#60;b&#62;w");
        VERIFY_CONTAINS(html, "There is NaN or Inf in 1 tensor.");
        VERIFY_CONTAINS(html, "<td colspan=4><td class=n>0%<td class='n bad'>1<td class='n bad'>1");

        QCOMPARE(runCli({"stats", m_file, "--report", m_page}).exitCode, 0);
        VERIFY_CONTAINS(contentOf(m_page), R"(viewBox="0 0 32 255")");
    }

    void checkListsItsFindings()
    {
        const Outcome outcome = runCli({"check", m_file, "--report", m_page, "--json"});
        QCOMPARE(outcome.exitCode, 1);
        VERIFY_CONTAINS(contentOf(m_page), "<h1>" + outcome.json()["summary"].get<std::string>());
        VERIFY_CONTAINS(contentOf(m_page), "x<td class=bad>NaN<td class=n>1<td class=n>[0]");
    }

    void aPageSaysWhatWasNotRead()
    {
        const std::string whole = contentOf(m_file);
        const std::string cut = m_folder.write("cut.safetensors", whole.substr(0, whole.size() - 1));
        for (const char* command : {"stats", "check"}) {
            QCOMPARE(runCli({command, cut, "--report", m_page}).exitCode, 2);
            VERIFY_CONTAINS(contentOf(m_page), "<h2>Not read</h2>");
        }
    }

    void aPageReplacesNoInputAndComesFromNoPart()
    {
        const std::string before = contentOf(m_file);
        for (const char* command : {"stats", "check"}) {
            QCOMPARE(runCli({command, m_file, "--report", m_file}).exitCode, 2);
            QCOMPARE(contentOf(m_file), before);
            const Outcome part = runCli({command, m_file, "--part", "0/2", "--results", m_folder.path("parts"),
                                         "--report", m_folder.path("part.html")});
            VERIFY_CONTAINS(part.err, "is not written by a part");
            QVERIFY(!std::filesystem::exists(m_folder.path("part.html")));
        }
    }

    void diffDrawsThePairThatDiffers()
    {
        const std::string html = pageOfDiff({1, 2, 3, 4}, {1, 2, 3, 11});
        VERIFY_CONTAINS(html, "<span>1</span><span>11</span>");
        VERIFY_CONTAINS(html, "<span>0</span><span>7</span>");
        QVERIFY(pageOfDiff({1, 2}, {1, 2}).find("<figure>") == std::string::npos);
    }

    void noValuesKeepDiffFromWritingItsPage()
    {
        VERIFY_CONTAINS(pageOfDiff({1, 2}, {NAN, NAN}), "</html>");
        VERIFY_CONTAINS(pageOfDiff({NAN, INFINITY}, {INFINITY, NAN}), "</html>");
        VERIFY_CONTAINS(pageOfDiff({1e308, -1e308}, {-1e308, 1e308}, DType::F64), "</html>");
        VERIFY_CONTAINS(pageOfDiff({1, 2}, {1, 5}, DType::I64), "</html>");
        VERIFY_CONTAINS(pageOfDiff({1, 0}, {1, 1}, DType::Bool), "</html>");
        VERIFY_CONTAINS(pageOfDiff({1, 2}, {7, 8, 9}), "</html>");
    }
};

TL_SUITE(ReportsTest)

} // namespace tl::test

#include "reports_test.moc"
