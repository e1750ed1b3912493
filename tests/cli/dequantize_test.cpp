#include "tests/io/scheme_samples.h"
#include "tests/support/gguf_file.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"

namespace tl::test {

class DequantizeTest : public QObject, SchemeSamples {
    Q_OBJECT

    /// Its weight is 1, 2, 12 and 16.
    std::string fp8Model(const Values& scales = {1, 4})
    {
        return saveModel({makeTensor("m.weight", {2, 2}, {1, 2, 3, 4}, DType::F8E4M3),
                          makeTensor("m.weight_scale", {2, 1}, scales), makeTensor("m.input_scale", {}, {1}),
                          makeTensor("m.bias", {2}, {5, 6})},
                         {{"quant_method", "fp8"}});
    }

private slots:
    void theStoredTensorsStayTheDefaultAndGetAHint()
    {
        const Outcome stored = runCli({"ls", fp8Model(), "--json"});
        QCOMPARE(stored.exitCode, 0);
        QCOMPARE(stored.json()["tensors"].size(), 4U);
        VERIFY_CONTAINS(stored.err, "--dequantize");

        const Outcome real = runCli({"stats", fp8Model(), "--dequantize", "--include", "m.weight*", "--json"});
        QCOMPARE(real.err, "");
        QCOMPARE(real.json()["tensors"].size(), 1U);
        const Json weight = real.json()["tensors"][0];
        QVERIFY(weight["dtype"] == "F32" && weight["max"] == 16 && weight["quantized"]["bytes"] == 12);
        QVERIFY(runCli({"--dequantize", "show", fp8Model(), "m.weight", "--json"}).json()["values"] ==
                Json({1, 2, 12, 16}));
    }

    void checkLooksAtTheRealValues()
    {
        VERIFY_CONTAINS(runCli({"check", fp8Model()}).out, "were not checked");
        QCOMPARE(runCli({"check", fp8Model(), "--dequantize"}).exitCode, 0);
        const Outcome overflow = runCli({"check", fp8Model({1, 3e38}), "--dequantize", "--json"});
        QCOMPARE(overflow.exitCode, 1);
        QVERIFY(overflow.json()["findings"][0]["name"] == "m.weight");
        const std::string bare =
            saveModel({makeTensor("m.weight", {1, 1}, {1}, DType::F8E4M3)}, {{"quant_method", "fp8"}});
        QCOMPARE(runCli({"check", bare, "--dequantize"}).exitCode, 2);
    }

    void diffReportsTheSignalToNoise()
    {
        const std::string original =
            folder.save("original.safetensors",
                        {makeTensor("m.weight", {2, 2}, {1, 2, 12, 16.25}), makeTensor("m.bias", {2}, {5, 6})});
        const Outcome outcome = runCli({"diff", original, fp8Model(), "--dequantize", "--json", "--csv",
                                        folder.path("pairs.csv"), "--report", folder.path("report.html")});
        QCOMPARE(outcome.exitCode, 0);
        const Json report = outcome.json();
        QVERIFY(report["incidental_b"] == Json{"m.input_scale"} && report["pairs"][0]["sqnr_db"].is_null());
        QVERIFY(report["pairs"][1]["status"] == "quantized" && report["types"][0]["type"] == "FP8");
        VERIFY_NEAR(report["pairs"][1]["sqnr_db"].get<double>(), 38.2014, 1e-3);
        VERIFY_CONTAINS(contentOf(folder.path("pairs.csv")), ",\"FP8\",38.20");
        VERIFY_CONTAINS(contentOf(folder.path("report.html")), "Bits per weight");
        VERIFY_CONTAINS(runCli({"diff", original, fp8Model(), "--dequantize"}).out, "SQNR dB");
        VERIFY_CONTAINS(runCli({"diff", original, fp8Model()}).out, "--dequantize");
    }

    void aCastNeverPartsCodesFromTheirScales()
    {
        const Outcome kept = runCli({"export", fp8Model(), "--dtype", "bf16", "-o", folder.path("kept/")});
        VERIFY_CONTAINS(kept.err, "keep their dtype: m.weight, m.weight_scale");
        QCOMPARE(io::openCheckpoint(folder.path("kept"))->find("m.bias")->dtype, DType::BF16);
        QCOMPARE(valuesOf(*openFolded(folder.path("kept"))->find("m.weight")), (Values{1, 2, 12, 16}));

        const std::string like =
            folder.save("like.safetensors", {makeTensor("m.weight", {2, 2}, ramp(4), DType::BF16)});
        const Outcome refused = runCli({"export", fp8Model(), "--like", like, "-o", folder.path("x.safetensors")});
        QCOMPARE(refused.exitCode, 2);
        VERIFY_CONTAINS(refused.err, "part of a quantized weight");
    }

    void aDequantizedFolderIsAPlainModel()
    {
        const std::string model = fp8Model();
        folder.write(model.substr(folder.path().size() + 1) + "/quantize_config.json", "{}");
        QCOMPARE(runCli({"export", model, "--dequantize", "--dtype", "f16", "-o", folder.path("plain/")}).exitCode, 0);
        const CheckpointPtr plain = io::openCheckpoint(folder.path("plain"));
        QVERIFY(plain->schemes.empty());
        QCOMPARE(valuesOf(*plain->find("m.weight")), (Values{1, 2, 12, 16}));
        QVERIFY(!Json::parse(contentOf(folder.path("plain/config.json"))).contains("quantization_config"));
        QVERIFY(!std::filesystem::exists(folder.path("plain/quantize_config.json")));
    }

    void anExportLikeAQuantizedModelIsAPlainModelToo()
    {
        const std::string source = folder.save(
            "source.safetensors", {makeTensor("m.weight", {2, 2}, ramp(4)), makeTensor("m.bias", {2}, {5, 6})});
        QCOMPARE(runCli({"export", source, "--like", fp8Model(), "--dequantize", "-o", folder.path("like/")}).exitCode,
                 0);
        QVERIFY(!Json::parse(contentOf(folder.path("like/config.json"))).contains("quantization_config"));
    }

    void aGgufThatContradictsTheConfigurationGetsNoAllClear()
    {
        SmallLlama llama;
        llama.gguf.setRaw("llama.rope.freq_base", 6, llama.gguf.number(1e4F));
        const std::string gguf = folder.write("heads.gguf", llama.gguf.bytes());
        folder.save("llama/model.safetensors", llama.original);
        const auto diffWith = [&](int heads, double theta) {
            folder.write("llama/config.json",
                         Json{{"num_attention_heads", heads}, {"rope_parameters", {{"rope_theta", theta}}}}.dump());
            return runCli({"diff", folder.path("llama"), gguf});
        };
        QCOMPARE(diffWith(2, 1e4).exitCode, 0);
        QCOMPARE(diffWith(2, 5e5).exitCode, 3);
        VERIFY_CONTAINS(diffWith(4, 1e4).out,
                        "llama.attention.head_count as 2, and config.json gives num_attention_heads as 4");

        // Under this name the GGUF has the configuration's settings too.
        const std::string beside = folder.write("llama/model.gguf", llama.gguf.bytes());
        const std::string source = folder.path("llama/model.safetensors");
        VERIFY_CONTAINS(runCli({"diff", beside, source}).out, "tensorloupe-cli ls " + beside);
        VERIFY_CONTAINS(runCli({"diff", source, beside}).out, "tensorloupe-cli ls " + beside);
    }

    void aSettingThatTheGgufLacksCountsAsItsDefault()
    {
        SmallLlama llama;
        folder.save("lacking/model.safetensors", llama.original);
        const auto diffWith = [&](const Json& config) {
            folder.write("lacking/config.json", config.dump());
            return runCli({"diff", folder.path("lacking"), folder.write("lacking.gguf", llama.gguf.bytes())});
        };
        QCOMPARE(diffWith({{"num_key_value_heads", 2}, {"rope_theta", 1e4}, {"rope_scaling", nullptr}}).exitCode, 0);
        VERIFY_CONTAINS(diffWith({{"num_key_value_heads", 1}}).out, "lacks llama.attention.head_count_kv");
        VERIFY_CONTAINS(diffWith({{"rope_parameters", {{"full_attention", {{"rope_theta", 1e6}}}}}}).out,
                        "lacks llama.rope.freq_base");
        VERIFY_CONTAINS(diffWith({{"rope_scaling", {{"type", "linear"}, {"factor", 8}}}}).out,
                        "rope scaling as none, and config.json as linear by 8");

        const Json llama3{{"rope_scaling", {{"rope_type", "llama3"}, {"factor", 8}}}};
        QCOMPARE(diffWith(llama3).exitCode, 3);
        llama.gguf.add("rope_freqs.weight", {2}, {1, 8});
        QCOMPARE(diffWith(llama3).exitCode, 0);

        llama.gguf.set("llama.rope.scaling.type", "yarn").set("llama.rope.scaling.factor", 4);
        QCOMPARE(diffWith({{"rope_scaling", {{"type", "yarn"}, {"factor", 4}}}}).exitCode, 0);
        QCOMPARE(diffWith({{"rope_scaling", {{"type", "linear"}, {"factor", 4}}}}).exitCode, 3);
        QCOMPARE(diffWith({{"rope_theta", 1e4}}).exitCode, 3);
    }

    void aBiasThatGptqAddsPassesOnlyIfItIsZero()
    {
        const std::string original =
            folder.save("unbiased.safetensors", {makeTensor("m.weight", {8, 8}, Values(64, -1))});
        const auto exitCodeWith = [&](double bias) {
            const std::string model =
                saveModel({makeTensor("m.qweight", {1, 8}, Values(8), DType::I32),
                           makeTensor("m.qzeros", {1, 1}, {0}, DType::I32),
                           makeTensor("m.scales", {1, 8}, Values(8, 1)), makeTensor("m.bias", {8}, Values(8, bias))},
                          {{"quant_method", "gptq"}});
            return runCli({"diff", original, model, "--dequantize"}).exitCode;
        };
        QCOMPARE(exitCodeWith(0), 0);
        QCOMPARE(exitCodeWith(0.5), 1);
    }

    void anExportNamesTheScalesThatItDoesNotApply()
    {
        const std::string model =
            saveModel({makeTensor("a.weight", {1, 1}, {1}, DType::F8E4M3), makeTensor("a.weight_scale", {}, {2}),
                       makeTensor("b.weight", {1, 1}, {448}, DType::BF16), makeTensor("b.weight_scale", {}, {2})},
                      {{"quant_method", "fp8"}});
        VERIFY_CONTAINS(runCli({"export", model, "--dequantize", "-o", folder.path("upcast/")}).err,
                        "will ignore them: b.weight_scale");
    }

    void aGgufListsItsTypesAndExportsAsF32()
    {
        SmallLlama llama;
        const std::string gguf = folder.write("m.gguf", llama.gguf.setTokens(100).set("general.file_type", 7).bytes());
        const Json listed = runCli({"ls", gguf, "--include", "token_embd.weight", "--json"}).json()["tensors"][0];
        QVERIFY(listed["dtype"] == "Q8_0" && listed["bytes"] == 32 * 34);

        const Outcome exported = runCli({"export", gguf, "-o", folder.path("f32.safetensors")});
        VERIFY_CONTAINS(exported.out, "20.2 KiB");
        VERIFY_CONTAINS(exported.err, "tokenizer.ggml.tokens");
        QVERIFY(io::openCheckpoint(folder.path("f32.safetensors"))->metadata.child("general.file_type") == nullptr);
        QCOMPARE(runCli({"diff", gguf, folder.path("f32.safetensors"), "--rule", "exact"}).exitCode, 0);

        // Like its original, it gets the original's names and order of rows.
        const std::string original = folder.save("llama.safetensors", llama.original);
        QCOMPARE(runCli({"export", gguf, "--like", original, "-o", folder.path("back.safetensors")}).exitCode, 0);
        QCOMPARE(runCli({"diff", original, folder.path("back.safetensors"), "--limit", "*=0.01"}).exitCode, 0);
        QCOMPARE(runCli({"diff", folder.path("back.safetensors"), gguf}).exitCode, 0);
    }
};

TL_SUITE(DequantizeTest)

} // namespace tl::test

#include "dequantize_test.moc"
