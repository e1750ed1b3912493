#include "model/compare/found_rules.h"
#include "model/compare/quantization.h"
#include "tests/compare/compared.h"
#include "tests/support/files.h"
#include "tests/support/gguf_file.h"
#include "tests/support/suite.h"

namespace tl::test {

class QuantizedTest : public QObject {
    Q_OBJECT

    static Comparison against(std::vector<Tensor> original, const GgufFile& gguf, const CompareOptions& options = {})
    {
        return compared(makeCheckpoint(std::move(original), false), openBytes(gguf.bytes()), options);
    }

    static GgufFile ggufOf(const std::string& architecture)
    {
        return GgufFile().set("general.architecture", architecture);
    }

    static Values plus(Values values, double amount)
    {
        std::ranges::transform(values, values.begin(), [amount](double value) { return value + amount; });
        return values;
    }

private slots:
    void aRightConversionIsCloseFromEitherSideAndBySavedRules()
    {
        const SmallLlama llama;
        const Comparison comparison = against(llama.original, llama.gguf);
        QCOMPARE(comparison.verdict, Verdict::Close);
        QCOMPARE(comparison.countOf(PairStatus::Quantized), 5U);
        VERIFY_CONTAINS(verdictText(comparison).cause,
                        "A change of up to 1.1% of a tensor could hide under the rounding of Q8_0");
        VERIFY_NEAR(sqnrOf(comparison.pairs.front()).value(), 45.5, 1);
        const TypeSummary largest = summarizeTypes(comparison).front();
        QCOMPARE(std::tuple(largest.type, largest.pairs, largest.totals.bytes), std::tuple("Q8_0", 5U, 5U * 32 * 34));

        QCOMPARE(compared(comparison.b, comparison.a).countOf(PairStatus::Quantized), 5U);
        QCOMPARE(compared(comparison.a, comparison.b, optionsAsFound(comparison)).countOf(PairStatus::Quantized), 5U);
        QCOMPARE(compared(comparison.a, comparison.b, {.rule = Rule::Exact}).verdict, Verdict::Different);
        QCOMPARE(compared(comparison.a, comparison.b, {.limits = {{"*", 0.001}}}).countOf(PairStatus::Changed), 5U);
    }

    void aForgottenPermutationIsDifferentThoughItWouldFitBetter()
    {
        const SmallLlama llama(false);
        const Comparison comparison = against(llama.original, llama.gguf);
        QCOMPARE(comparison.countOf(PairStatus::Changed), 2U);
        VERIFY_CONTAINS(verdictText(comparison).cause, "must permute those of each head of 16");
        for (const TensorPair& pair : comparison.pairs)
            QCOMPARE(pair.cause && pair.cause->convention.empty(), pair.status == PairStatus::Changed);
    }

    void aMatrixIsTransposedOnlyWhereTheArchitectureSaysSo()
    {
        const Values wide{1, 2, 3, 4, 5, 6};
        const Values tall{1, 4, 2, 5, 3, 6};
        const std::vector gpt2{makeTensor("h.0.mlp.c_fc.weight", {2, 3}, wide)};
        QCOMPARE(against(gpt2, ggufOf("gpt2").add("blk.0.ffn_up.weight", {3, 2}, tall)).verdict, Verdict::Identical);
        VERIFY_CONTAINS(verdictText(against(gpt2, ggufOf("gpt2").add("blk.0.ffn_up.weight", {2, 3}, wide))).cause,
                        "must transpose");
        const std::vector qwen{makeTensor("layers.0.mlp.up_proj.weight", {2, 3}, wide)};
        QCOMPARE(against(qwen, ggufOf("qwen3").add("blk.0.ffn_up.weight", {3, 2}, tall)).verdict, Verdict::Different);
    }

    void gemmaAddsOneToItsNorms()
    {
        const Values norm{1e-9, 0.3, -0.7, 2.1};
        const std::vector original{makeTensor("model.layers.0.pre_feedforward_layernorm.weight", {4}, norm)};
        const auto withNorm = [&](const Values& values) {
            return against(original, ggufOf("gemma3").add("blk.0.ffn_norm.weight", {4}, values));
        };
        QCOMPARE(withNorm(plus(norm, 1)).pairs.at(0).status, PairStatus::Cast);
        QCOMPARE(withNorm(plus(norm, 1.001)).verdict, Verdict::Different);
        VERIFY_CONTAINS(verdictText(withNorm(norm)).cause, "must add 1");
    }

    void onlyRowsPastTheVocabularyMayBeDropped()
    {
        const std::vector original{makeTensor("model.embed_tokens.weight", {12, 2}, ramp(24))};
        const auto verdictWith = [&](const std::string& architecture, std::uint64_t tokens) {
            return against(original, ggufOf(architecture).setTokens(tokens).add("token_embd.weight", {10, 2}, ramp(20)))
                .verdict;
        };
        QCOMPARE(verdictWith("gemma3", 10), Verdict::Identical);
        const Comparison padded =
            against(original, ggufOf("gemma3").setTokens(10).add("token_embd.weight", {10, 2}, ramp(20)));
        QCOMPARE(compared(padded.a, padded.b, optionsAsFound(padded)).verdict, Verdict::Identical);
        QCOMPARE(verdictWith("gemma3", 12), Verdict::Different);
        QCOMPARE(verdictWith("llama", 10), Verdict::Different);
    }

    void eachExpertIsAPairOfItsOwn()
    {
        const auto expert = [](int number, const Values& values) {
            return makeTensor("model.layers.0.mlp.experts." + std::to_string(number) + ".up_proj.weight", {1, 2},
                              values);
        };
        const GgufFile gguf = ggufOf("qwen3moe").add("blk.0.ffn_up_exps.weight", {2, 1, 2}, {1, 2, 3, 4});
        QCOMPARE(against({expert(0, {1, 2}), expert(1, {3, 4})}, gguf).countOf(PairStatus::Identical), 2U);
        QCOMPARE(against({expert(0, {3, 4}), expert(1, {1, 2})}, gguf).countOf(PairStatus::Changed), 2U);
        QCOMPARE(against({expert(0, {1, 2})}, gguf).verdict, Verdict::Different);
        QCOMPARE(against({expert(0, {1, 2}), expert(1, {3, 4}), expert(2, {5, 6})}, gguf).onlyA.size(), 1U);

        const Comparison fused =
            against({makeTensor("model.layers.0.mlp.experts.gate_up_proj", {2, 2, 2}, {5, 6, 1, 2, 7, 8, 3, 4})},
                    GgufFile(gguf).add("blk.0.ffn_gate_exps.weight", {2, 1, 2}, {5, 6, 7, 8}));
        QCOMPARE(fused.countOf(PairStatus::Identical), 2U);
    }

    void whatAConversionAddsOrDropsIsNamedAndFailsNothing()
    {
        SmallLlama llama;
        const CheckpointPtr plain = openBytes(llama.gguf.bytes());
        llama.original.push_back(makeTensor("model.layers.0.self_attn.rotary_emb.inv_freq", {2}, {1, 2}));
        const Comparison comparison = against(llama.original, llama.gguf.add("rope_freqs.weight", {2}, {1, 8}));
        QVERIFY(comparison.unpaired().empty());
        QCOMPARE(verdictText(comparison).headline, "Close where compared");
        VERIFY_CONTAINS(verdictText(comparison).cause, "rope_freqs.weight");
        // Between two GGUFs, it is a loss.
        QCOMPARE(compared(plain, comparison.b).onlyB.size(), 1U);
    }

    void whatCannotBePairedIsExplained()
    {
        const std::vector original{makeTensor("model.layers.0.self_attn.q_proj.weight", {4, 1}, ramp(4))};
        const auto warningFor = [&](GgufFile gguf) {
            return against(original, gguf.add("blk.0.attn_q.weight", {4, 1}, ramp(4)).add("x", {1}, {0}))
                .warnings.at(0);
        };
        VERIFY_CONTAINS(warningFor(ggufOf("falcon")), "architecture 'falcon'");
        VERIFY_CONTAINS(warningFor(ggufOf("llama").set("llama.attention.head_count", 3)),
                        "head_count does not cut its 4 rows");
    }

    void aRuinedRowDoesNotHideInALargeMatrix()
    {
        const Values values = noise(4096 * 32, 1);
        Values ruined = values;
        std::transform(&values[64], &values[96], &ruined[64], [](double value) { return value * 0.6; });
        const Comparison comparison =
            against({makeTensor("weight", {4096, 32}, values)}, GgufFile().addQuantized("weight", {4096, 32}, ruined));
        QVERIFY(comparison.pairs[0].plottedError() < errorExplainedByQuantization(comparison.pairs[0]));
        QCOMPARE(comparison.verdict, Verdict::Different);
        VERIFY_CONTAINS(comparison.pairs[0].notesText(), "one row");
    }

    void aSmallRowMayNotBeWipedUnlessItIsLostInTheNoise()
    {
        const auto statusWithRowOf = [](double size) {
            Values values = noise(1024 * 32, 1);
            std::transform(&values[64], &values[96], &values[64], [size](double value) { return value * size; });
            Values wiped = values;
            std::fill_n(&wiped[64], 32, 0);
            return against({makeTensor("weight", {1024, 32}, values)},
                           GgufFile().addQuantized("weight", {1024, 32}, wiped))
                .pairs.at(0)
                .status;
        };
        QCOMPARE(statusWithRowOf(0.05), PairStatus::Changed);
        QCOMPARE(statusWithRowOf(1e-9), PairStatus::Quantized);
    }

    void aNanLeadsTheVerdictAndSpoilsNoFigure()
    {
        SmallLlama llama;
        const TypeSummary sound = summarizeTypes(against(llama.original, llama.gguf)).front();
        const Tensor& best = llama.original[sound.worst == 0U ? 2 : 0];
        Values values = valuesOf(best);
        values[7] = NAN;
        *std::ranges::find(llama.original, best.name, &Tensor::name) = makeTensor(best.name, best.shape, values);
        const Comparison comparison = against(llama.original, llama.gguf);
        VERIFY_CONTAINS(verdictText(comparison).cause, "NaN");
        QCOMPARE(summarizeTypes(comparison).front().worst, sound.worst);
    }

    void aLimitSaysWhatItCouldHide()
    {
        const SmallLlama llama;
        VERIFY_CONTAINS(verdictText(against(llama.original, llama.gguf, {.limits = {{"*proj.weight", 0.3}}})).cause,
                        "up to 30% of a tensor could hide under the limit");
    }

    void twoGgufsWithOtherSettingsAreIdenticalOnlyWhereCompared()
    {
        const auto withLastToken = [](const std::string& last) {
            GgufFile file = ggufOf("llama").set("general.name", last).add("x", {1}, {1});
            std::string tokens = file.arrayHead(8, 20);
            for (int i = 0; i < 20; ++i)
                tokens += file.text(i == 19 ? last : "t");
            return file.setRaw("tokenizer.ggml.tokens", 9, tokens);
        };
        const auto textAgainst = [&](const GgufFile& other) {
            return verdictText(compared(openBytes(withLastToken("a").bytes()), openBytes(other.bytes())));
        };
        QCOMPARE(textAgainst(withLastToken("a").set("general.author", "b")).headline, "Identical");
        QCOMPARE(textAgainst(withLastToken("b")).headline, "Identical where compared");
        VERIFY_CONTAINS(textAgainst(withLastToken("b")).cause, "1 setting (tokenizer.ggml.tokens)");
        VERIFY_CONTAINS(textAgainst(withLastToken("a").set("llama.block_count", 1)).cause, "llama.block_count");
    }

    void noTypeExplainsARowOfZerosOrAWrongScale()
    {
        const Values values = noise(64 * 32, 1);
        const auto statusOf = [&](const Values& stored, double bound) {
            Tensor coarse = makeTensor("weight", {64, 32}, stored);
            coarse.quantized = std::make_shared<QuantizedForm>(QuantizedForm{.type = "Q", .explainedError = bound});
            return compared({makeTensor("weight", {64, 32}, values)}, {coarse}).pairs[0].status;
        };
        Values changed = values;
        std::ranges::transform(values, noise(values.size(), 2), changed.begin(),
                               [](double a, double b) { return a + 0.05 * b; });
        QCOMPARE(statusOf(changed, 0.18), PairStatus::Quantized);
        std::ranges::transform(changed, changed.begin(), [](double value) { return 0.9 * value; });
        QCOMPARE(statusOf(changed, 0.18), PairStatus::Changed);
        changed = values;
        std::fill_n(changed.begin(), 4 * 32, 0);
        QCOMPARE(statusOf(changed, 0.7), PairStatus::Changed);
    }

    void twoFilesOfOneTypeMustBeEqual()
    {
        const auto quantized = [](const Values& values) {
            return openBytes(GgufFile().addQuantized("weight", {8, 32}, values).bytes());
        };
        const Values values = noise(256, 1);
        QCOMPARE(compared(quantized(values), quantized(values)).verdict, Verdict::Identical);
        QCOMPARE(compared(quantized(values), quantized(plus(values, 0.001))).verdict, Verdict::Different);
    }
};

TL_SUITE(QuantizedTest)

} // namespace tl::test

#include "quantized_test.moc"
