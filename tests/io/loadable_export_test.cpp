#include "io/base/json/json_writer.h"
#include "io/export/writer.h"
#include "io/open/open.h"
#include "model/reduce/cpu_reducer.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"

#include <nlohmann/json.hpp>

#include <filesystem>

namespace tl::test {

/// What an export needs, besides the right values, to load where it is meant to.
class LoadableExportTest : public QObject {
    Q_OBJECT

    std::optional<TempFolder> m_folder;
    std::string m_warnings;

    CheckpointPtr exported(const CheckpointPtr& source, ExportRequest request, const std::string& output)
    {
        request.output = m_folder->path(output);
        CpuReducer cpu;
        Progress progress;
        m_warnings.clear();
        for (const std::string& warning :
             io::prepareExport(source, request.selection.apply(*source), request)->writeAndCheck(cpu, progress, {}))
            m_warnings += warning + "\n";
        return io::openCheckpoint(request.output);
    }

    Names strippedNames(const Names& names)
    {
        std::vector<Tensor> tensors;
        for (const std::string& name : names)
            tensors.push_back(makeTensor(name, {}, {1}));
        return namesOf(
            allTensors(*exported(makeCheckpoint(tensors), {.stripWrappers = true, .force = true}, "names.pt")));
    }

    static std::string metadataText(const CheckpointPtr& checkpoint)
    {
        return io::JsonWriter(io::JsonWriter::Escaping::Minimal).value(checkpoint->metadata).take();
    }

private slots:
    void init() { m_folder.emplace(); }

    void aFolderTakesItsCompanionsAndARightConfig()
    {
        m_folder->save("in/model.safetensors", {makeTensor("w", {}, {1})});
        m_folder->write("in/tokenizer.json", "tokens");
        m_folder->write("in/1_Pooling/config.json", "{}");
        m_folder->write("in/trainer_state.json", "{}");
        m_folder->write("in/config.json",
                        R"({"torch_dtype": "float32", "limit": [-Infinity, "NaN"],)"
                        R"("vision": {"dtype": "float32"}, "quantization_config": {"dtype": "float16"}})");
        const CheckpointPtr out = exported(io::openCheckpoint(m_folder->path("in")), {.dtype = "bf16"}, "out/");
        QCOMPARE(out->metadata.child("format")->text, "pt");
        QCOMPARE(contentOf(m_folder->path("out/tokenizer.json")), "tokens");
        QCOMPARE(contentOf(m_folder->path("out/1_Pooling/config.json")), "{}");
        VERIFY_CONTAINS(m_warnings, "not copied to the new folder: trainer_state.json");
        std::string config = contentOf(m_folder->path("out/config.json"));
        std::erase_if(config, [](char c) { return c == ' ' || c == '\n'; });
        QCOMPARE(config, R"({"torch_dtype":"bfloat16","limit":[-Infinity,"NaN"],"vision":{"dtype":"bfloat16"},)"
                         R"("quantization_config":{"dtype":"float16"}})");
    }

    void aMemberOfAPipelineKeepsItsFileNameAndLosesItInItsTensors()
    {
        m_folder->save("pipe/unet/diffusion_pytorch_model.fp16.safetensors", {makeTensor("w", {}, {1})});
        m_folder->save("pipe/vae/diffusion_pytorch_model.safetensors", {makeTensor("w", {}, {2})});
        m_folder->write("pipe/unet/config.json", R"({"_class_name": "UNet"})");
        exported(io::openCheckpoint(m_folder->path("pipe")), {.root = "unet", .stripWrappers = true}, "out/");
        QCOMPARE(namesOf(allTensors(*io::openCheckpoint(m_folder->path("out/diffusion_pytorch_model.safetensors")))),
                 Names{"w"});
        QCOMPARE(contentOf(m_folder->path("out/config.json")), R"({"_class_name": "UNet"})");
    }

    void peftNamesBecomeThoseThatLoad()
    {
        const std::string layer = "module.base_model.model.q.";
        QCOMPARE(strippedNames({layer + "base_layer.weight", layer + "lora_A.fr.weight",
                                layer + "lora_magnitude_vector.fr.weight", "base_model.model.head.weight"}),
                 (Names{"q.weight", "base_model.model.q.lora_A.weight", "base_model.model.q.lora_magnitude_vector",
                        "head.weight"}));
        const Names saved{"base_model.model.q.lora_A.weight", "base_model.model.classifier.weight"};
        QCOMPARE(strippedNames(saved), saved);
    }

    void hashesGoAndTiesFollowTheirNames()
    {
        const std::string header =
            R"({"__metadata__":{"modelspec.hash_sha256":"0x1","ss_sd_model_hash":"2","a.head":"a.w"},)"
            R"("a.w":{"dtype":"U8","shape":[],"data_offsets":[0,1]}})";
        const CheckpointPtr source = io::openCheckpoint(m_folder->write("in", safetensorsBytes(header, "x")));
        QCOMPARE(metadataText(exported(source, {.root = "a"}, "out.safetensors")),
                 R"({"head":"w","ss_sd_model_hash":"2"})");
        VERIFY_CONTAINS(m_warnings, "modelspec.hash_sha256");
    }

    void largeMetadataGoesIntoOneShard()
    {
        const CheckpointPtr source =
            makeCheckpoint({makeTensor("a", {}, {1}), makeTensor("b", {}, {1}), makeTensor("c", {}, {1})});
        const CheckpointPtr out =
            exported(source, {.metadata = {"notes=" + std::string(5000, 'x')}, .maxShardSize = "1KB"}, "out/");
        QCOMPARE(out->metadata.child("notes")->text.size(), 5000U);
        QVERIFY(std::filesystem::file_size(m_folder->path("out/model-00002-of-00002.safetensors")) < 1000);
    }

    void aCastSparesWhatIsKeptAndSaysWhatItFlushes()
    {
        const CheckpointPtr source = makeCheckpoint(
            {makeTensor("norm", {1}, {1e-9}), makeTensor("variance", {1}, {1e-9}), makeTensor("w", {1}, {1})});
        const CheckpointPtr out =
            exported(source, {.renames = {"zzz=y"}, .dtype = "fp16", .keptDtypes = {"n*", "typo"}}, "out.safetensors");
        QCOMPARE(out->find("norm")->dtype, DType::F32);
        QCOMPARE(out->find("w")->dtype, DType::F16);
        QCOMPARE(m_warnings,
                 "the rename rule 'zzz=y' changes no name\nthe pattern 'typo' finds no tensor whose dtype to keep\n"
                 "the cast to F16 flushes values to zero in 'variance' (1 value)\n");
    }

    void aCorruptSourceIsNotCopiedInSilence()
    {
        std::string bytes = contentOf(fixture("bare.pt"));
        bytes[bytes.find(denseBytesOf(openBytes(bytes)->tensors.at(0)))] ^= 1;
        exported(openBytes(bytes), {}, "out.pt");
        VERIFY_CONTAINS(m_warnings, "the source is corrupt");
    }

    void extrasGoOnlyByName()
    {
        std::vector tensors{makeTensor("m.weight", {}, {1}), makeTensor("m.cache", {}, {2})};
        tensors[1].isExtra = true;
        const CheckpointPtr source = makeCheckpoint(tensors);
        QCOMPARE(namesOf(allTensors(*exported(source, {.selection = {{"m.*"}}}, "a.pt"))), Names{"m.weight"});
        VERIFY_CONTAINS(m_warnings, "selected by name: m.cache");
        QCOMPARE(exported(source, {.selection = {{"m.*", "*cache"}}}, "b.pt")->tensors.size(), 2U);
    }

    void theStructureOfAnyPickleSurvives_data()
    {
        QTest::addColumn<QString>("file");
        for (const char* name :
             {"training.ckpt", "views.pt", "sparse.pt", "quantized.pt", "special.pt", "module.pt", "bare.pt",
              "legacy_module.pt", "python2.pth", "big_endian.pt", "plain_5.pkl", "dtypes.pt", "wrapped.pkl"})
            QTest::newRow(name) << name;
    }
    void theStructureOfAnyPickleSurvives()
    {
        QFETCH(QString, file);
        const CheckpointPtr source = io::openCheckpoint(fixture(file.toStdString()));
        const CheckpointPtr out = exported(source, {.keepStructure = true}, "bare.pt");
        QCOMPARE(namesOf(allTensors(*out)), namesOf(allTensors(*source)));
        QCOMPARE(metadataText(out), metadataText(source));
        QCOMPARE(out->ties, source->ties);
        for (const Tensor& tensor : source->tensors)
            QVERIFY2(!tensor.source || denseBytesOf(tensor) == denseBytesOf(*out->find(tensor.name)),
                     tensor.name.c_str());
    }

    void aKeptStructureTakesCastsAndOmissions()
    {
        const CheckpointPtr source = io::openCheckpoint(fixture("module.pt"));
        const std::string first = source->tensors[0].name;
        const std::string second = source->tensors[1].name;
        const CheckpointPtr out =
            exported(source, {.selection = {.exclude = {second}}, .dtype = "f64", .keepStructure = true}, "out.pt");
        QCOMPARE(out->tensors.size(), source->tensors.size() - 1);
        QCOMPARE(out->find(first)->dtype, DType::F64);
        QCOMPARE(valuesOf(*out->find(first)), valuesOf(source->tensors[0]));
        VERIFY_CONTAINS(errorOf([&] { exported(source, {.keepStructure = true}, "out.npz"); }), "only a PyTorch file");
    }

    void aKeptStructureKeepsItsCountOfSteps()
    {
        const std::string flat = m_folder->path("flat.pt");
        exported(makeCheckpoint({makeTensor("0.step", {}, {1001}), makeTensor("0.exp_avg", {1}, {1})}), {}, "flat.pt");
        const CheckpointPtr out =
            exported(io::openCheckpoint(flat), {.dtype = "bf16", .keepStructure = true}, "out.pt");
        QCOMPARE(valuesOf(*out->find("0.step")), Values{1001});
        QCOMPARE(out->find("0.exp_avg")->dtype, DType::BF16);
    }

    void theFilesOfAnEarlierModelAreNamed()
    {
        m_folder->save("in/model.safetensors", {makeTensor("w", {}, {1})});
        m_folder->write("in/config.json", R"({"dtype": "float32"})");
        m_folder->save("out/adapter_model.safetensors", {makeTensor("w", {}, {1})});
        m_folder->write("out/adapter_config.json", "{}");
        exported(io::openCheckpoint(m_folder->path("in")), {.dtype = "bf16", .keptDtypes = {"*"}}, "out/");
        VERIFY_CONTAINS(m_warnings, "may be loaded with the new one: adapter_config.json");
        QCOMPARE(contentOf(m_folder->path("out/config.json")), R"({"dtype": "float32"})");
    }

    void aLinkToOldWeightsIsNotRemoved()
    {
        const CheckpointPtr source = makeCheckpoint({makeTensor("a", {}, {1}), makeTensor("b", {}, {1})});
        m_folder->write("out/config.json", "{}");
        std::filesystem::create_symlink(m_folder->write("store", "old"), m_folder->path("out/model.safetensors"));
        VERIFY_CONTAINS(errorOf([&] { exported(source, {.maxShardSize = "100", .force = true}, "out/"); }),
                        "is a symbolic link");
        QCOMPARE(contentOf(m_folder->path("out/model.safetensors")), "old");
    }

    void shardsWithoutAnIndexLoseTheirFileNames()
    {
        m_folder->save("in/model-00001-of-00002.safetensors", {makeTensor("a", {}, {1})});
        m_folder->save("in/model-00002-of-00002.safetensors", {makeTensor("b", {}, {1})});
        const CheckpointPtr source = io::openCheckpoint(m_folder->path("in"));
        exported(source, {}, "wrapped.pt");
        VERIFY_CONTAINS(m_warnings, "a wrapper prefix is left");
        QCOMPARE(namesOf(allTensors(*exported(source, {.stripWrappers = true}, "out.pt"))), (Names{"a", "b"}));
    }

    void otherAdaptersThanLoraGetTheirSavedNames()
    {
        const std::string layer = "base_model.model.q.";
        QCOMPARE(strippedNames({layer + "base_layer.weight", layer + "hada_w1_a.default", layer + "lokr_w2_b.default",
                                "base_model.model.head.modules_to_save.default.weight"}),
                 (Names{"q.weight", layer + "hada_w1_a", layer + "lokr_w2_b", "base_model.model.head.weight"}));
        QCOMPARE(m_warnings, "");
    }

    void castingCodesWithoutTheirScalesIsWarnedOf()
    {
        exported(
            makeCheckpoint({makeTensor("q.weight", {1}, {1}, DType::F8E4M3), makeTensor("q.weight_scale", {}, {2})}),
            {.dtype = "bf16"}, "out.pt");
        VERIFY_CONTAINS(m_warnings, "does not apply scales such as 'q.weight_scale'");
    }

    void anUnknownKindOfAdapterIsKeptOrWarnedOf()
    {
        const std::string name = "base_model.model.q.novel_u";
        const std::string saved = m_folder->save("in/adapter_model.safetensors", {makeTensor(name, {}, {1})});
        QCOMPARE(namesOf(allTensors(*exported(io::openCheckpoint(saved), {.stripWrappers = true}, "out.pt"))),
                 Names{name});
        strippedNames({name + ".default"});
        VERIFY_CONTAINS(m_warnings, "unknown kind of adapter");
    }

    void theModulesOfASentenceModelGoAlongAsFiles()
    {
        m_folder->save("in/model.safetensors", {makeTensor("w", {}, {1})});
        m_folder->save("in/2_Dense/model.safetensors", {makeTensor("linear", {}, {2})});
        m_folder->write("in/modules.json", "[]");
        const CheckpointPtr source = io::openCheckpoint(m_folder->path("in"), {}, io::FolderScope::AllFiles);
        QCOMPARE(namesOf(allTensors(*exported(source, {}, "out/"))), namesOf(allTensors(*source)));
        QCOMPARE(m_warnings, "2_Dense/model.safetensors is copied as it is, whatever is selected or cast\n");
    }
};

TL_SUITE(LoadableExportTest)

} // namespace tl::test

#include "loadable_export_test.moc"
