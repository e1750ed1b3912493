#include "tests/io/scheme_samples.h"
#include "tests/support/suite.h"

namespace tl::test {

class SchemeRefusalsTest : public QObject, SchemeSamples {
    Q_OBJECT

    static Tensor zeros(const std::string& name, DType dtype, const Shape& shape)
    {
        return makeTensor(name, shape, Values(elementsOf(shape)), dtype);
    }

    static std::vector<Tensor> gptqParts()
    {
        return {zeros("m.qweight", DType::I32, {2, 8}), zeros("m.qzeros", DType::I32, {2, 1}),
                zeros("m.scales", DType::F16, {2, 8})};
    }

    /// Empty if the weight can be read.
    std::string refusalOf(const std::vector<Tensor>& parts, const Json& settings = {},
                          const std::string& name = "m.weight")
    {
        const CheckpointPtr model = openFolded(saveModel(parts, settings));
        const Tensor* weight = model->find(name);
        return weight == nullptr ? "it is not listed" : errorOf([&] { valuesOf(*weight); });
    }

private slots:
    void noPartOfAnySchemeGoesMissingUnnoticed()
    {
        for (const char* seed : {"nvfp4", "gpt_oss", "packed", "gptq", "awq", "nf4", "int8", "mlx", "comfy", "fp8"}) {
            const CheckpointPtr stored =
                io::openCheckpoint(fixture("../quantized/" + std::string(seed) + ".safetensors"));
            const Json settings = Json::parse(stored->metadata.textAt("config.json"))["quantization_config"];
            QVERIFY2(openFolded(saveModel(stored->tensors, settings))->tensors.at(0).quantized, seed);
            for (std::size_t lost = 0; lost < stored->tensors.size(); ++lost) {
                std::vector<Tensor> parts = stored->tensors;
                const std::string name = parts[lost].name;
                if (name.ends_with("zero_point") || name.ends_with("g_idx") || name == "weight_format")
                    continue; // These are optional.
                parts.erase(parts.begin() + lost);
                QVERIFY2(std::ranges::any_of(openFolded(saveModel(parts, settings))->tensors, &Tensor::damaged),
                         (seed + (' ' + name)).c_str());
            }
        }
    }

    void aPartThatTheConfigurationPromisesIsRequired()
    {
        VERIFY_CONTAINS(refusalOf(gptqParts(), {{"desc_act", true}}), "'m.g_idx' is missing");
        VERIFY_CONTAINS(refusalOf({zeros("m.weight", DType::I8, {2, 4}), zeros("m.weight_scale", DType::F32, {2, 1})},
                                  groupSettings({{"symmetric", false}})),
                        "'m.weight_zero_point' is missing");
    }

    void eachLayerGoesByTheGroupThatTargetsIt()
    {
        const auto settingsFor = [](const std::string& symmetric, const std::string& asymmetric) {
            return Json{{"config_groups",
                         {{"a", {{"targets", {symmetric}}, {"weights", {{"symmetric", true}}}}},
                          {"b", {{"targets", {asymmetric}}, {"weights", {{"symmetric", false}}}}}}}};
        };
        const std::vector parts{zeros("m.weight", DType::I8, {2, 4}), zeros("m.weight_scale", DType::F32, {2, 1}),
                                zeros("x.weight", DType::F32, {2})};
        for (const auto& [loser, winner] : {std::pair("Linear", "re:m$"), {"re:m", "m"}, {"re:x", "Linear"}}) {
            VERIFY_CONTAINS(refusalOf(parts, settingsFor(loser, winner)), "'m.weight_zero_point' is missing");
            QCOMPARE(refusalOf(parts, settingsFor(winner, loser)), "");
        }
        for (const char* unclear : {"Embedding", "re:renamed", "re:(", "re:(.?|){40}(?!)"})
            VERIFY_CONTAINS(openFolded(saveModel(parts, settingsFor("Linear", unclear)))->warnings.at(0), "unnoticed");
    }

    void aConfigurationThatContradictsThePartsIsRefused()
    {
        const auto withZeroPoint = [&](double value) {
            return refusalOf({zeros("m.weight", DType::I8, {2, 4}), zeros("m.weight_scale", DType::F32, {2, 1}),
                              makeTensor("m.weight_zero_point", {2, 1}, {0, value}, DType::I8)},
                             groupSettings({{"symmetric", true}}));
        };
        QCOMPARE(withZeroPoint(0), "");
        VERIFY_CONTAINS(withZeroPoint(3), "calls it symmetric");

        std::vector<Tensor> parts = gptqParts();
        parts.push_back(zeros("m.g_idx", DType::I32, {16}));
        QCOMPARE(refusalOf(parts, {{"bits", 8}, {"group_size", 8}, {"dynamic", {{"m", {{"bits", 4}}}}}}), "");
        VERIFY_CONTAINS(refusalOf(parts, {{"bits", 8}}), "the configuration gives 8");
        VERIFY_CONTAINS(refusalOf(parts, {{"group_size", 4}}), "m.scales");
        const std::string model = saveModel(parts, {{"bits", 4}});
        folder.write(model.substr(folder.path().size() + 1) + "/quantize_config.json", Json{{"bits", 8}}.dump());
        VERIFY_CONTAINS(openFolded(model)->tensors.at(0).unavailable, "bits both as");
    }

    void codesUnderOtherNamesOrDtypesAreNotShownAsValues()
    {
        VERIFY_CONTAINS(
            refusalOf({zeros("m.weight._data", DType::F8E4M3, {2, 4}), zeros("m.weight._scale", DType::F32, {2, 1})}),
            "optimum-quanto");
        std::vector<Tensor> parts = io::openCheckpoint(fixture("../quantized/nf4.safetensors"))->tensors;
        parts.push_back(zeros("bare.weight", DType::BF16, {32768, 1}));
        VERIFY_CONTAINS(refusalOf(parts, {}, "bare.weight"), "scales are missing");
    }

    void unknownVariantsAreNotGuessed()
    {
        VERIFY_CONTAINS(refusalOf(gptqParts(), {{"checkpoint_format", "marlin"}}), "'marlin'");
        VERIFY_CONTAINS(refusalOf(gptqParts(), {{"quant_method", "auto-round"}}), "'auto-round'");
        VERIFY_CONTAINS(refusalOf(gptqParts(), {{"quant_method", "awq"}, {"version", "gemv"}}), "gemm");
        VERIFY_CONTAINS(refusalOf({zeros("m.W_q", DType::U8, {2, 4}), zeros("norm.weight", DType::F32, {2})},
                                  {{"quant_method", "hqq"}}, "m.W_q"),
                        "'hqq'");
        VERIFY_CONTAINS(refusalOf({zeros("m.weight", DType::U32, {2, 4}), zeros("m.scales", DType::F16, {2, 1}),
                                   zeros("m.biases", DType::F16, {2, 1})}),
                        "no config.json");
        VERIFY_CONTAINS(refusalOf({zeros("m.weight", DType::I8, {2, 4}), zeros("m.SCB", DType::F32, {2}),
                                   makeTensor("m.weight_format", {}, {2}, DType::U8)}),
                        "weight_format");
        VERIFY_CONTAINS(refusalOf({zeros("m.weight", DType::I8, {2, 4}), zeros("m.weight_scale", DType::F32, {}),
                                   jsonTensor("m.comfy_quant", {{"format", "int8_tensorwise"}, {"convrot", true}})}),
                        "convrot");
    }

    void anUnknownPartOrAnInfiniteDivisorIsRefused()
    {
        const Tensor codes = zeros("m.weight", DType::F8E4M3, {2, 4});
        VERIFY_CONTAINS(
            refusalOf({codes, zeros("m.weight_scale", DType::F32, {}), zeros("m.weight_offset", DType::F32, {})}),
            "'m.weight_offset'");
        VERIFY_CONTAINS(
            refusalOf({zeros("m.weight_packed", DType::U8, {2, 16}), zeros("m.weight_scale", DType::U8, {2, 1}),
                       zeros("m.weight_scale_2", DType::F32, {})}),
            "'m.weight_scale_2'");
        VERIFY_CONTAINS(refusalOf({codes, zeros("m.scale", DType::F32, {1, 1})}), "only in GGUF");
        VERIFY_CONTAINS(
            refusalOf({zeros("m.weight_packed", DType::U8, {2, 8}), zeros("m.weight_scale", DType::F8E4M3, {2, 1}),
                       makeTensor("m.weight_global_scale", {1}, {HUGE_VAL})}),
            "infinite");
    }

    void tokensBesideAQuantizedModelAreJustTokens()
    {
        QCOMPARE(refusalOf({zeros("tokens", DType::I32, {2, 4})}, {{"quant_method", "gptq"}}, "tokens"), "");
    }

    void scalesThatFitNoTileOrSeveralAreRefused()
    {
        const std::vector parts{zeros("m.weight", DType::F8E4M3, {192, 4}),
                                zeros("m.weight_scale_inv", DType::F32, {2, 1})};
        VERIFY_CONTAINS(refusalOf(parts), "several sizes");
        VERIFY_CONTAINS(refusalOf(parts, {{"weight_block_size", {64, 64}}}), "m.weight_scale_inv");
        QCOMPARE(refusalOf(parts, {{"weight_block_size", {128, 128}}}), "");
        VERIFY_CONTAINS(refusalOf(gptqParts(), {{"group_size", 4}}), "m.scales");
    }

    void aGroupWithoutScalesIsRefused()
    {
        for (const double group : {-1, 2}) {
            std::vector<Tensor> parts = gptqParts();
            parts.push_back(makeTensor("m.g_idx", {16}, Values(16, group), DType::I32));
            VERIFY_CONTAINS(refusalOf(parts), "'m.g_idx' names the group");
        }
    }

    void whatIsAssumedIsSaid()
    {
        VERIFY_CONTAINS(openFolded(saveModel(gptqParts()))->warnings.back(), "gptq_v2");
        QVERIFY(openFolded(saveModel(gptqParts(), {{"group_size", 8}}))->warnings.empty());
    }

    void aConfigurationThatCannotBeReadIsNoLicenceToGuess()
    {
        folder.save("broken/model.safetensors", gptqParts());
        folder.write("broken/config.json", "{\"quantization_config\": ");
        VERIFY_CONTAINS(openFolded(folder.path("broken"))->tensors.at(0).unavailable, "config.json");
        folder.write("broken/config.json", Json{{"quantization_config", {{"checkpoint_format", "gptq"}}}}.dump());
        folder.write("broken/quantize_config.json", Json{{"checkpoint_format", "gptq_v2"}}.dump());
        VERIFY_CONTAINS(openFolded(folder.path("broken"))->tensors.at(0).unavailable, "both as");
    }

    void anArchiveGoesByTheConfigurationInsideIt()
    {
        const std::string weights = contentOf(saveModel(gptqParts()) + "/model.safetensors");
        const Json config{{"quantization_config", {{"checkpoint_format", "gptq_p"}}}};
        const std::string archive =
            folder.write("m.zip", zipBytes({{"m/model.safetensors", weights}, {"m/config.json", config.dump()}}));
        VERIFY_CONTAINS(openFolded(archive)->tensors.at(0).unavailable, "gptq_p");
    }

    void lookAlikesStayAsTheyAre()
    {
        const std::vector plain{zeros("a.weight", DType::BF16, {2, 4}),
                                zeros("a.weight_scale", DType::F32, {2, 1}),
                                zeros("b.weight", DType::F8E4M3, {2, 4}),
                                zeros("c.scales", DType::F32, {2}),
                                zeros("ids", DType::I8, {2, 4}),
                                zeros("ids_scale", DType::F32, {}),
                                zeros("logit_scale", DType::F32, {}),
                                zeros("c.biases", DType::F32, {2}),
                                zeros("loss.weight_scale", DType::F32, {}),
                                zeros("head.scale_weight", DType::F32, {})};
        const CheckpointPtr model = openFolded(saveModel(plain));
        QVERIFY(model->schemes.empty());
        QCOMPARE(model->tensors.size(), plain.size());
        QVERIFY(std::ranges::none_of(model->tensors, &Tensor::damaged));
    }
};

TL_SUITE(SchemeRefusalsTest)

} // namespace tl::test

#include "scheme_refusals_test.moc"
