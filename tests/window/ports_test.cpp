#include "tests/compare/port_dumps.h"
#include "tests/support/driver.h"
#include "tests/support/files.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>

namespace tl::test {

class PortsTest : public QObject, PortDumps {
    Q_OBJECT

    TempFolder m_folder;
    std::string m_separate;
    /// Its q is halved in every layer, and its last output is wrong.
    std::string m_fused;

private slots:
    void initTestCase()
    {
        std::vector<Tensor> a;
        std::vector<Tensor> b;
        for (unsigned i = 0; i < 2; ++i) {
            const Tensor q = a.emplace_back(seeded(numbered("h.%1.q", i), {6, 16}, i));
            const Tensor k = a.emplace_back(seeded(numbered("h.%1.k", i), {6, 8}, 10 + i));
            const Tensor out = a.emplace_back(seeded(numbered("h.%1.out", i), {6, 20}, 20 + i));
            b.push_back(fused(numbered("blk.%1.kq", i), {k, through("", q, "scale(0.5)")}, 1));
            b.push_back(through(numbered("blk.%1.y", i), disturbed(out, i * 0.2)));
        }
        m_separate = m_folder.save("a.safetensors", a, true);
        m_fused = m_folder.save("b.safetensors", b, true);
    }

    void twoClicksLeadFromNoPairsToTheBug()
    {
        Driver user({m_separate, m_fused});
        user.click("Match by values");
        QCOMPARE(user.selection(), "h.0.q");
        VERIFY_CONTAINS(user.find<QLabel>("Cause").text(), "B is A times 0.5");
        user.click("Accept");
        QCOMPARE(user.selection(), "h.1.out");
        user.select("h.1.q");
        user.type("Go to index", "5, 15");
        QVERIFY(user.find<QLabel>("Read-out").text().endsWith("= 0"));

        user.trigger("Save the pairing as rules");
        user.chooseFile(m_folder.path("rules.json"));
        VERIFY_CONTAINS(runCli({"diff", m_separate, m_fused, "--rules", m_folder.path("rules.json")}).out,
                        "First divergence at h.1.out");
        user.trigger("Export A laid out like B");
        user.chooseFile(m_folder.path("converted.safetensors"));
        QCOMPARE(
            runCli({"diff", m_fused, m_folder.path("converted.safetensors"), "--exclude", "blk.1.y", "--rule", "exact"})
                .exitCode,
            0);

        user.click("Swap");
        QCOMPARE(user.selection(), "blk.1.y");
        user.select("blk.0.kq[:, 8:24]");
        user.type("Go to index", "5, 15");
        QVERIFY(user.find<QLabel>("Read-out").text().endsWith("= 0"));
    }

    void theEditorTakesLayoutsAndSaysWhenOneDoesNotFit()
    {
        Driver user({m_separate, m_fused});
        user.click("Rules");
        user.find<QPlainTextEdit>("Layout rules").setPlainText("h.{n}.k = blk.{n}.kq | slice(1, 0:9)");
        waitUntilIdle();
        VERIFY_CONTAINS(user.find<QLabel>("Pairing summary").text(), "does not fit");
        user.find<QPlainTextEdit>("Layout rules").setPlainText("h.{n}.k = blk.{n}.kq | slice(1, 0:8)");
        waitUntilIdle();
        QCOMPARE(user.rows("Pairs by these rules", 1).at(0), "blk.0.kq | slice(1, 0:8)");
        user.click("Pair whatever is left by its values");
        user.click("Suggest by value");
        VERIFY_CONTAINS(user.find<QPlainTextEdit>("Layout rules").toPlainText(), "h.{n}.out = blk.{n}.y");
        VERIFY_CONTAINS(user.find<QLabel>("Pairing summary").text(), "6 pairs; 0 only in A, 0 only in B");
        user.find<QPlainTextEdit>("Accepted conventions").setPlainText("h.{*}.q = scale(2)");
        waitUntilIdle();
        user.click("Compare");
        QCOMPARE(user.selection(), "h.1.out");
    }

    void theExportDialogConvertsByACheckpointOrByRules()
    {
        Driver user({m_separate});
        user.trigger("Export");
        user.find<QLineEdit>("Checkpoint to be like").setText(m_fused.c_str());
        waitUntilIdle();
        VERIFY_CONTAINS(user.labels(), "cannot supply blk.0.kq");
        const std::string rules =
            m_folder.write("hand.json", R"rules({"tensorloupe_rules": 2, "layouts": ["h.{n}.out = blk.{n}.y",
            "h.{n}.k = blk.{n}.kq | slice(1, 0:8)", "h.{n}.q = blk.{n}.kq | slice(1, 8:24)"]})rules");
        user.find<QLineEdit>("Rule file").setText(rules.c_str());
        waitUntilIdle();
        QCOMPARE(user.rows("Tensors to be written"), (Names{"blk.0.kq", "blk.0.y", "blk.1.kq", "blk.1.y"}));
        VERIFY_CONTAINS(user.find<QLineEdit>("Command line").text(), "--like " + m_fused + " --rules " + rules);
        user.find<QLineEdit>("Checkpoint to be like").clear();
        waitUntilIdle();
        QCOMPARE(user.rows("Tensors to be written", 2), (Names{"[6, 24]", "[6, 20]", "[6, 24]", "[6, 20]"}));
    }
};

TL_SUITE(PortsTest)

} // namespace tl::test

#include "ports_test.moc"
