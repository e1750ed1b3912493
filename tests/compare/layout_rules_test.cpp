#include "io/documents/rule_file.h"
#include "model/compare/layout_rules.h"
#include "tests/compare/compared.h"
#include "tests/compare/port_dumps.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"

namespace tl::test {

class LayoutRulesTest : public QObject, PortDumps {
    Q_OBJECT

    static CompareOptions withRules(const Names& rules)
    {
        CompareOptions options;
        std::ranges::transform(rules, std::back_inserter(options.layouts), LayoutRule::parse);
        return options;
    }

    static Names partnersBy(const std::string& rule, const Names& a, const Names& b)
    {
        const auto side = [](const Names& names) {
            std::vector<Tensor> tensors{seeded("same", {2}, 0)};
            for (const std::string& name : names)
                tensors.push_back(seeded(name, {2}, 0));
            return makeCheckpoint(tensors);
        };
        Names found;
        for (const TensorPair& pair : pairTensors(side(a), side(b), withRules({rule})).pairs)
            found.push_back(pair.nameA() + " " + pair.nameB());
        found.erase(found.begin());
        return found;
    }

    /// Each block has a square matrix and one that is not.
    static std::vector<Tensor> blocks(const std::string& stepsOfWide, const Names& stepsOfSquare)
    {
        std::vector<Tensor> tensors{seeded("embed.weight", {10, 8}, 9)};
        for (unsigned i = 0; i < stepsOfSquare.size(); ++i) {
            tensors.push_back(through(numbered("h.%1.up.weight", i), seeded("", {12, 8}, i), stepsOfWide));
            tensors.push_back(through(numbered("h.%1.o.weight", i), seeded("", {8, 8}, 20 + i), stepsOfSquare[i]));
        }
        return tensors;
    }

    const Tensor m_logits = seeded("x", {2, 5, 12}, 1);

private slots:
    void otherShapesOfTheSameValuesAgree()
    {
        for (const char* steps : {"reshape(10, 12)", "reshape(-1)", "reshape(3, 40)", "reshape(10, 12) transpose",
                                  "reshape(2, 5, 3, 4) permute(0, 2, 1, 3)", "permute(2, 0, 1)"}) {
            const Tensor other = through("x", m_logits, steps);
            for (const Comparison& comparison : {compared({m_logits}, {other}), compared({other}, {m_logits})}) {
                QVERIFY2(comparison.verdict == Verdict::Identical, steps);
                VERIFY_CONTAINS(verdictText(comparison).cause, "1 pair needed a layout");
            }
            QCOMPARE(compared({m_logits}, {other}, {.sameShapes = true}).verdict, Verdict::Different);
        }
    }

    void emptyTensorsAgreeOnlyInShapesThatDo()
    {
        const auto verdictAgainst = [](const Shape& shape) {
            return compared({seeded("x", {0, 3}, 1)}, {seeded("x", shape, 1)}).verdict;
        };
        QCOMPARE(verdictAgainst({1, 0, 3}), Verdict::Identical);
        QCOMPARE(verdictAgainst({3, 1, 0}), Verdict::Identical);
        QCOMPARE(verdictAgainst({0, 4}), Verdict::Different);
    }

    void aReshapeInPlaceOfATranspositionStaysADifference()
    {
        const Tensor matrix = seeded("x", {4, 6}, 1);
        QCOMPARE(compared({matrix}, {through("x", matrix, "reshape(6, 4)")}).verdict, Verdict::Different);
        const Tensor timeFirst = through("x", m_logits, "transpose(0, 1) reshape(10, 12)");
        QCOMPARE(compared({m_logits}, {timeFirst}).verdict, Verdict::Different);
    }

    void oneLayerDoesNotGetALayoutOfItsOwn()
    {
        std::vector<Tensor> a;
        std::vector<Tensor> b;
        for (unsigned i = 0; i < 3; ++i) {
            a.push_back(seeded(numbered("h.%1.heads", i), {5, 12}, i));
            b.push_back(
                through(a.back().name, a.back(), i == 1 ? "reshape(3, 5, 4)" : "reshape(5, 3, 4) transpose(0, 1)"));
        }
        QCOMPARE(compared(a, b).firstDivergence, 1U);
    }

    void aCommonPartIsMeasuredAndStillADifference()
    {
        const Tensor padded = fused("x", {m_logits, seeded("", {2, 5, 4}, 2)}, 2);
        const std::vector<Tensor> others{
            padded, through("x", padded, "reshape(10, 16)"), through("x", m_logits, "slice(1, -1:)"),
            through("x", m_logits, "slice(1, -1:) reshape(2, 12)"), through("x", padded, "slice(1, -1:)")};
        for (const Tensor& other : others) {
            for (const auto& [a, b] : {std::pair(m_logits, other), {other, m_logits}}) {
                const Comparison strict = compared({a}, {b});
                QVERIFY(strict.pairs[0].metrics.value().identical());
                QCOMPARE(strict.verdict, Verdict::Different);
                VERIFY_CONTAINS(verdictText(strict).cause, "in common agrees");
                const Comparison lenient = compared({a}, {b}, {.allowsMissing = true});
                QCOMPARE(verdictText(lenient).headline, "Identical where compared");
                VERIFY_CONTAINS(lenient.pairs[0].notesText(), "tensor is compared");
            }
        }
        const Comparison unrelated = compared({m_logits}, {seeded("x", {2, 5, 16}, 7)}, {.allowsMissing = true});
        QCOMPARE(unrelated.verdict, Verdict::Different);
        VERIFY_CONTAINS(verdictText(unrelated).cause, "shapes differ");
    }

    void aCommonPartDoesNotHideALaterBug()
    {
        const Comparison comparison =
            compared({m_logits, seeded("y", {40}, 2)}, {through("x", m_logits, "slice(1, -1:)"), seeded("y", {40}, 3)});
        QCOMPARE(comparison.firstDivergence, 1U);
    }

    void squareMatricesAreExpectedAsTheOthersAre()
    {
        const std::vector<Tensor> a = blocks("", {"", ""});
        QCOMPARE(compared(a, blocks("t", {"t", "t"})).verdict, Verdict::Identical);
        QCOMPARE(compared(a, blocks("", {"", "t"})).countOf(PairStatus::Changed), 1U);
        const Comparison forgotten = compared(a, blocks("t", {"t", ""}));
        QCOMPARE(forgotten.countOf(PairStatus::Changed), 1U);
        VERIFY_CONTAINS(verdictText(forgotten).cause, "h.1.o.weight, B holds this square matrix as A does");
        QCOMPARE(compared(a, blocks("t", {"", ""}), {.selection = {.include = {"*.o.*"}}}).verdict, Verdict::Different);

        std::vector<Tensor> mixed = blocks("t", {"", ""});
        mixed[1] = a[1];
        VERIFY_CONTAINS(compared(a, mixed).warnings.at(0), "but not h.0.up.weight");
    }

    void aSquareMatrixThatIsSplitIntoHeadsIsExpectedTransposedToo()
    {
        const std::vector<Tensor> a = blocks("", {"", ""});
        const std::vector<Tensor> b = blocks("t", {"t reshape(8, 2, 4)", "reshape(2, 4, 8)"});
        for (const Comparison& comparison : {compared(a, b), compared(b, a)}) {
            QCOMPARE(comparison.countOf(PairStatus::Changed), 1U);
            VERIFY_CONTAINS(verdictText(comparison).cause, "h.1.o.weight, B holds this square matrix as A does");
        }
    }

    void kernelsTakeTheOrderOfAxesThatFitsThemAll()
    {
        const std::vector<Tensor> a{seeded("stem.weight", {4, 2, 3, 3}, 1), seeded("square.weight", {4, 4, 3, 3}, 2),
                                    seeded("point.weight", {4, 4, 1, 1}, 3)};
        const auto changedWith = [&](const std::string& steps) {
            return compared(a, {through("stem.weight", a[0], "permute(2, 3, 1, 0)"),
                                through("square.weight", a[1], steps), through("point.weight", a[2], steps)})
                .countOf(PairStatus::Changed);
        };
        QCOMPARE(changedWith("permute(2, 3, 1, 0)"), 0U);
        QCOMPARE(changedWith("permute(2, 3, 0, 1)"), 2U);
    }

    void aGrowingCacheIsPermutedEvenWhenItIsSquare()
    {
        std::vector<Tensor> a;
        std::vector<Tensor> b;
        for (unsigned tokens = 2; tokens < 6; ++tokens) {
            a.push_back(seeded(numbered("keys#%1", tokens), {4, tokens, 8}, tokens));
            b.push_back(through(a.back().name, a.back(), "transpose(0, 1)"));
        }
        QCOMPARE(compared(a, b).verdict, Verdict::Identical);
    }

    void keepingTheFirstTokenGetsAWarning()
    {
        VERIFY_CONTAINS(compared({m_logits}, {through("x", m_logits, "slice(1, 0:1)")}).warnings.at(0), "first token");
        QCOMPARE(compared({m_logits}, {through("x", m_logits, "slice(1, -1:)")}).warnings, Names());
    }

    void patternsFollowLayersAndCalls()
    {
        QCOMPARE(partnersBy("h.{n}.q = blk{n+1}_q", {"h.0.q", "h.1.q", "h.1.q#2"}, {"blk1_q", "blk2_q", "blk2_q#2"}),
                 (Names{"h.0.q blk1_q", "h.1.q blk2_q", "h.1.q#2 blk2_q#2"}));
        QCOMPARE(partnersBy("q#{s} = step{s-1:02}/q", {"q", "q#2"}, {"step00/q", "step01/q"}),
                 (Names{"q step00/q", "q#2 step01/q"}));
        QCOMPARE(partnersBy("q#1 = r", {"q", "q#2"}, {"r", "r#2"}), Names{"q r"});
        QCOMPARE(partnersBy("h.{*} = {*}_h", {"h.0", "h.1"}, {"07_h", "12_h"}), (Names{"h.0 07_h", "h.1 12_h"}));
    }

    void anyNameSurvivesTheTextOfARule()
    {
        for (const char* name : {"a=b|c", " {x} ", "fc01#1.#", "q#2.0", "line\nbreak", "12345678901234567890", ""}) {
            const NamePattern pattern = NamePattern::exactly(NumberedName::of(name));
            const LayoutRule rule{{pattern, pattern}};
            QVERIFY2(LayoutRule::parse(rule.text()) == rule, name);
            QCOMPARE(rule.names.partnerOf(NumberedName::of(name)), name);
        }
    }

    void rulesSplitEitherSideAndSayWhatIsLeftOver()
    {
        const std::vector<Tensor> parts{seeded("q", {4, 8}, 1), seeded("k", {4, 4}, 2)};
        const std::vector<Tensor> whole{fused("qk", parts, 1)};
        CompareOptions options = withRules({"q = qk | slice(1, 0:8)", "k = qk | slice(1, 8:)"});
        QCOMPARE(verdictText(compared(parts, whole, options)).headline, "Identical");
        options.swapSides();
        const Comparison swapped = compared(whole, parts, options);
        QCOMPARE(swapped.verdict, Verdict::Identical);
        QCOMPARE(swapped.pairs.at(1).name(), "qk[:, 8:12]");

        options.layouts.pop_back();
        QCOMPARE(compared(whole, {parts[0]}, options).verdict, Verdict::Different);
    }

    void aRuleThatDoesNotFitIsAnErrorAndAnIdleOneAWarning()
    {
        const auto pairBy = [](const std::string& rule) {
            return pairTensors(makeCheckpoint({seeded("q", {4, 8}, 1)}), makeCheckpoint({seeded("qk", {4, 12}, 1)}),
                               withRules({rule}));
        };
        for (const std::string steps : {"slice(1, 0:6)", "slice(1, 8:16)"}) {
            const std::string error = errorOf([&] { pairBy("q = qk | " + steps); });
            for (const std::string& part : Names{"'q = qk | " + steps + "'", "tensor 'qk'", "[4, 12]", "[4, 8]"})
                VERIFY_CONTAINS(error, part);
        }
        VERIFY_CONTAINS(pairBy("q = kq").warnings.at(0), "'q = kq' matches nothing");
        VERIFY_CONTAINS(errorOf([&] { pairBy("h.{n} = q"); }), "same placeholders");
        VERIFY_CONTAINS(errorOf([&] { pairBy("q qk"); }), "NAME IN A = NAME IN B");
    }

    void acceptingAConventionLeadsToTheNextDivergence()
    {
        for (const char* convention : {"interleave(-1, 8)", "scale(0.17677669)", "reverse(0)"}) {
            std::vector<Tensor> a;
            std::vector<Tensor> b;
            for (unsigned i = 0; i < 3; ++i) {
                a.push_back(seeded(numbered("h.%1.fc1", i), {6, 16}, i));
                b.push_back(through(a.back().name, a.back(), convention));
                a.push_back(seeded(numbered("h.%1.fc2", i), {6, 16}, 10 + i));
                b.push_back(i == 2 ? disturbed(a.back(), 0.3) : a.back());
            }
            const Comparison before = compared(a, b);
            const TensorPair& first = before.pairs[0];
            CompareOptions options{.accepted = {Acceptance::parse(acceptanceOf(first, *first.cause).text())}};
            const Comparison after = compared(a, b, options);
            QCOMPARE(after.firstDivergence, 5U);
            VERIFY_CONTAINS(verdictText(after).figures, "convention was undone in 3 pairs");
            options.swapSides();
            QCOMPARE(compared(b, a, options).firstDivergence, 5U);
        }
    }

    void aScaledWeightIsAcceptedOnlyUpToItsRounding()
    {
        const Tensor weight = seeded("q.weight", {32, 32}, 1, DType::BF16);
        const CompareOptions options{.accepted = {Acceptance::parse("q.weight = scale(1/0.3)")}};
        Values values = valuesOf(through("", weight, "scale(0.3)"));
        QCOMPARE(compared({weight}, {makeTensor("q.weight", {32, 32}, values, DType::BF16)}, options).verdict,
                 Verdict::Close);
        values[7] += 0.05;
        QCOMPARE(compared({weight}, {makeTensor("q.weight", {32, 32}, values, DType::BF16)}, options).verdict,
                 Verdict::Different);
    }

    void aVersionTwoRuleFileStillOpens()
    {
        const std::string path = TL_SOURCE_DIR "/tests/compare/rules-v2.json";
        const CompareOptions options = io::readRuleFile(path);
        QVERIFY(options.layouts.at(0).layout.b == (Steps{SliceStep{-1, 32, 48}}));
        QCOMPARE(options.layouts.at(0).stored.dtype, DType::BF16);
        QVERIFY(options.layouts.at(2).certainty == Certainty::ByShape && options.allowsMissing);
        QCOMPARE(io::ruleFileText(options), contentOf(path));
    }
};

TL_SUITE(LayoutRulesTest)

} // namespace tl::test

#include "layout_rules_test.moc"
