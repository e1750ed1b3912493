#include "io/documents/rule_file.h"
#include "model/compare/found_rules.h"
#include "tests/compare/compared.h"
#include "tests/compare/port_dumps.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"
#include <random>

namespace tl::test {

class ValueMatchingTest : public QObject, PortDumps {
    Q_OBJECT

    /// How a port differs from its reference.
    struct Port {
        /// `%1` is the layer, `%2` the module, `%3` the step, `%4` a running number and `%5` the mark of a call.
        QString names = "blk.%1.%2%5";
        std::string order = "qkv";
        std::int64_t blocks = 1;
        unsigned steps = 1;
        DType dtype = DType::F32;
        /// The first tensor of the reference that is wrong in the port. All after it are unrelated.
        std::string bug;
        /// What the port does to q and k.
        std::string convention;
    };

    using Sides = std::array<std::vector<Tensor>, 2>;

    static Sides dumpsOf(const Port& port)
    {
        Sides sides;
        unsigned seed = 0;
        bool isBroken = false;
        for (unsigned turn = 0; turn < 3 * port.steps; ++turn) {
            const unsigned step = turn / 3;
            const std::string call = step == 0 ? "" : numbered("#%1", step + 1);
            const std::uint64_t tokens = step == 0 ? 5 : 1;
            const auto record = [&](const std::string& module, std::uint64_t width) {
                const std::string name = numbered("layers.%1.", turn % 3).append(module).append(call);
                sides[0].push_back(seeded(name, {2, tokens, width}, ++seed));
                isBroken |= name == port.bug;
                return seeded("", {2 * tokens, width}, isBroken ? seed + 5000 : seed, port.dtype);
            };
            const auto add = [&](const char* module, const Tensor& tensor) {
                QString name = port.names;
                name.replace("%1", QString::number(turn % 3))
                    .replace("%2", module)
                    .replace("%3", QString::number(step));
                name.replace("%4", QString::number(sides[1].size())).replace("%5", call.c_str());
                sides[1].push_back(through(name.toStdString(), tensor));
            };
            add("ln_1", record("norm", 32));
            const std::map<char, Tensor> parts{{'q', through("", record("q", 32), port.convention)},
                                               {'k', through("", record("k", 16), port.convention)},
                                               {'v', record("v", 16)}};
            add("attn",
                fused("", {parts.at(port.order[0]), parts.at(port.order[1]), parts.at(port.order[2])}, 1, port.blocks));
            add("proj", record("o", 32));
            add("ln_2", record("post_norm", 32));
        }
        return sides;
    }

    static Comparison matched(const Sides& sides) { return compared(sides[0], sides[1], {.matchValues = true}); }

    static Names resultsOf(const Comparison& comparison)
    {
        Names results;
        for (const TensorPair& pair : comparison.pairs)
            results.push_back(pair.name() + " " + pair.nameB() + " " + pair.layout.text() + " " +
                              std::string(nameOf(pair.status)));
        results.push_back(verdictText(comparison).headline);
        return results;
    }

    /// Through a file.
    static CompareOptions savedRulesOf(const Comparison& comparison)
    {
        return io::readRuleFile(TempFolder().write("rules.json", io::ruleFileText(optionsAsFound(comparison))));
    }

    static std::string divergenceOf(const Comparison& comparison)
    {
        return comparison.firstDivergence ? comparison.pairs[*comparison.firstDivergence].nameA() : "";
    }

    static Sides weightsOf(const std::function<Tensor(unsigned layer, const Tensor&)>& convert)
    {
        Sides sides;
        for (unsigned layer = 0; layer < 6; ++layer) {
            sides[0].push_back(seeded(numbered("layers.%1.up.weight", layer), {12, 8}, layer));
            sides[1].push_back(through(numbered("blk.%1.w1.weight", layer), sides[0].back(), "t"));
            sides[0].push_back(seeded(numbered("layers.%1.o.weight", layer), {8, 8}, 10 + layer));
            sides[1].push_back(through(numbered("blk.%1.wo.weight", layer), convert(layer, sides[0].back())));
        }
        return sides;
    }

private slots:
    void findsEveryPairOfAFusedPortAndItsBug()
    {
        const std::vector<Port> ports{{},
                                      {.order = "kvq", .dtype = DType::BF16},
                                      {.order = "vqk", .bug = "layers.1.k"},
                                      {.blocks = 2, .bug = "layers.2.o"},
                                      {.bug = "layers.0.o"},
                                      {.bug = "layers.0.k"},
                                      {.bug = "layers.0.q"},
                                      {.steps = 3, .bug = "layers.0.o#2"},
                                      {.names = "step%3/%2-%1", .steps = 3, .bug = "layers.1.v#2"},
                                      {.names = "%4_%2", .steps = 2, .bug = "layers.2.norm"}};
        for (const Port& port : ports) {
            const Sides sides = dumpsOf(port);
            const Comparison comparison = matched(sides);
            QCOMPARE(divergenceOf(comparison), port.bug);
            QCOMPARE(namesOf(comparison.unpaired()), Names());
            QCOMPARE(comparison.pairs.size(), sides[0].size());
            QCOMPARE(comparison.verdict <= Verdict::Close, port.bug.empty());

            const CompareOptions saved = savedRulesOf(comparison);
            QVERIFY2(saved.layouts.size() == 6, io::ruleFileText(saved).c_str());
            QCOMPARE(resultsOf(compared(sides[0], sides[1], saved)), resultsOf(comparison));
        }
    }

    void splitsTheReferenceAsWell()
    {
        const Sides sides = dumpsOf({.order = "kqv", .bug = "layers.1.q"});
        const Comparison comparison = matched({sides[1], sides[0]});
        // Within one tensor, the order of the other side decides.
        QCOMPARE(comparison.pairs.at(comparison.firstDivergence.value()).name(), "blk.1.attn[:, 16:48]");
        QCOMPARE(resultsOf(compared(sides[1], sides[0], savedRulesOf(comparison))), resultsOf(comparison));
    }

    void partsThatFollowAnotherConventionArePairedWithTheirCause()
    {
        for (const char* convention : {"interleave(-1, 8)", "scale(0.125)"}) {
            const Comparison comparison = matched(dumpsOf({.order = "kqv", .convention = convention}));
            QCOMPARE(namesOf(comparison.unpaired()), Names());
            QCOMPARE(divergenceOf(comparison), "layers.0.q");
            QVERIFY(!comparison.pairs[1].cause->convention.empty());
        }
    }

    void aPairByShapeAloneIsCalledThatEvenOnceSaved()
    {
        const Sides sides = dumpsOf({.bug = "layers.0.o"});
        const Comparison comparison = matched(sides);
        for (const Comparison& each : {comparison, compared(sides[0], sides[1], savedRulesOf(comparison))}) {
            VERIFY_CONTAINS(each.pairs[4].notesText(), "by shape alone");
            VERIFY_CONTAINS(verdictText(each).figures, "6 pairs were made by shape alone");
        }
    }

    void stepsThatOnlyOneSideRecordsRaiseNoAlarm_data()
    {
        QTest::addColumn<unsigned>("width");
        QTest::newRow("of one shape") << 32U;
        QTest::newRow("as if padded") << 40U;
    }

    void stepsThatOnlyOneSideRecordsRaiseNoAlarm()
    {
        QFETCH(unsigned, width);
        Sides sides = dumpsOf({});
        for (unsigned layer = 3; layer-- > 0;) {
            sides[0].insert(sides[0].begin() + 6 * layer + 5,
                            seeded(numbered("layers.%1.act", layer), {2, 5, 32}, 700 + layer));
            sides[1].insert(sides[1].begin() + 4 * layer + 3,
                            seeded(numbered("blk.%1.gated", layer), {10, width}, 800 + layer));
        }
        const Comparison comparison = matched(sides);
        QCOMPARE(verdictText(comparison).headline, "Identical, but 6 tensors have no partner");
        VERIFY_CONTAINS(comparison.warnings.at(0), "layers.0.act with blk.0.gated");
    }

    void valuesInTheWrongPlaceAreADifference()
    {
        const auto transposed = [](unsigned, const Tensor& tensor) { return through("", tensor, "t"); };
        QCOMPARE(matched(weightsOf(transposed)).verdict, Verdict::Identical);
        const auto forgotten = [](unsigned, const Tensor& tensor) { return tensor; };
        QCOMPARE(matched(weightsOf(forgotten)).countOf(PairStatus::Changed), 6U);

        Sides swappedLayers = weightsOf(transposed);
        std::swap(swappedLayers[1][1].name, swappedLayers[1][3].name);
        QCOMPARE(matched(swappedLayers).countOf(PairStatus::Changed), 2U);

        Sides swappedParts = dumpsOf({});
        swappedParts[1][5] = dumpsOf({.order = "qvk"})[1][5];
        QCOMPARE(divergenceOf(matched(swappedParts)), "layers.1.k");
    }

    void twoModulesSwappedInOneOfFewLayersAreADifference()
    {
        for (const unsigned layers : {2, 3}) {
            Sides sides;
            for (unsigned i = 0; i < 2 * layers; ++i) {
                sides[0].push_back(seeded(numbered(i % 2 == 0 ? "h.%1.k.weight" : "h.%1.v.weight", i / 2), {4, 8}, i));
                sides[1].push_back(through(numbered(i % 2 == 0 ? "blk.%1.wk" : "blk.%1.wv", i / 2), sides[0].back()));
            }
            std::swap(sides[1][2].name, sides[1][3].name);
            QCOMPARE(matched(sides).countOf(PairStatus::Changed), 2U);
        }
    }

    void aSwappedEmbeddingAndHeadGetAWarning()
    {
        const std::vector<Tensor> a{seeded("embed.weight", {9, 4}, 1), seeded("lm_head.weight", {9, 4}, 2)};
        QCOMPARE(matched({a, {through("tok_emb", a[0]), through("output", a[1])}}).warnings, Names());
        VERIFY_CONTAINS(matched({a, {through("tok_emb", a[1]), through("output", a[0])}}).warnings.at(0), "swapped");
    }

    void layersInAnotherOrderAreADifference()
    {
        Sides sides = weightsOf([](unsigned, const Tensor& tensor) { return through("", tensor, "t"); });
        for (std::size_t i = 0; i < 6; ++i)
            std::swap(sides[1][i].name, sides[1][10 - i / 2 * 2 + i % 2].name);
        const Comparison comparison = matched(sides);
        QCOMPARE(comparison.countOf(PairStatus::Changed), 12U);
        VERIFY_CONTAINS(comparison.warnings.at(0), "in another layer");
        QCOMPARE(resultsOf(compared(sides[0], sides[1], savedRulesOf(comparison))), resultsOf(comparison));
    }

    void noSelectionHidesThatTheMatricesAreTransposed()
    {
        const Sides sides = weightsOf([](unsigned, const Tensor& tensor) { return tensor; });
        for (const Selection& selection : {Selection{.include = {"*.o.*"}}, Selection{.exclude = {"*.up.*"}}})
            QCOMPARE(compared(sides[0], sides[1], {.selection = selection, .matchValues = true})
                         .countOf(PairStatus::Changed),
                     6U);
    }

    void aBiasMustBeLaidOutAsItsWeightIs()
    {
        const std::vector<Tensor> a{seeded("q.weight", {16, 6}, 1), seeded("k.weight", {16, 6}, 2),
                                    seeded("q.bias", {16}, 3), seeded("k.bias", {16}, 4)};
        const Tensor weight = fused("qk.weight", {a[0], a[1]}, 0, 2);
        QCOMPARE(matched({a, {weight, fused("qk.bias", {a[2], a[3]}, 0, 2)}}).verdict, Verdict::Identical);
        QCOMPARE(matched({a, {weight, fused("qk.bias", {a[2], a[3]}, 0)}}).countOf(PairStatus::Changed), 2U);
    }

    void wrongLogitsAreNotLeftWithoutAPartner()
    {
        for (const char* steps : {"", "slice(1, -1:)"}) {
            for (const std::uint64_t width : {20, 23, 32}) {
                Sides sides = dumpsOf({.steps = 2});
                for (const unsigned step : {2, 1}) {
                    const std::string call = step == 1 ? "" : "#2";
                    sides[0].insert(sides[0].begin() + 18 * step, seeded("head" + call, {2, 5, 20}, 900 + step));
                    sides[1].insert(sides[1].begin() + 12 * step,
                                    through("logits" + call, seeded("", {2, 5, width}, 950 + step), steps));
                }
                QCOMPARE(divergenceOf(compared(sides[0], sides[1], {.matchValues = true, .allowsMissing = true})),
                         "head");
            }
        }
    }

    void equalValuesArePairedInOrderAndCalledThat()
    {
        const auto ones = [](const std::string& name) { return makeTensor(name, {8}, Values(8, 1)); };
        const Comparison comparison =
            matched({{{ones("bn.running_var"), ones("bn.weight")}, {ones("norm/scale"), ones("norm/var")}}});
        QCOMPARE(comparison.pairs.at(0).nameB(), "norm/var");
        VERIFY_CONTAINS(verdictText(comparison).cause, "the order chose among equal values in 2 pairs");
        QCOMPARE(savedRulesOf(comparison).layouts.at(0).certainty, Certainty::ByOrder);
    }

    void anAcceptedConventionConfirmsAGuess()
    {
        const Sides sides = dumpsOf({.convention = "interleave(-1, 8)"});
        const Comparison comparison =
            compared(sides[0], sides[1],
                     {.matchValues = true, .accepted = {Acceptance::parse("layers.{*}.q = deinterleave(-1, 8)")}});
        QVERIFY(!comparison.pairs.at(1).isGuess() && comparison.pairs.at(2).isGuess());
    }

    void aPaddedLastTokenIsFoundUnderAnotherName()
    {
        const Tensor all = seeded("head", {2, 5, 20}, 1);
        const Tensor padded = through("logits", fused("", {all, seeded("", {2, 5, 12}, 2)}, 2), "reshape(10, 32)");
        const Tensor other = seeded("x", {9}, 3);
        const Comparison comparison = matched({{{other, through("head", all, "slice(1, -1:)")}, {other, padded}}});
        QVERIFY(comparison.pairs.at(1).isPartial && comparison.pairs[1].metrics.value().identical());
    }

    void anIncludedTensorFindsAPartnerThatIsNotIncluded()
    {
        const Sides sides = dumpsOf({.bug = "layers.1.k"});
        const Comparison comparison =
            compared(sides[0], sides[1], {.selection = {.include = {"*.k"}}, .matchValues = true});
        QCOMPARE(comparison.pairs.size(), 3U);
        QCOMPARE(divergenceOf(comparison), "layers.1.k");
        QVERIFY(!comparison.pairs[0].isPartial && comparison.unpaired().empty());
        QCOMPARE(resultsOf(compared(sides[0], sides[1], savedRulesOf(comparison))), resultsOf(comparison));
    }

    void ignoredPartnersStayIgnoredOnceSaved()
    {
        const std::vector<Tensor> a{seeded("q", {9}, 1), seeded("k", {9}, 2)};
        const std::vector<Tensor> b{seeded("wq", {9}, 1), seeded("wk", {9}, 3)};
        const Comparison comparison =
            compared(a, b, {.selection = {.exclude = {"k"}}, .renames = {RenameRule::parse("^w=")}});
        QCOMPARE(resultsOf(compared(a, b, savedRulesOf(comparison))), resultsOf(comparison));
    }

    void pairsVeryManyOfOneShapeWhoseNamesSayNothing()
    {
        constexpr unsigned count = 600;
        std::vector<std::size_t> order = axesInOrder(count);
        std::ranges::shuffle(order, std::mt19937(1));
        Sides sides;
        for (unsigned i = 0; i < count; ++i) {
            sides[0].push_back(seeded(numbered("a%1", i), {64}, i));
            sides[1].push_back(seeded(numbered("b%1", i), {64}, order[i], DType::BF16));
        }
        const Comparison comparison =
            pairTensors(makeCheckpoint(sides[0]), makeCheckpoint(sides[1]), {.matchValues = true});
        QCOMPARE(comparison.pairs.size(), count);
        for (const TensorPair& pair : comparison.pairs)
            QCOMPARE(order[comparison.b->indexOf(*pair.b)], comparison.a->indexOf(*pair.a));
    }
};

TL_SUITE(ValueMatchingTest)

} // namespace tl::test

#include "value_matching_test.moc"
