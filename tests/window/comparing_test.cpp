#include "app/gui/shell/screenshot.h"
#include "tests/support/driver.h"
#include "tests/support/files.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"
#include "views/compare/error_plot.h"
#include "views/picture/picture_canvas.h"
#include "views/plots/grid_map.h"
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QTreeView>
#include <filesystem>

namespace tl::test {

class ComparingTest : public QObject {
    Q_OBJECT

    TempFolder m_folder;
    const Values m_values = noise(400, 1);

    Tensor times(const std::string& name, double factor, DType dtype = DType::F32) const
    {
        Values values = m_values;
        for (double& value : values)
            value *= factor;
        return makeTensor(name, {20, 20}, values, dtype);
    }

    std::string dump(const std::string& file, const std::string& prefix, double factor) const
    {
        return m_folder.save(file, {times(prefix + "0.in", 1), times(prefix + "0.out", factor), times("head", factor)},
                             true);
    }

private slots:
    void selectsTheDivergenceAndUndoesItsCause()
    {
        Driver user({dump("a", "h.", 1), dump("b", "h.", 2)});
        QCOMPARE(user.selection(), "h.0.out");
        VERIFY_CONTAINS(user.find<QLabel>("Cause").text(), "B is A times 2");
        user.type("Go to index", "3, 4");
        QVERIFY(!user.find<QLabel>("Read-out").text().endsWith("= 0"));
        user.click("Undo it in the views");
        QVERIFY(user.find<QLabel>("Read-out").text().endsWith("= 0"));

        auto& plot = user.find<ErrorPlot>("Error in execution order");
        QTest::mouseClick(plot.findChild<QWidget*>(), Qt::LeftButton, {}, plot.pointOf(2).toPoint());
        waitUntilIdle();
        QCOMPARE(user.selection(), "head");
        user.click("Swap");
        VERIFY_CONTAINS(user.find<QLabel>("Cause").text(), "B is A times 0.5");
    }

    void panelsShareARangeAndAKeySwapsThem()
    {
        Driver user({dump("a", "h.", 1), dump("b", "h.", -1)});
        auto& canvas = user.find<PictureCanvas>("Heatmap");
        const auto colorIn = [&](int panel, std::uint64_t column) {
            return canvas.grab().toImage().pixel(canvas.rectOf({0, 0, 5, column}, panel).center().toPoint());
        };
        const QRgb a = colorIn(0, 17);
        const QRgb b = colorIn(1, 17);
        QVERIFY(a != b);
        QTest::keyPress(&canvas, Qt::Key_X);
        QCOMPARE(colorIn(0, 17), b);
        QTest::keyRelease(&canvas, Qt::Key_X);
        QCOMPARE(colorIn(0, 17), a);
        const QRgb leftOfA = colorIn(0, 2);
        user.trigger("Side by side, wipe or difference");
        QCOMPARE(std::pair(colorIn(0, 2), colorIn(0, 17)), std::pair(leftOfA, b));
    }

    void theWorstElementIsAClickAway()
    {
        Values changed = m_values;
        changed[7 * 20 + 11] += 3;
        Driver user({m_folder.save("a", {times("x", 1)}), m_folder.save("b", {makeTensor("x", {20, 20}, changed)})});
        user.showTab("Errors");
        QCOMPARE(user.rows("Worst elements"), Names{"[7, 11]"});
        QVERIFY(user.find("Error along axis 1").height() > 50);
        auto& list = user.find<QTreeView>("Worst elements");
        QTest::mouseClick(list.viewport(), Qt::LeftButton, {}, {20, 8});
        waitUntilIdle();
        VERIFY_CONTAINS(user.find<QLabel>("Read-out").text(), "[7, 11]    A = ");
    }

    void rulesFromTheEditorWorkOnTheCommandLine()
    {
        const Names paths{dump("a", "h.", 1), dump("b", "blk.", 1)};
        Driver user(paths);
        user.click("Rules");
        VERIFY_CONTAINS(user.labels(), "1 pair; 2 only in A");
        user.find<QPlainTextEdit>("Rename rules").setPlainText("(=x");
        VERIFY_CONTAINS(user.labels(), "not valid");
        user.find<QPlainTextEdit>("Rename rules").setPlainText("blk.0.in=h.0.in");
        waitUntilIdle();
        VERIFY_CONTAINS(user.labels(), "changes 1 name");
        user.click("Suggest by value");
        QCOMPARE(user.find<QPlainTextEdit>("Layout rules").toPlainText(), "h.0.out = blk.0.out");
        user.click("Save");
        user.chooseFile(m_folder.path("rules.json"));
        user.click("Compare");
        VERIFY_CONTAINS(user.labels(), "Identical\nEvery value is equal in 3 pairs");
        QCOMPARE(runCli({"diff", paths[0], paths[1], "--rules", m_folder.path("rules.json")}).exitCode, 0);
    }

    void theEditorSetsTheGatesAndWarnsOfIdleRules()
    {
        Driver user({m_folder.save("a", {times("x", 1), times("y", 1)}),
                     m_folder.save("b", {makeTensor("x", {1, 20, 20}, m_values)})});
        user.click("Rules");
        user.find<QLineEdit>("Limits").setText("z=0.5");
        waitUntilIdle();
        VERIFY_CONTAINS(user.find<QLabel>("Pairing warnings").text(), "'z=0.5' matches no pair");
        user.find<QLineEdit>("Least share paired").setText("90");
        VERIFY_CONTAINS(user.labels(), "from 0 to 1");
        user.find<QLineEdit>("Least share paired").setText("0.9");
        waitUntilIdle();
        user.click("Compare");
        VERIFY_CONTAINS(user.labels(), "The pairs cover 1 of A's 2 tensors");
        user.click("Rules");
        user.click("Shapes must be the same, with no axis permuted or dropped");
        user.click("Compare");
        VERIFY_CONTAINS(user.labels(), "shapes differ: [20, 20] in A, [1, 20, 20] in B");
    }

    void comparesTwoGroupsOfOneFileAsAMap()
    {
        const std::string path = m_folder.save(
            "ema", {times("net.0.weight", 1), times("net.1.weight", 1), times("net.2.weight", 1),
                    times("ema.0.weight", 1), times("ema.1.weight", 1, DType::BF16), times("ema.2.weight", 1.5)});
        Driver user({path});
        user.trigger("Compare");
        user.find<QLineEdit>("Group of A").setText("net");
        user.find<QLineEdit>("Group of B").setText("ema");
        user.type("Typed path of B", QString::fromStdString(path));
        QCOMPARE(user.rows("Pairs", 2), (Names{"identical", "cast", "changed"}));
        auto& map = user.find<GridMap>("Layer map");
        const auto colorOf = [&](std::size_t layer) {
            return map.grab().toImage().pixel(map.rectOf({0, layer}).center().toPoint());
        };
        QVERIFY(colorOf(0) != colorOf(1) && colorOf(1) != colorOf(2));
    }

    void rerunningThePortRefreshesTheVerdict()
    {
        Driver user({dump("a", "h.", 1), dump("port", "h.", 2)});
        user.click("Report");
        user.chooseFile(m_folder.path("report.html"));
        VERIFY_CONTAINS(contentOf(m_folder.path("report.html")), "First divergence at h.0.out");
        VERIFY_CONTAINS(contentOf(m_folder.path("report.html")), "The finite values of h.0.out");
        dump("port", "h.", 1);
        QTRY_VERIFY_WITH_TIMEOUT(user.labels().contains("Identical\n"), 20'000);
    }
};

TL_SUITE(ComparingTest)

} // namespace tl::test

#include "comparing_test.moc"
