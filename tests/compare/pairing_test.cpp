#include "io/documents/rule_file.h"
#include "model/reduce/cpu_reducer.h"
#include "model/tensor/computed_source.h"
#include "model/tensor/rearrange.h"
#include "tests/compare/compared.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"

namespace tl::test {

class PairingTest : public QObject {
    Q_OBJECT

    static CheckpointPtr named(const Names& names)
    {
        std::vector<Tensor> tensors;
        for (const std::string& name : names)
            tensors.push_back(makeTensor(name, {8}, noise(8, tensors.size())));
        return makeCheckpoint(tensors);
    }

    static Names partners(const Names& a, const Names& b, const CompareOptions& options = {})
    {
        Names found;
        for (const TensorPair& pair : pairTensors(named(a), named(b), options).pairs)
            found.push_back(pair.a->name + " " + pair.b->name);
        return found;
    }

private slots:
    void dropsWrappersAndSharedPrefixes()
    {
        QCOMPARE(partners({"a.w", "b.w"}, {"state_dict.module._orig_mod.b.w", "epoch"}),
                 Names{"b.w state_dict.module._orig_mod.b.w"});
        QCOMPARE(partners({"h.0.w", "ln.w"}, {"net.gpt.h.0.w", "net.gpt.ln.w"}),
                 (Names{"h.0.w net.gpt.h.0.w", "ln.w net.gpt.ln.w"}));
        QCOMPARE(partners({"h.0.w", "h.1.w"}, {"net.h.0.w", "net.h.1.w"}),
                 (Names{"h.0.w net.h.0.w", "h.1.w net.h.1.w"}));
        QCOMPARE(partners({"x", "module.x"}, {"module.x"}), Names{"module.x module.x"});
        QCOMPARE(partners({"x"}, {"y"}), Names{"x y"});
    }

    void renamesEitherSide()
    {
        const CompareOptions options{
            .renames = {RenameRule::parse("^blk\\.(\\d+)(?=\\.)=layers.\\1"), RenameRule::parse("(ff)n=$1")}};
        QCOMPARE(partners({"layers.1.ff", "z"}, {"blk.1.ffn", "z"}, options), (Names{"layers.1.ff blk.1.ffn", "z z"}));
        QCOMPARE(partners({"blk.1.ffn", "z"}, {"layers.1.ff", "z"}, options), (Names{"blk.1.ffn layers.1.ff", "z z"}));
        QCOMPARE(partners({"x", "y"}, {"x", "y"}, {.renames = {RenameRule::parse("^x$=y")}}), (Names{"x y", "y x"}));
        VERIFY_CONTAINS(errorOf([] { RenameRule::parse("(=x"); }), "'(=x' is not valid");
        VERIFY_CONTAINS(errorOf([] { RenameRule::parse("a=\\3").apply("a"); }), "failed");
    }

    void pairsByHandByValueAndByGroup()
    {
        QCOMPARE(partners({"a", "b"}, {"a", "c"}, {.manualPairs = {{"b", "a"}}}), Names{"b a"});
        QCOMPARE(partners({"a", "b", "c"}, {"z", "y"}, {.matchValues = true}), (Names{"a z", "b y"}));
        const Names file{"model.w", "model.b", "ema.w", "emanate.b"};
        QCOMPARE(partners(file, file, {.rootA = "model", .rootB = "ema"}), Names{"model.w ema.w"});
        VERIFY_CONTAINS(errorOf([&] { partners(file, file, {.rootA = "em"}); }), "no group named 'em'");
    }

    void ignoringANameIgnoresItsPartner()
    {
        const Comparison comparison =
            pairTensors(named({"a", "b"}), named({"module.a", "module.b"}), {.selection = {.exclude = {"b"}}});
        QCOMPARE(comparison.pairs.size(), 1U);
        QVERIFY(comparison.onlyB.empty());
    }

    void theVerdictCountsWhatIsIgnored()
    {
        const CheckpointPtr a = named({"a", "b.1", "b.2"});
        const CheckpointPtr b = named({"a", "b.1"});
        VERIFY_CONTAINS(verdictText(compared(a, b, {.selection = {.exclude = {"b.*"}}})).cause, "2 ignored names");
        QVERIFY(verdictText(compared(a, b)).cause.find("ignored") == std::string::npos);
    }

    void takesTheBestPermutationAndNeverPermutesEqualShapes()
    {
        const Tensor chw = makeTensor("x", {1, 3, 5, 5}, noise(75, 1));
        const auto metricsAgainst = [&](const std::vector<std::size_t>& order) {
            Tensor other = contiguousTensor(permutedTensor(chw, order));
            other.name = "x";
            Comparison comparison = pairTensors(makeCheckpoint({chw}), makeCheckpoint({other}), {});
            CpuReducer cpu;
            Progress progress;
            evaluate(comparison, cpu, progress, {});
            return comparison.pairs[0].metrics.value();
        };
        QVERIFY(metricsAgainst({0, 2, 3, 1}).identical());
        QVERIFY(metricsAgainst({3, 2, 1, 0}).identical());
        QVERIFY(metricsAgainst({0, 1, 3, 2}).relL2 > 1);
    }

    void aVersionOneRuleFileStillOpens()
    {
        const std::string path = TL_SOURCE_DIR "/tests/compare/rules-v1.json";
        const CompareOptions options = io::readRuleFile(path);
        QCOMPARE(renamed("blk.3.x", options.renames), "layers.3.x");
        QCOMPARE(options.limits.at(0).text(), "*.softmax=0.05");
        QCOMPARE(io::ruleFileText(options), contentOf(path));
    }

    void aRuleFileHoldsTheGatesAndAnySpellingOfAPrecision()
    {
        const TempFolder folder;
        const std::string text = io::ruleFileText({.minPaired = 0.75, .sameShapes = true});
        const CompareOptions options = io::readRuleFile(folder.write("gates.json", text));
        QCOMPARE(options.minPaired, 0.75);
        QVERIFY(options.sameShapes);
        const auto read = [&](const std::string& field) {
            return io::readRuleFile(folder.write("rules.json", "{\"tensorloupe_rules\": 1, " + field + "}"));
        };
        QCOMPARE(read("\"precision\": \"torch.bfloat16\"").precision, Precision::Bf16);
        VERIFY_CONTAINS(errorOf([&] { read("\"min_paired\": 75"); }), "from 0 to 1");
    }

    void whatHasNoEffectGetsOneWarning()
    {
        const std::vector<std::pair<CompareOptions, std::string>> cases{
            {{.renames = {RenameRule::parse("kye=k")}}, "'kye=k' changes no name"},
            {{.renames = {RenameRule::parse("key=j")}}, "'key=j' pairs nothing"},
            {{.selection = {.include = {"query", "vlaue"}}}, "'vlaue' finds nothing to include"},
            {{.selection = {.exclude = {"quer"}}}, "'quer' finds nothing to exclude"},
            {{.limits = {{"key", 0.5}}}, "'key=0.5' matches no pair"},
            {{.limits = {{"query", 0.5}, {"q*", 0.25}}}, "'query=0.5' is overridden"},
            {{.manualPairs = {{"kye", "k"}}}, "A has no tensor named kye"},
            {{.manualPairs = {{"key", "key"}}}, "B has no tensor named key"},
            {{.manualPairs = {{"key", "k"}, {"query", "k"}}}, "is already in an earlier pair"},
            {{.rule = Rule::Exact, .rtol = 0.5}, "no effect under the rule exact"},
            {{.rule = Rule::Weights, .precision = Precision::F16}, "no effect on the verdict"},
            {{.mask = "key"}, "'key' has no zero"},
            {{.mask = "query"}, "'query' fits the shape of no tensor"},
            {{.selection = {.exclude = {"k"}}, .matchValues = true}, "pairing by values found no further pair"},
        };
        const CheckpointPtr a = named({"query", "key"});
        const CheckpointPtr b = named({"query", "k"});
        for (const auto& [options, warning] : cases) {
            const Names warnings = pairTensors(a, b, options).warnings;
            QCOMPARE(warnings.size(), 1U);
            VERIFY_CONTAINS(warnings[0], warning);
        }
        const CompareOptions useful{.limits = {{"k", 0.5}}, .renames = {RenameRule::parse("key=k")}};
        QCOMPARE(pairTensors(a, b, useful).warnings, Names());
    }

    void pairsVeryManyOfOneShapeByValue()
    {
        const auto experts = [](const std::string& prefix, double offset, bool isReversed) {
            constexpr int count = 2050;
            std::vector<Tensor> tensors{makeTensor(prefix + "head", {3}, {1, 2, 3 + offset})};
            for (int i = 0; i < count; ++i) {
                const int number = isReversed ? count - 1 - i : i;
                tensors.push_back(makeTensor(prefix + std::to_string(number), {2}, {number + offset, 1}));
            }
            return makeCheckpoint(tensors);
        };
        const Comparison equal = pairTensors(experts("a", 0, false), experts("b", 0, true), {.matchValues = true});
        QCOMPARE(equal.pairs.size(), 2051U);
        for (const TensorPair& pair : equal.pairs)
            QCOMPARE(pair.nameA().substr(1), pair.nameB().substr(1));
        const Comparison near = pairTensors(experts("a", 0, false), experts("b", 0.25, true), {.matchValues = true});
        QCOMPARE(near.pairs.size(), 2051U);
        for (const TensorPair& pair : near.pairs)
            QCOMPARE(pair.nameA().substr(1), pair.nameB().substr(1));
    }

    void aBadRuleFileNamesItsFault()
    {
        const TempFolder folder;
        const auto errorIn = [&](const std::string& text) {
            return errorOf([&] { io::readRuleFile(folder.write("rules.json", text)); });
        };
        QCOMPARE(errorIn("/* ours */ {\"tensorloupe_rules\": 1.0}"), "");
        VERIFY_CONTAINS(errorIn("{\"tensorloupe_rules\": 3}"), "newer");
        VERIFY_CONTAINS(errorIn("{\"tensorloupe_rules\": 1, \"limit\": []}"), "rules.json: field \"limit\"");
        VERIFY_CONTAINS(errorIn("{\"tensorloupe_rules\": 1, \"pairs\": [{\"a\": 1}]}"), "field \"pairs\"");
        VERIFY_CONTAINS(errorIn(std::string(100'000, '[')), "nests too deeply");
    }
};

TL_SUITE(PairingTest)

} // namespace tl::test

#include "pairing_test.moc"
