#include "tests/support/files.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"

namespace tl::test {

class DiffOutputsTest : public QObject {
    Q_OBJECT

    TempFolder m_folder;
    const std::string m_a = m_folder.save("a", {makeTensor("weight", {2}, {1, 2})});
    const std::string m_b = m_folder.save("b", {makeTensor("weight", {2}, {1, 3})});

    Outcome diff(const std::string& b, Names flags) const
    {
        flags.insert(flags.begin(), {"diff", m_a, b, "--json"});
        return runCli(flags);
    }

private slots:
    void anOutputThatFailsLosesNeitherTheVerdictNorTheOthers()
    {
        const std::string differences = m_folder.path("differences.safetensors");
        const Outcome outcome = diff(m_b, {"--rule", "exact", "--report", m_folder.path("absent/report.html"), "--csv",
                                           m_folder.path("pairs.csv"), "--export-reproduction",
                                           m_folder.path("case.xyz"), "--export-differences", differences});
        QCOMPARE(outcome.exitCode, 2);
        QCOMPARE(outcome.json()["verdict"].get<std::string>(), "different");
        VERIFY_CONTAINS(outcome.err, "absent/report.html");
        VERIFY_CONTAINS(outcome.err, "case.xyz");
        VERIFY_CONTAINS(contentOf(m_folder.path("pairs.csv")), "diverges");
        QCOMPARE(runCli({"show", differences, "weight", "--json"}).json()["values"].get<Values>(), (Values{0, 1}));
    }

    void twoOutputsDoNotShareAFile()
    {
        const Outcome outcome = diff(m_b, {"--report", m_folder.path("both"), "--csv", m_folder.path("./both")});
        QCOMPARE(outcome.exitCode, 2);
        VERIFY_CONTAINS(outcome.err, "is named for two outputs");
        VERIFY_CONTAINS(contentOf(m_folder.path("both")), "<!DOCTYPE html>");
    }

    void noOutputReplacesAnInput()
    {
        const std::string rules = m_folder.write("rules.npz", "{\"tensorloupe_rules\": 1}");
        for (const std::string flag : {"--report", "--csv", "--export-differences"}) {
            for (const std::string& input : {m_b, rules}) {
                const std::string before = contentOf(input);
                QCOMPARE(diff(m_b, {"--rules", rules, flag, input, "--force"}).exitCode, 2);
                QCOMPARE(contentOf(input), before);
            }
        }
    }

    void withNoDifferenceToExportTheVerdictGivesTheExitCode()
    {
        const std::string cast = m_folder.save("cast", {makeTensor("weight", {2}, {1, 2}, DType::F16)});
        const std::string longer = m_folder.save("longer", {makeTensor("weight", {3}, {1, 2, 3})});
        for (const auto& [b, exitCode] : {std::pair(cast, 0), {longer, 1}}) {
            const Outcome outcome = diff(b, {"--export-differences", m_folder.path("none.npz")});
            QCOMPARE(outcome.exitCode, exitCode);
            VERIFY_CONTAINS(outcome.err, "no differences are written");
        }
    }

    void aWarningIsInEachOutput()
    {
        const Outcome outcome = diff(m_a, {"--limit", "wieght=0.5", "--report", m_folder.path("warned.html")});
        QCOMPARE(outcome.exitCode, 0);
        VERIFY_CONTAINS(outcome.err, "wieght");
        VERIFY_CONTAINS(outcome.json()["warnings"][0].get<std::string>(), "wieght");
        VERIFY_CONTAINS(contentOf(m_folder.path("warned.html")), "wieght");
        VERIFY_CONTAINS(diff(m_a, {"--force"}).err, "--force has no effect");
        VERIFY_CONTAINS(diff(m_a, {"--min-paired", "0.5"}).err, "without --allow-missing");
        QCOMPARE(diff(m_a, {"--min-paired", "1", "--allow-missing", "--same-shapes"}).err, "");
    }
};

TL_SUITE(DiffOutputsTest)

} // namespace tl::test

#include "diff_outputs_test.moc"
