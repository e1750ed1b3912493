#include "io/open/open.h"
#include "model/lora/update_figures.h"
#include "model/reduce/cpu_reducer.h"
#include "tests/support/files.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"

namespace tl::test {

class AdapterTest : public QObject {
    Q_OBJECT

    std::unique_ptr<TempFolder> m_folder;
    const std::string m_whole = trainingFixture("whole.safetensors");

    /// Their product is [[1, 2], [3, 6]].
    static std::vector<Tensor> factorsOf(const std::string& module)
    {
        return {makeTensor("base_model.model." + module + ".lora_A.weight", {1, 2}, {1, 2}),
                makeTensor("base_model.model." + module + ".lora_B.weight", {2, 1}, {1, 3})};
    }

    std::string saveAdapter(const std::vector<Tensor>& tensors, const std::string& settings = {}) const
    {
        m_folder->write("lora/adapter_config.json", R"({"peft_type": "LORA", "lora_alpha": 2)" + settings + "}");
        m_folder->save("lora/adapter_model.safetensors", tensors);
        return m_folder->path("lora");
    }

    CheckpointPtr merged(const std::vector<Tensor>& base, const std::string& adapter) const
    {
        return io::openCheckpoint(m_folder->save("base/model.safetensors", base), {}, io::FolderScope::Model,
                                  {.adapter = adapter});
    }

    Values mergedSquare(const std::vector<Tensor>& adapter, const std::string& settings = {}) const
    {
        return valuesOf(
            *merged({makeTensor("h.0.q.weight", {2, 2}, {1, 0, 0, 0}, DType::BF16)}, saveAdapter(adapter, settings))
                 ->find("h.0.q.weight"));
    }

private slots:
    void init() { m_folder = std::make_unique<TempFolder>(); }

    void theScaleFollowsTheConfiguration()
    {
        QCOMPARE(mergedSquare(factorsOf("h.0.q")), (Values{3, 4, 6, 12}));
        QCOMPARE(mergedSquare(factorsOf("transformer.h.0.q")), (Values{3, 4, 6, 12}));
        QCOMPARE(mergedSquare(factorsOf("h.0.q"), R"(, "fan_in_fan_out": true)"), (Values{3, 6, 4, 12}));
        QCOMPARE(mergedSquare(factorsOf("h.0.q"), R"(, "alpha_pattern": {"0": 9, "0.q": 1, "q": 5})"),
                 (Values{2, 2, 3, 6}));
    }

    void aDoraRescalesEachRow()
    {
        std::vector<Tensor> tensors = factorsOf("h.0.q");
        tensors.push_back(makeTensor("base_model.model.h.0.q.lora_magnitude_vector", {2}, {10, 0}));
        QCOMPARE(mergedSquare(tensors, R"(, "use_dora": true)"), (Values{6, 8, 0, 0}));
        VERIFY_CONTAINS(errorOf([&] { mergedSquare(tensors); }), "use_dora");
    }

    void layersThatAreNotSquareOverruleTheFlag()
    {
        std::vector<Tensor> tensors = factorsOf("h.0.q");
        tensors.push_back(makeTensor("base_model.model.h.0.up.lora_A.weight", {1, 1}, {1}));
        tensors.push_back(makeTensor("base_model.model.h.0.up.lora_B.weight", {2, 1}, {1, 1}));
        const CheckpointPtr model =
            merged({makeTensor("h.0.q.weight", {2, 2}, Values(4)), makeTensor("h.0.up.weight", {1, 2}, {0, 0})},
                   saveAdapter(tensors));
        QCOMPARE(valuesOf(*model->find("h.0.q.weight")), (Values{2, 6, 4, 12}));
    }

    void theBiasesOfTheBaseOverruleTheFlag()
    {
        const CheckpointPtr model =
            merged({makeTensor("h.0.q.weight", {2, 2}, Values(4)), makeTensor("h.0.up.weight", {1, 2}, {0, 0}),
                    makeTensor("h.0.up.bias", {2}, {0, 0})},
                   saveAdapter(factorsOf("h.0.q")));
        QCOMPARE(valuesOf(*model->find("h.0.q.weight")), (Values{2, 6, 4, 12}));
    }

    void onlyBlocksOfItsOwnStackSpeakForASquareWeight()
    {
        const auto mergedInto = [&](const std::string& module, const std::string& settings) {
            return merged({makeTensor(module + ".weight", {2, 2}, Values(4)),
                           makeTensor("h.0.up.weight", {1, 2}, {0, 0}), makeTensor("h.0.up.bias", {2}, {0, 0})},
                          saveAdapter(factorsOf(module), settings));
        };
        QCOMPARE(valuesOf(*mergedInto("h.1.q", {})->find("h.1.q.weight")), (Values{2, 6, 4, 12}));
        QCOMPARE(valuesOf(*mergedInto("head.0", {})->find("head.0.weight")), (Values{2, 4, 6, 12}));
        VERIFY_CONTAINS(mergedInto("head.0", R"(, "fan_in_fan_out": true)")->warnings.at(0), "taken as [out, in]");
    }

    void aMergedExportOfAQuantizedBaseIsNoLongerQuantized()
    {
        m_folder->write("base/config.json", R"({"quantization_config": {"quant_method": "fp8"}})");
        m_folder->save("base/model.safetensors", {makeTensor("h.0.q.weight", {2, 2}, {1, 0, 0, 0}, DType::F8E4M3),
                                                  makeTensor("h.0.q.weight_scale", {}, {2})});
        const Outcome outcome = runCli({"export", m_folder->path("base"), "--adapter", saveAdapter(factorsOf("h.0.q")),
                                        "--dequantize", "-o", m_folder->path("out") + "/"});
        QCOMPARE(outcome.exitCode, 0);
        QCOMPARE(valuesOf(*io::openCheckpoint(m_folder->path("out"))->find("h.0.q.weight")), (Values{4, 4, 6, 12}));
        QVERIFY(!nlohmann::json::parse(contentOf(m_folder->path("out/config.json"))).contains("quantization_config"));
    }

    void kohyaNamesHaveUnderscores()
    {
        const std::string adapter =
            m_folder->save("style.safetensors", {makeTensor("lora_unet_to_out_0.lora_down.weight", {1, 2}, {1, 2}),
                                                 makeTensor("lora_unet_to_out_0.lora_up.weight", {1, 1}, {1}),
                                                 makeTensor("lora_unet_to_out_0.alpha", {}, {0.5})});
        const Tensor weight = makeTensor("to_out.0.weight", {1, 2, 1, 1}, {1, 1});
        QCOMPARE(valuesOf(merged({weight}, adapter)->tensors.front()), (Values{1.5, 2}));
        VERIFY_CONTAINS(errorOf([&] { merged({weight, makeTensor("to.out_0.weight", {1, 2}, {1, 1})}, adapter); }),
                        "could be meant for");
    }

    void whatASumWouldGetWrongIsRefused()
    {
        const auto refusal = [&](const std::vector<Tensor>& tensors, const std::string& settings = {}) {
            return errorOf([&] { mergedSquare(tensors, settings); });
        };
        VERIFY_CONTAINS(refusal(factorsOf("h.1.k")), "'h.1.k': the base has no weight");
        VERIFY_CONTAINS(refusal({factorsOf("h.0.q").front()}), "lacks its lora_B");
        VERIFY_CONTAINS(refusal({factorsOf("h.0.q").front(),
                                 makeTensor("base_model.model.h.0.q.lora_B.weight", {3, 1}, {1, 2, 3})}),
                        "its update is [3, 2]");
        VERIFY_CONTAINS(refusal(factorsOf("h.0.q"), R"(, "init_lora_weights": "pissa_niter_4")"), "pissa");
        VERIFY_CONTAINS(refusal(factorsOf("h.0.q"), R"(, "target_parameters": ["experts"])"), "target_parameters");
        for (const std::string name : {"h.0.q.lora_E", "score.weight"}) {
            std::vector<Tensor> tensors = factorsOf("h.0.q");
            tensors.push_back(makeTensor("base_model.model." + name, {1}, {1}));
            VERIFY_CONTAINS(refusal(tensors), name);
        }
    }

    void aTiedHeadComesBackWhenItIsAdapted()
    {
        m_folder->write("base/config.json", "{}");
        const CheckpointPtr model =
            merged({makeTensor("model.embed_tokens.weight", {2, 2}, {1, 1, 1, 1})}, saveAdapter(factorsOf("lm_head")));
        QCOMPARE(valuesOf(*model->find("lm_head.weight")), (Values{3, 5, 7, 13}));
        QCOMPARE(valuesOf(*model->find("model.embed_tokens.weight")), (Values{1, 1, 1, 1}));
        VERIFY_CONTAINS(model->warnings.front(), "tied");
    }

    void singularValuesShowTheUsedRank()
    {
        const std::string adapter = saveAdapter({makeTensor("q.lora_A.weight", {3, 3}, {0, 3, 0, 4, 0, 0, 8, 0, 0}),
                                                 makeTensor("q.lora_B.weight", {3, 3}, {1, 0, 0, 0, 0, 0, 0, 1, 1})});
        CpuReducer reducer;
        const CheckpointPtr alone = io::openCheckpoint(adapter);
        const UpdateFigures figures = measureUpdate(*alone->tensors.front().update, reducer, {});
        VERIFY_NEAR(figures.singularValues[0], 8, 1e-9);
        VERIFY_NEAR(figures.singularValues[1], 2, 1e-9);
        VERIFY_NEAR(figures.singularValues[2], 0, 1e-6);
        VERIFY_NEAR(figures.norm, std::sqrt(68), 1e-6);
        QVERIFY(figures.usedRank() == 2 && !figures.baseNorm);
    }

    void diffTellsAMergeFromItsBase()
    {
        const std::string adapter = trainingFixture("lora");
        QCOMPARE(runCli({"diff", m_whole, trainingFixture("merged.safetensors"), "--adapter", adapter}).exitCode, 0);
        QCOMPARE(runCli({"diff", m_whole, m_whole, "--adapter", adapter}).exitCode, 1);
    }

    void anUpdateNearTheRoundingOfBf16MustStillBeMerged()
    {
        const std::string base =
            m_folder->save("base.safetensors", {makeTensor("q.weight", {2, 2}, {256, 256, 256, 1}, DType::BF16)});
        const std::string adapter = saveAdapter(
            {makeTensor("q.lora_A.weight", {1, 2}, {0.3, 0.3}), makeTensor("q.lora_B.weight", {2, 1}, {0.1, 0.1})});
        QCOMPARE(runCli({"diff", base, base, "--adapter", adapter}).exitCode, 1);
    }

    void anExportedMergeIsAModel()
    {
        std::vector<Tensor> tensors = factorsOf("q");
        tensors.push_back(makeTensor("base_model.model.head.weight", {1}, {7}));
        const std::string base = m_folder->save(
            "base/model.safetensors", {makeTensor("head.weight", {1}, {1}), makeTensor("q.weight", {2, 2}, Values(4))});
        const std::string adapter = saveAdapter(tensors);
        QCOMPARE(runCli({"export", base, "--adapter", adapter, "-o", m_folder->path("out/")}).exitCode, 0);
        const CheckpointPtr written = io::openCheckpoint(m_folder->path("out/model.safetensors"));
        QCOMPARE(valuesOf(*written->find("head.weight")), Values{7});
        QCOMPARE(valuesOf(*written->find("q.weight")), (Values{2, 4, 6, 12}));
        QCOMPARE(runCli({"export", base, "--adapter", adapter, "-o", adapter + "/adapter_model.safetensors", "--force"})
                     .exitCode,
                 2);
    }
};

TL_SUITE(AdapterTest)

} // namespace tl::test

#include "adapter_test.moc"
