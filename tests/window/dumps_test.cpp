#include "tests/support/driver.h"
#include "tests/support/files.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"
#include "views/compare/error_plot.h"
#include "views/kit/notice.h"
#include "views/models/tensor_columns.h"
#include "views/plots/grid_map.h"

#include <QLineEdit>
#include <QPlainTextEdit>
#include <QTreeView>

namespace tl::test {

class DumpsTest : public QObject {
    Q_OBJECT

    TempFolder m_folder;

    std::string recorded(const std::string& file, const Names& names) const
    {
        std::vector<Tensor> tensors;
        for (const std::string& name : names)
            tensors.push_back(makeTensor(name, {2}, {1, 2}));
        return m_folder.save(file, tensors, true);
    }

private slots:
    void theTreeFollowsTheRecordedOrder()
    {
        Driver user({recorded("dump", {"wte", "h.q", "h.k", "h", "head"})});
        QCOMPARE(user.rows("Tensors"), (Names{"wte", "h", "q", "k", "head"}));
        user.find<QTreeView>("Tensors").sortByColumn(tensorColumns::Name, Qt::AscendingOrder);
        QCOMPARE(user.rows("Tensors"), (Names{"h", "k", "q", "head", "wte"}));
        user.find<QTreeView>("Tensors").sortByColumn(-1, Qt::AscendingOrder);
        user.click("Flat list");
        user.trigger("Reload");
        QCOMPARE(user.rows("Tensors"), (Names{"wte", "h.q", "h.k", "h", "head"}));
    }

    void aTensorThatIsAlsoAGroupShowsItsOwnFigures()
    {
        Driver user(
            {m_folder.save("nested", {makeTensor("h.inner", {2}, {900, NAN}), makeTensor("h", {1}, {-3})}, true)});
        QCOMPARE(user.rows("Tensors", tensorColumns::MaxAbs), (Names{"3", "900"}));
        QCOMPARE(user.rows("Tensors", tensorColumns::Parameters), (Names{"1", "2"}));
        QCOMPARE(user.rows("Tensors", tensorColumns::Flags), (Names{"1 NaN", "1 NaN"}));
    }

    void problemsStartAtTheFirstNanInAnyFormat()
    {
        const std::string dump =
            m_folder.save("nans", {makeTensor("z", {2}, {NAN, NAN}), makeTensor("a", {2}, {1, NAN})}, true);
        const std::string saved = m_folder.path("nans.pt");
        QCOMPARE(runCli({"export", dump, "-o", saved, "--strip-metadata"}).exitCode, 0);
        for (const std::string& path : {dump, saved}) {
            Driver user({path});
            user.showTab("Problems");
            QCOMPARE(user.rows("Problems"), (Names{"z", "a"}));
        }
    }

    void repeatedCallsAreSteps()
    {
        const std::string generated =
            recorded("steps", {"in", "act", "act#2", "out", "in#2", "act#3", "act#4", "out#2"});
        QCOMPARE(Driver({generated, generated}).find<ErrorPlot>("Error in execution order").stepLabels(),
                 (QStringList{"Step 1", "Step 2"}));
        const std::string once = recorded("once", {"in", "a", "act", "b", "act#2", "c", "out"});
        QCOMPARE(Driver({once, once}).find<ErrorPlot>("Error in execution order").stepLabels(), QStringList());
    }

    void unpairedTensorsStandAtTheirPlace()
    {
        Driver user({recorded("a", {"first", "x", "mine", "y", "z"}), recorded("b", {"x", "y", "yours", "z"})});
        QCOMPARE(user.rows("Pairs", 1), (Names{"first", "x", "mine", "y", "yours", "z"}));
        QCOMPARE(user.rows("Pairs", 0), (Names{"", "1", "", "2", "", "3"}));
    }

    void aPairThatWasNotMeasuredHasNoPoint()
    {
        Driver user({recorded("a", {"x", "y", "z"}),
                     m_folder.save("b", {makeTensor("x", {2}, {1, 2}), makeTensor("y", {3}, {1, 2, 3}),
                                         makeTensor("z", {2}, {1, NAN})})});
        const auto& plot = user.find<ErrorPlot>("Error in execution order");
        QVERIFY(plot.hasPoint(0) && !plot.hasPoint(1) && plot.hasPoint(2));
    }

    void theVerdictHasAHeadlineACauseAndFigures()
    {
        Driver user({sample("reference"), sample("port")});
        const QStringList lines = user.find<Notice>("Verdict").text().split('\n');
        QCOMPARE(lines.value(0), "First divergence at layers.2.attention.context");
        VERIFY_CONTAINS(lines.value(1), "without transposing");
        VERIFY_CONTAINS(lines.value(2), "1e-5");
    }

    void theRulesDialogShowsThePairingAsItChanges()
    {
        Driver user({recorded("a", {"same", "h.0", "h.1"}), recorded("b", {"same", "blk.0", "blk.1"})});
        user.click("Rules");
        QCOMPARE(user.rows("Only in B"), (Names{"blk.0", "blk.1"}));
        user.find<QPlainTextEdit>("Rename rules").setPlainText("^blk=h");
        waitUntilIdle();
        QCOMPARE(user.rows("Pairs by these rules", 1), (Names{"blk.0", "blk.1", "same"}));
        QCOMPARE(user.rows("Only in B"), Names{});
        user.find<QLineEdit>("Group of B").setText("absent");
        waitUntilIdle();
        VERIFY_CONTAINS(user.labels(), "no group named 'absent'");
    }

    void theOverviewKeepsBookkeepingOffItsScale()
    {
        std::vector<Tensor> tensors{makeTensor("rng_state.numpy.1", {2}, {0, 4e9}, DType::U32)};
        for (const std::string state : {"state.0.", "state.1."}) {
            tensors.push_back(makeTensor(state + "exp_avg", {2}, {-1, 2}));
            tensors.push_back(makeTensor(state + "step", {}, {5000}));
            tensors.push_back(makeTensor(state + "attn_mask", {2}, {0, -1e30}));
        }
        Driver user({m_folder.save("trainer", tensors)});
        user.showTab("Overview");
        auto& map = user.find<GridMap>("Layer map");
        QCOMPARE(map.scale().high, 1.5);
        user.choose("Statistic", "Max abs");
        QCOMPARE(map.scale().high, 2);
    }
};

TL_SUITE(DumpsTest)

} // namespace tl::test

#include "dumps_test.moc"
