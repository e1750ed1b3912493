#include "tests/compare/compared.h"
#include "tests/compare/sample_tensors.h"
#include "tests/support/files.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"

namespace tl::test {

class VerdictTextTest : public QObject, SampleTensors {
    Q_OBJECT

    static Tensor noisy(const std::string& name, double error)
    {
        Values values = noise(side * side, 1);
        const Values extra = noise(values.size(), 9);
        for (std::size_t i = 0; i < values.size(); ++i)
            values[i] += error * extra[i];
        return makeTensor(name, {side, side}, values);
    }

    /// Through a chain of pairs with these errors.
    static VerdictText textOfChain(const Values& errors, const CompareOptions& options = {})
    {
        std::vector<Tensor> a;
        std::vector<Tensor> b;
        for (const double error : errors) {
            a.push_back(noisy("t" + std::to_string(a.size()), 0));
            b.push_back(noisy(a.back().name, error));
        }
        return verdictText(compared(a, b, options));
    }

    static std::string causeOf(const Values& a, const Values& b)
    {
        return verdictText(compared({makeTensor("x", {a.size()}, a)}, {makeTensor("x", {b.size()}, b)})).cause;
    }

private slots:
    void identicalAndClose()
    {
        const VerdictText same = textOfChain({0, 0});
        QCOMPARE(same.headline, "Identical");
        QCOMPARE(same.cause, "Every value is equal in 2 pairs.");
        VERIFY_CONTAINS(same.figures, "Rule: activations, f32, ");
        const VerdictText near = textOfChain({0, 2e-6});
        QCOMPARE(near.headline, "Close");
        QCOMPARE(near.cause, "The differences in 2 pairs are no larger than f32 rounding explains.");
        VERIFY_CONTAINS(near.figures, "Largest relative error ");
        VERIFY_CONTAINS(near.figures, "None unpaired. Errors under 3e-5, or 4e-5 in attention, can pass unseen.");
        VERIFY_CONTAINS(textOfChain({2e-6}, {.atol = 1e-3, .rtol = 1e-5}).figures, "(atol 0.001, rtol 1e-5)");
    }

    void anAllClearSaysWhatItLeavesOutAboveTheFigures()
    {
        const Tensor x = random("x", 1);
        const VerdictText unpaired = verdictText(compared({x, random("y", 2)}, {x}));
        QCOMPARE(unpaired.headline, "Identical, but 1 tensor has no partner");
        QCOMPARE(unpaired.cause, "Every value is equal in 1 pair, not counting 1 tensor only in A.");

        const VerdictText ignoring = textOfChain({2e-6, 1}, {.selection = {.exclude = {"t1"}}});
        QCOMPARE(ignoring.headline, "Close where compared");
        VERIFY_CONTAINS(ignoring.cause, "not counting 1 ignored name.");

        Values keeps(side, 1);
        std::fill_n(keeps.begin(), side / 4, 0);
        const Tensor mask = makeTensor("mask", {side}, keeps);
        const VerdictText masked = verdictText(compared({mask, x}, {mask, x}, {.mask = "mask"}));
        QCOMPARE(masked.headline, "Identical where compared");
        VERIFY_CONTAINS(masked.cause, "not counting the 25% of places that the mask hides.");

        const VerdictText tiny = verdictText(compared({x, random("y", 2, 1e-12)}, {x, random("y", 3, 1e-12)}));
        QCOMPARE(tiny.headline, "Close where compared");
        VERIFY_CONTAINS(tiny.cause, "not counting 1 near-zero pair.");
    }

    void drift()
    {
        const VerdictText text = textOfChain({2e-6, 6e-6, 1.5e-5, 4e-5});
        QCOMPARE(text.headline, "Drift");
        VERIFY_CONTAINS(text.cause, "grows past what f32 rounding explains, but never jumps");
        VERIFY_CONTAINS(text.figures, "Largest relative error ");
    }

    void aDivergenceWithoutACause()
    {
        const VerdictText text = textOfChain({0, 1e-3});
        VERIFY_CONTAINS(text.headline, "First divergence at t1");
        QCOMPARE(text.cause, "The error jumps above what f32 rounding explains, and no simple cause was found.");
        VERIFY_CONTAINS(text.figures, "; noise is under 1e-5. 1 pair agrees, up to t0.");
        VERIFY_CONTAINS(textOfChain({0, 3.4e-5}).cause, "barely above f32 noise");
        VERIFY_CONTAINS(textOfChain({1e-3}, {.limits = {{"t0", 2e-5}}}).figures, "the limit is 2e-5.");
        QCOMPARE(textOfChain({1e-3}, {.rule = Rule::Exact}).cause, "The values are not exactly equal.");
        QCOMPARE(causeOf({1, 2}, {1, 2, 3}), "The shapes differ: [2] in A, [3] in B.");
        QCOMPARE(causeOf({1, 2}, {1, NAN}), "One side has a NaN or Inf that the other lacks, in 1 place.");
    }

    void aCauseReadsAsItWouldBeSaid()
    {
        QCOMPARE(causeOf({1, 7, 2, 5}, {0.5, 6.5, 1.5, 4.5}), "Likely cause: B is A minus 0.5.");
        QCOMPARE(causeOf({1.1, 7.1, 2.1, 5.1}, {1.10022, 7.10142, 2.10042, 5.10102}),
                 "Likely cause: B is A times 1.0002.");
        QCOMPARE(causeOf({1, 7, 2, 5}, {1, 7, 9, 5}), "The difference is confined to index 2 of axis 0.");
    }

    void weights()
    {
        const std::vector<Tensor> a{random("a.weight", 1), random("b.weight", 2)};
        const VerdictText changed = verdictText(compared(a, {a[0], random("b.weight", 2, 1.5)}));
        QCOMPARE(changed.headline, "Different: 1 of 2 tensors changed");
        QCOMPARE(changed.cause, "The largest change is in b.weight.");
        VERIFY_CONTAINS(changed.figures, "1 changed and 1 identical; the largest relative change is 0.5.");
        QVERIFY(
            verdictText(compared({a[1]}, {random("b.weight", 2, 1.5)})).figures.starts_with("The largest relative"));
        const VerdictText cast = verdictText(compared(a, {a[0], random("b.weight", 2, 1, DType::BF16)}));
        QCOMPARE(cast.headline, "Close");
        QCOMPARE(cast.cause, "No tensor changed beyond a cast to another dtype.");
    }

    void nothingToCompare()
    {
        const VerdictText text = verdictText(compared({random("p", 1), random("q", 2)}, {random("r", 3)}));
        QCOMPARE(text.headline, "Nothing to compare");
        VERIFY_CONTAINS(text.cause, "no tensor name in common");
        VERIFY_CONTAINS(text.figures, "Left out: 2 tensors only in A and 1 tensor only in B.");
    }

    void everyOutputHasTheSameThreeParts()
    {
        const std::string headline = "First divergence at layers.2.attention.context";
        const std::string cause =
            "Likely cause: B merged its 4 heads of size 8 without transposing heads and tokens (axis 0).";
        const TempFolder folder;
        const std::string report = folder.path("report.html");
        const std::string start = "Relative error 1.2; ";
        VERIFY_CONTAINS(runCli({"diff", sample("reference"), sample("port"), "--report", report}).out,
                        headline + "\n" + cause + "\n" + start);
        VERIFY_CONTAINS(contentOf(report), "<h1>" + headline + "</h1>\n<p>" + cause + "</p>\n<p class=quiet>" + start);
        const Outcome outcome = runCli({"diff", sample("reference"), sample("port"), "--json"});
        VERIFY_CONTAINS(outcome.json()["summary"].get<std::string>(), headline + ". " + cause + " " + start);
    }
};

TL_SUITE(VerdictTextTest)

} // namespace tl::test

#include "verdict_text_test.moc"
