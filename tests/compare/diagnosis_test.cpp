#include "io/documents/comparison_report.h"
#include "io/documents/next_step.h"
#include "io/open/open.h"
#include "model/compare/divergence_groups.h"
#include "model/tensor/rearrange.h"
#include "tests/compare/compared.h"
#include "tests/compare/layer_dumps.h"
#include "tests/support/files.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"
#include <nlohmann/json.hpp>

namespace tl::test {

class DiagnosisTest : public QObject, LayerDumps {
    Q_OBJECT

    using Positions = std::vector<std::size_t>;
    using Dump = std::vector<Tensor>;

    static std::pair<Dump, Dump> sides(const Values& errors, const char* pattern = "t%1", bool follows = false)
    {
        Dump a;
        Dump b;
        for (unsigned i = 0; i < errors.size(); ++i) {
            a.push_back(seeded(numbered(pattern, i), {rows, width}, i));
            b.push_back(disturbed(a.back(), errors[i], i));
            b.back().isFollowed = follows;
        }
        return {a, b};
    }

    static Comparison chain(const Values& errors, const char* pattern = "t%1", bool follows = false)
    {
        const auto [a, b] = sides(errors, pattern, follows);
        return compared(a, b);
    }

    static Tensor withRow(const Tensor& tensor, std::size_t row, double value)
    {
        Values values = valuesOf(tensor);
        std::fill_n(&values[row * width], width, value);
        return makeTensor(tensor.name, tensor.shape, values, tensor.dtype);
    }

    static std::string causeAt(const Comparison& comparison, std::size_t position)
    {
        const auto& cause = comparison.pairs.at(position).cause;
        return cause ? std::string(nameOf(cause->kind)) + ": " + cause->detail : "none";
    }

private slots:
    void rowMeasuresAreThoseOfTheirDefinition()
    {
        // Wider than a run, and with so many rows of zeros that the plain median is zero.
        const Shape shape{9, 3000};
        Values a = noise(elementsOf(shape), 1);
        std::fill_n(a.begin(), 5 * 3000, 0);
        Values b = a;
        for (std::size_t i = 0; i < b.size(); ++i)
            b[i] += 0.01 * (1 + std::floor(static_cast<double>(i) / 3000));
        const Tensor plainB = makeTensor("x", shape, b, DType::F64);
        const Tensor permutedB = laidOut(through("x", plainB, "permute(1, 0)"), parseSteps("permute(1, 0)"));
        CpuReducer cpu;
        for (const Tensor& ofB : {plainB, permutedB}) {
            const PairMetrics metrics = measurePair({makeTensor("x", shape, a), ofB, false, true}, cpu, {});
            QVERIFY(std::isinf(metrics.worstRow));
            VERIFY_NEAR(metrics.worstRowAmongNonzero, 0.09, 0.003);
            VERIFY_NEAR(metrics.medianRow, 0.05, 0.01);
            VERIFY_NEAR(metrics.sharedError, 45.0 * 45 / (9 * 285), 1e-9);
        }
    }

    void theWalkGoesOnAndRanksWhatItFinds()
    {
        auto [a, b] = sides({1e-7, 1e-4, 2e-4, 0.01, 0.02, 0, 0.5, 0, 9});
        b[5] = seeded("t5", {3, 7}, 1);
        b[7] = withRow(b[7], 0, NAN);
        const Comparison comparison = compared(a, b);
        QCOMPARE(comparison.divergences, (Positions{5, 7, 6, 3, 1}));
        QCOMPARE(comparison.firstDivergence, 1U);
        QCOMPARE(comparison.pairs[2].status, PairStatus::Downstream);
        QCOMPARE(verdictText(comparison).headline, "First divergence at t1, and 4 more");
        VERIFY_CONTAINS(verdictText(comparison).figures, "may be inherited");
        VERIFY_CONTAINS(io::comparisonHtml(comparison), "<li>t3: the error jumps");
    }

    void anErrorMayPassTheCeilingOnTheWay()
    {
        QCOMPARE(chain({1e-7, 2.5e-5, 5e-6}).verdict, Verdict::Close);
        QCOMPARE(chain({1e-7, 5e-6, 2.5e-5}).verdict, Verdict::Drift);
        QCOMPARE(chain({2e-5, 6e-5, 5e-6}).verdict, Verdict::Drift);
        QCOMPARE(chain({1e-7, 3.5e-5, 5e-6}).firstDivergence, 1U);
    }

    void attentionMayAmplifyNoiseButNotShiftEveryRow()
    {
        QVERIFY(!chain({1e-7, 6e-5, 0}, "attn%1").firstDivergence);
        QCOMPARE(chain({1e-7, 9e-5, 0}, "attn%1").firstDivergence, 1U);
        QCOMPARE(chain({1e-7, 6e-5, 0}, "attn_norm%1").firstDivergence, 1U);
        const Tensor output = seeded("attn", {rows, width}, 1);
        QCOMPARE(compared({output}, {mapped("attn", output, [](double x) { return x + 6e-5; })}).firstDivergence, 0U);
    }

    void rowsOfZerosRaiseNoAlarm()
    {
        Tensor a = seeded("relu", {rows, width}, 1);
        for (std::size_t row = 0; row < 20; ++row)
            a = withRow(a, row, 0);
        QCOMPARE(compared({a}, {disturbed(a, 1e-7)}).verdict, Verdict::Close);
        QCOMPARE(compared({a}, {withRow(a, 3, 1e-4)}).verdict, Verdict::Different);
    }

    void namesAnotherActivationUnderTheNoise()
    {
        const Tensor x = seeded("up", {rows, width}, 1);
        const Dump a{x, mapped("act", x, erfGelu), mapped("dropout", x, erfGelu)};
        for (const DType dtype : {DType::F32, DType::F16, DType::BF16}) {
            const Tensor own = inDtype(disturbed(x, 1e-6), dtype);
            QCOMPARE(compared(a, {own, mapped("act", own, erfGelu), mapped("dropout", own, erfGelu)}).verdict,
                     Verdict::Close);
            const Comparison wrong = compared(a, {own, mapped("act", own, tanhGelu), mapped("dropout", own, tanhGelu)});
            QCOMPARE(wrong.divergences, Positions{1});
            QCOMPARE(causeAt(wrong, 1), "activation: B applies tanh GELU where A applies erf GELU");
        }
        // A port that follows goes on from A's values, whatever it had computed itself.
        const Comparison alone = compared({a[0], a[1]}, {followed(inDtype(disturbed(x, 0.5), DType::BF16)),
                                                         followed(mapped("act", inDtype(x, DType::BF16), tanhGelu))});
        QCOMPARE(alone.divergences, (Positions{0, 1}));
        VERIFY_CONTAINS(causeAt(alone, 1), "activation");
        QCOMPARE(compared(a, {x, mapped("act", x, tanhGelu)}, {.limits = {{"act", 0.01}}}).verdict, Verdict::Close);
    }

    void namesAnotherEpsilonOrVariance()
    {
        Values input = noise(rows * width, 1);
        for (std::size_t i = 0; i < input.size(); ++i)
            input[i] *= 0.02 + 0.001 * std::floor(static_cast<double>(i) / width);
        const Tensor x = makeTensor("embedding", {rows, width}, input);
        const Dump a{x, normalized(valuesOf(x), DType::F32, 1e-5)};
        for (const DType dtype : {DType::F32, DType::BF16}) {
            const Tensor own = inDtype(x, dtype);
            const auto with = [&](double epsilon, double correction) {
                return causeAt(compared(a, {own, normalized(valuesOf(own), dtype, epsilon, correction)}), 1);
            };
            QCOMPARE(with(1e-5, 0), "none");
            QCOMPARE(with(1e-4, 0), "epsilon: B normalises with an epsilon of 0.0001 where A has 1e-5");
            VERIFY_CONTAINS(with(1e-6, 0), "epsilon: ");
            QCOMPARE(with(1e-5, 1), "variance: B divides the variance by n − 1 where A divides by n");
        }
        // The input is a sum that was not recorded.
        const Tensor branch = mapped("branch", seeded("", {rows, width}, 2), [](double value) { return value / 50; });
        Values sum = valuesOf(x);
        std::ranges::transform(sum, valuesOf(branch), sum.begin(), std::plus<>());
        VERIFY_CONTAINS(causeAt(compared({x, branch, normalized(sum, DType::F32, 1e-12)},
                                         {x, branch, normalized(sum, DType::F32, 1e-5)}),
                                2),
                        "an epsilon of 1e-5 where A has next to none");
    }

    void findsAFewUnwrittenValuesInBf16()
    {
        const Tensor a = seeded("y", {64, 2048}, 1);
        Values values = valuesOf(a);
        std::fill(values.end() - 8, values.end(), 0);
        const Comparison comparison = compared({a}, {makeTensor("y", a.shape, values, DType::BF16)});
        QVERIFY(comparison.pairs[0].metrics->relL2 < 0.016);
        QCOMPARE(comparison.verdict, Verdict::Different);
        VERIFY_CONTAINS(causeAt(comparison, 0), "localized");
    }

    void aNearTieIsNoBugButAnotherChoiceIs()
    {
        const Tensor out = seeded("experts", {rows, width}, 1);
        const auto after = [&](Dump dump, const Tensor& output, std::uint64_t tokens) {
            dump.insert(dump.end(), {seeded("experts.act", {tokens, 16}, 2), output});
            return dump;
        };
        const Dump a = after(router(-1e-6, 2), out, 9);
        const Comparison tie = compared(a, after(router(1e-6, 3), withRow(out, 5, 1), 8));
        QCOMPARE(tie.verdict, Verdict::Drift);
        QCOMPARE(verdictText(tie).headline, "Inconclusive: a near tie in expert routing at gate.1");
        VERIFY_CONTAINS(causeAt(tie, 1), "near_tie: B picks other experts in 1 of 32 rows");
        // A bug in all rows still shows after it.
        const Comparison later = compared(a, after(router(1e-6, 3), disturbed(out, 0.1), 8));
        QCOMPARE(later.divergences, Positions{3});
        QVERIFY(later.lastGood == 0U);
        for (const double pick : {0, 1, 8, -1})
            QCOMPARE(compared(a, after(router(1e-6, pick), out, 8)).divergences, Positions{1});

        Dump reordered = after(router(1e-6, 3), out, rows);
        reordered[2] = seeded("experts.act", {rows, 16}, 3);
        QCOMPARE(compared(after(router(-1e-6, 2), out, rows), reordered).verdict, Verdict::Drift);

        Dump following = after(router(1e-6, 3), out, 9);
        std::ranges::transform(following, following.begin(), followed);
        QCOMPARE(compared(a, following).verdict, Verdict::Close);
    }

    void aPickThatThePortsOwnScoresDoNotFavourIsNoTie()
    {
        // An error that all scores share is larger than the gap, but cannot change the order.
        const Dump a = router(-1e-3, 2);
        Dump b = router(-1e-3, 3);
        b[0] = mapped("gate", b[0], [](double score) { return score + 1e-3; });
        QCOMPARE(compared(a, b, {.limits = {{"gate", 1}}}).divergences, Positions{1});
    }

    void aMaskedScoreDoesNotMakeEveryGapNear()
    {
        const auto masked = [](Dump dump, double fill) {
            dump[0] = mapped("gate", dump[0], [&](double score) { return score == 0 ? fill : score; });
            return dump;
        };
        const Dump a = masked(router(-1e-6, 2), -3.40e38);
        QCOMPARE(compared(a, masked(router(1e-6, 3), -3.39e38), {.precision = Precision::Bf16}).verdict,
                 Verdict::Drift);
        Dump flipped = masked(router(-1e-6, 2), -3.39e38);
        Values picks = valuesOf(flipped[1]);
        std::swap(picks[0], picks[1]);
        flipped[1] = makeTensor("gate.1", {rows, 2}, picks, DType::I64);
        QCOMPARE(compared(a, flipped, {.precision = Precision::Bf16}).divergences, Positions{1});
    }

    void followingJudgesEachPairAlone()
    {
        QCOMPARE(chain({0.5, 1e-7, 2.5e-5, 1e-3}, "t%1", true).divergences, (Positions{0, 3, 2}));
        QCOMPARE(chain({0.5, 1e-7, 2.5e-5, 1e-3}).divergences, Positions{0});
        const Comparison clean = chain({1e-7, 1.5e-5}, "t%1", true);
        QCOMPARE(verdictText(clean).headline, "Close layer by layer");
        VERIFY_CONTAINS(verdictText(clean).figures, "how errors add up");

        auto [a, b] = sides({0, 1e-3, 0.5, 0.6, 0.01}, "t%1", true);
        b[0] = followed(withRow(b[0], 0, NAN));
        b[2].isFollowed = false;
        const Comparison partly = compared(a, b);
        QCOMPARE(partly.divergences, (Positions{0, 2, 4, 1}));
        QCOMPARE(partly.pairs[3].status, PairStatus::Downstream);

        b[0].isFollowed = b[1].isFollowed = false;
        VERIFY_CONTAINS(compared(a, b).warnings.at(0), "only 2 of 5 pairs followed");
    }

    void anAllClearSaysIfAnyTensorFollowed()
    {
        auto [a, b] = sides({0, 0, 0});
        b[1].isFollowed = true;
        for (const Rule rule : {Rule::Activations, Rule::Allclose}) {
            const VerdictText text = verdictText(compared(a, b, {.rule = rule}));
            QCOMPARE(text.headline, "Identical layer by layer");
            VERIFY_CONTAINS(text.figures, "a run that does not follow");
        }
    }

    void theVerdictStatesTheHighestBarThatItUsed()
    {
        const auto [a, b] = sides({0.03, 0.07, 0.01});
        const Comparison comparison = compared(a, b, {.precision = Precision::Bf16});
        QCOMPARE(comparison.verdict, Verdict::Close);
        VERIFY_CONTAINS(verdictText(comparison).figures, "Errors under 0.2 can pass unseen");
    }

    void onlyAttentionGetsItsHigherBars()
    {
        for (const char* name : {"flatten%1", "scatter%1", "pattern%1"})
            QCOMPARE(chain({5e-5}, name, true).verdict, Verdict::Different);
        QCOMPARE(chain({5e-5}, "attn.pattern%1", true).verdict, Verdict::Close);
    }

    void aLaterCallIsJudgedAsTheFirstIs()
    {
        QCOMPARE(chain({5e-5}, "attn%1#2.1", true).verdict, Verdict::Close);
        QCOMPARE(chain({5e-5}, "attn%1.q_proj#2", true).verdict, Verdict::Different);
    }

    void anExportKeepsWhichTensorsFollowed()
    {
        const TempFolder folder;
        Dump b = sides({1, 1, 1}, "t%1", true).second;
        b[1].isFollowed = false;
        const std::string output = folder.path("renamed.safetensors");
        QCOMPARE(runCli({"export", folder.save("b.safetensors", b, true), "--rename", "t=u", "-o", output}).exitCode,
                 0);
        const CheckpointPtr renamed = io::openCheckpoint(output);
        QVERIFY(renamed->find("u0")->isFollowed && !renamed->find("u1")->isFollowed);
    }

    void theCommandListsDivergencesAndSaysWhatToDoNext()
    {
        const TempFolder folder;
        const auto diff = [&](const std::pair<Dump, Dump>& dumps, const std::string& flag) {
            return runCli({"diff", folder.save("a \"1\".safetensors", dumps.first, true),
                           folder.save("b.safetensors", dumps.second, true), flag})
                .out;
        };
        auto report = nlohmann::json::parse(diff(sides({1e-3, 0, 0.5}, "t%1", true), "--json"));
        QVERIFY(report["followed"] == true && report["next_step"].is_null() && report["first_divergence"] == "t0");
        QVERIFY(report["divergences"].size() == 2 && report["divergences"][0]["a"] == "t2");
        VERIFY_NEAR(report["divergences"][1]["rel_l2"].get<double>(), 1e-3, 1e-4);
        VERIFY_CONTAINS(diff(sides({1e-3, 0, 0.5}), "--all"), "GRAVEST FIRST");

        auto drifting = sides({8e-6, 2e-5});
        VERIFY_CONTAINS(diff(drifting, "--all"), "a \\\"1\\\".safetensors\"): port(x)");
        drifting.second[0].name = "module.t0";
        VERIFY_CONTAINS(diff(drifting, "--all"), "--allow-missing --dtype f32\n    with tensorloupe");
        drifting.second[0].name = "u0";
        VERIFY_CONTAINS(diff(drifting, "--rename=t0=u0"), "--rename t0=u0 --like");
        const Comparison byHand = compared(drifting.first, drifting.second, {.manualPairs = {{"t0", "u0"}}});
        VERIFY_CONTAINS(io::nextStepAfter(byHand).value().advice, "--save-rules pairing.json");
    }

    void everyGapHasANextStep()
    {
        const auto codeFor = [](const Dump& a, const Dump& b, const CompareOptions& options = {}) {
            return io::nextStepAfter(compared(a, b, options)).value().code;
        };
        const Tensor x = seeded("x", {4, 8}, 1);
        const Tensor lost{.name = "y[0]", .dtype = DType::F32, .shape = {2}, .unavailable = "it is a meta tensor"};
        QCOMPARE(codeFor({x, lost}, {x, lost}), "--exclude='y[[]0]'");
        const Tensor ids = makeTensor("mask", {4}, {0, 0, 0, 0}, DType::I64);
        QCOMPARE(codeFor({ids, x}, {ids, through("z", x)}), "--match-values");
        VERIFY_CONTAINS(codeFor({ids, x}, {ids, x}, {.mask = "mask"}), "tensorloupe-cli show");
    }
};

TL_SUITE(DiagnosisTest)

} // namespace tl::test

#include "diagnosis_test.moc"
