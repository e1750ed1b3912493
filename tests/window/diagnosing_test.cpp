#include "tests/compare/layer_dumps.h"
#include "tests/support/driver.h"
#include "tests/support/files.h"
#include "tests/support/layout_faults.h"
#include "tests/support/suite.h"
#include "views/compare/curves_view.h"
#include <QClipboard>
#include <QGuiApplication>
#include <QLabel>

namespace tl::test {

class DiagnosingTest : public QObject, LayerDumps {
    Q_OBJECT

    TempFolder m_folder;

private slots:
    void stepsThroughTheBugsOfAFollowingPort()
    {
        std::vector<Tensor> a;
        std::vector<Tensor> b;
        for (unsigned i = 0; i < 3; ++i) {
            const Tensor x = a.emplace_back(seeded(numbered("h.%1.up", i), {rows, width}, i));
            a.push_back(mapped(numbered("h.%1.act", i), x, erfGelu));
            b.push_back(followed(disturbed(x, i == 1 ? 0.3 : 0)));
            b.push_back(followed(mapped(a.back().name, x, tanhGelu)));
        }
        Driver user({m_folder.save("a.safetensors", a, true), m_folder.save("b.safetensors", b, true)});
        QCOMPARE(user.rows("Divergences"), (Names{"h.1.up", "h.0.act and 2 more"}));
        VERIFY_CONTAINS(user.labels(), "4 divergences, the gravest first. Each is its layer's own.");
        QCOMPARE(user.selection(), "h.0.act");
        QCOMPARE(user.find<CurvePlot>("Output against input").legendNames(),
                 (QStringList{"A's values", "B's values", "erf GELU", "tanh GELU"}));
        QCOMPARE(clippedTexts(user.window) + unnamedControls(user.window), QStringList());

        user.click("Next");
        QCOMPARE(user.selection(), "h.1.up");
        QVERIFY(user.find("Go to index").isVisible());
        user.trigger("Previous divergence");
        QCOMPARE(user.selection(), "h.0.act");
    }

    void aNearTieOffersTheLineThatFollows()
    {
        Driver user({m_folder.save("c.safetensors", router(-1e-6, 2), true),
                     m_folder.save("d.safetensors", router(1e-6, 3), true)});
        QCOMPARE(user.selection(), "gate.1");
        VERIFY_CONTAINS(user.find<QLabel>("Cause").text(), "A near tie, and no bug");
        QCOMPARE(clippedTexts(user.window) + unnamedControls(user.window), QStringList());
        user.click("Copy");
        VERIFY_CONTAINS(QGuiApplication::clipboard()->text(), "follow=\"" + m_folder.path("c.safetensors"));
    }
};

TL_SUITE(DiagnosingTest)

} // namespace tl::test

#include "diagnosing_test.moc"
