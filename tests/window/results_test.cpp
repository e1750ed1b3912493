#include "tests/support/driver.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"
#include "tests/support/training_run.h"
#include "views/kit/notice.h"

namespace tl::test {

/// The window takes what the parts of divided work have measured.
class ResultsTest : public QObject {
    Q_OBJECT

    std::unique_ptr<TempFolder> m_folder;

    /// Gives the result file.
    std::string doPart(Names command, const std::string& part) const
    {
        command.insert(command.end(), {"--part", part, "--results", m_folder->path("results"), "--json"});
        return runCli(command).json()["file"];
    }

    void openWithResults(Driver& user, const Names& paths) const
    {
        QStringList typed;
        for (const std::string& path : paths)
            typed.append(QString::fromStdString(path));
        user.window.openPaths(typed, {}, {}, QString::fromStdString(m_folder->path("results")));
        waitUntilIdle();
    }

private slots:
    void init() { m_folder = std::make_unique<TempFolder>(); }

    void aComparisonTakesWhatIsThere()
    {
        const Names pair{sample("reference"), sample("port")};
        Driver alone(pair);
        doPart({"diff", pair[0], pair[1]}, "0/2");
        Driver user(Names{});
        openWithResults(user, pair);
        VERIFY_CONTAINS(user.labels(), "the rest are read here");
        QCOMPARE(user.find<Notice>("Verdict").text(), alone.find<Notice>("Verdict").text());

        doPart({"diff", pair[0], pair[1]}, "1/2");
        user.trigger("Reload");
        VERIFY_CONTAINS(user.labels(), "has the results of all");
        QCOMPARE(user.selection(), alone.selection());
        user.click("Read everything here");
        QVERIFY(!user.labels().contains("has the results"));
    }

    void aFileTakesThemFromTheMenuAndSaysWhenTheyAreStale()
    {
        const std::string model = m_folder->save("model", {makeTensor("w", {2}, {1, 2})});
        const std::string file = doPart({"check", model}, "0/1");
        Driver user({model});
        user.trigger("Take a cluster's results");
        user.chooseFile(file);
        VERIFY_CONTAINS(user.labels(), "has the results of all 1 tensor");

        m_folder->save("model", {makeTensor("w", {2}, {1, NAN})});
        user.trigger("Reload");
        QTRY_VERIFY(user.labels().contains("has changed: scan-"));
        user.select("w");
        QVERIFY(user.figure("Statistics", "NaN").startsWith('1'));
    }

    void aRunOpensAsATimelineWithThem()
    {
        for (const int step : {1, 2, 3})
            saveRunStep(*m_folder, step, {step == 3 ? NAN : 1.0 * step});
        doPart({"series", m_folder->path("run")}, "0/1");
        Driver user(Names{});
        openWithResults(user, {m_folder->path("run")});
        VERIFY_CONTAINS(user.labels(), "has the results of all 6 tensors in 3 checkpoints");
        VERIFY_CONTAINS(user.find<Notice>("Finding").text(), "NaN");
    }
};

TL_SUITE(ResultsTest)

} // namespace tl::test

#include "results_test.moc"
