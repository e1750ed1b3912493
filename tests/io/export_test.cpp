#include "io/export/writer.h"
#include "io/open/open.h"
#include "model/compare/pairing.h"
#include "model/export/comparison_exports.h"
#include "model/reduce/cpu_reducer.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"
#include <filesystem>
#include <nlohmann/json.hpp>

namespace tl::test {

class ExportTest : public QObject {
    Q_OBJECT

    TempFolder m_folder;
    const CheckpointPtr m_source = makeCheckpoint({makeTensor("state_dict.module.fc.weight", {4, 3}, ramp(12)),
                                                   makeTensor("state_dict.module.fc.steps", {}, {7}, DType::I64),
                                                   makeTensor("state_dict.module.norm", {3}, {0.1, 1e5, NAN}),
                                                   makeTensor("optimizer.0", {2}, {1, 2}, DType::BF16)});

    std::unique_ptr<io::Writer> prepared(ExportRequest request, const std::string& output,
                                         const CheckpointPtr& source) const
    {
        request.output = m_folder.path(output);
        return io::prepareExport(source, allTensors(*source), request);
    }

    std::string written(const ExportRequest& request, const std::string& output,
                        const CheckpointPtr& source = nullptr) const
    {
        Progress progress;
        prepared(request, output, source ? source : m_source)->write(progress, {});
        return m_folder.path(output);
    }

    static Names filesIn(const std::string& folder)
    {
        Names names;
        for (const auto& entry : std::filesystem::directory_iterator(folder))
            names.push_back(entry.path().filename());
        std::ranges::sort(names);
        return names;
    }

private slots:
    void rootWrappersAndRenamesApplyInOrder()
    {
        const CheckpointPtr out = io::openCheckpoint(written({.slices = {"*.weight=1:3, ::-2"},
                                                              .root = "state_dict",
                                                              .stripWrappers = true,
                                                              .renames = {"^fc=head"},
                                                              .dtype = "half",
                                                              .metadata = {"by=me"}},
                                                             "a.safetensors"));
        QCOMPARE(namesOf(allTensors(*out)), (Names{"head.steps", "head.weight", "norm"}));
        QCOMPARE(out->find("head.steps")->dtype, DType::I64);
        QCOMPARE(valuesOf(*out->find("head.weight")), (Values{5, 3, 8, 6}));
        QVERIFY(sameValues(valuesOf(*out->find("norm")), {0.0999755859375, INFINITY, NAN}));
        QCOMPARE(out->metadata.child("by")->text, "me");
    }

    void warnsOfWhatRuinsAModel()
    {
        const auto writer = prepared({.dtype = "f16"}, "b.safetensors", m_source);
        VERIFY_CONTAINS(writer->plan().warnings.at(0),
                        "wrapper prefix is left on 'state_dict.module.fc.weight' and 2 other");
        CpuReducer cpu;
        QCOMPARE(valueWarnings(writer->plan(), cpu, {}),
                 (Names{"there is NaN in 'state_dict.module.norm' (1 value)",
                        "the cast to F16 overflows in 'state_dict.module.norm' (1 value)"}));
    }

    void refusesBeforeWritingAnything()
    {
        const Names before = m_folder.entries();
        const auto refusal = [&](const ExportRequest& request, const std::string& output) {
            return errorOf([&] { written(request, output); });
        };
        VERIFY_CONTAINS(refusal({.renames = {"weight|steps=x"}}, "c.pt"), "would both be 'state_dict.module.fc.x'");
        VERIFY_CONTAINS(refusal({.renames = {"^opt=../"}}, "c.npz"), "not safe as a path");
        VERIFY_CONTAINS(refusal({}, "c.npy"), "holds one tensor, and 4 are selected");
        VERIFY_CONTAINS(refusal({}, "c.onnx"), "the extension picks the format");
        VERIFY_CONTAINS(refusal({.maxShardSize = "1GB"}, "c.pt"), "go into a folder");
        VERIFY_CONTAINS(refusal({.dtype = "i8"}, "c.pt"), "expected one of");
        QCOMPARE(m_folder.entries(), before);
    }

    void everyContainerReadsBackEqual()
    {
        for (const char* input : {"dtypes.safetensors", "views.pt", "quantized.pt"}) {
            const CheckpointPtr source = io::openCheckpoint(fixture(input));
            TensorList readable = allTensors(*source);
            std::erase_if(readable, [](const Tensor* tensor) {
                return !tensor->unavailable.empty() || tensor->dtype == DType::C128;
            });
            for (const char* output : {"all.safetensors", "all.pt", "all.npz", "all/"}) {
                Progress progress;
                io::prepareExport(source, readable, {.output = m_folder.path(output), .force = true})
                    ->write(progress, {});
                const CheckpointPtr copy = io::openCheckpoint(m_folder.path(output));
                QVERIFY(copy->warnings.empty() && copy->damage.empty());
                for (const Tensor* tensor : readable)
                    QVERIFY2(copy->find(tensor->name)->shape == tensor->shape &&
                                 sameValues(valuesOf(*copy->find(tensor->name)), valuesOf(*tensor)),
                             tensor->name.c_str());
                QCOMPARE(copy->ties.size(), std::string_view(output) == "all.pt" ? source->ties.size() : 0);
            }
        }
    }

    void aSliceGoesToCsvAndPng()
    {
        const ExportRequest request{.slices = {":2"}, .root = "state_dict.module.fc.weight"};
        QCOMPARE(contentOf(written(request, "slice.csv")), "0,1,2\n3,4,5\n");
        QCOMPARE(contentOf(written(request, "slice.png")).substr(12, 12), std::string("IHDR\0\0\0\3\0\0\0\2", 12));
    }

    void shardsKeepToTheirLimitAndReplaceAnOldModelWhole()
    {
        std::vector<Tensor> tensors;
        for (const char* name : {"a", "b", "c", "d", "e"})
            tensors.push_back(makeTensor(name, {250}, noise(250, tensors.size())));
        m_folder.write("source/config.json",
                       "{\"torch_dtype\": \"float32\", \"text_config\": {\"dtype\": \"float32\"}, \"n\": 1}");
        m_folder.save("source/model.safetensors", tensors);
        const CheckpointPtr source = io::openCheckpoint(m_folder.path("source"));
        m_folder.write("model/notes.txt", "mine");

        const std::string folder = written({.maxShardSize = "2.5KB"}, "model", source);
        QCOMPARE(filesIn(folder).size(), 6U);
        QVERIFY(std::filesystem::file_size(folder + "/model-00001-of-00003.safetensors") <= 2500);
        VERIFY_CONTAINS(errorOf([&] { written({}, "model", source); }), "already exists");
        VERIFY_CONTAINS(errorOf([&] { written({.force = true}, "source", source); }), "an input is never overwritten");

        const Names before = filesIn(folder);
        written({.dtype = "bf16", .maxShardSize = "1300", .force = true}, "model", source);
        QCOMPARE(filesIn(folder), before);
        QCOMPARE(io::openCheckpoint(folder)->find("e")->dtype, DType::BF16);
        QCOMPARE(nlohmann::json::parse(contentOf(folder + "/config.json")).dump(),
                 "{\"n\":1,\"text_config\":{\"dtype\":\"bfloat16\"},\"torch_dtype\":\"bfloat16\"}");
        written({.force = true}, "model", source);
        QCOMPARE(filesIn(folder), (Names{"config.json", "model.safetensors", "notes.txt"}));
    }

    void aShardedDumpKeepsItsOrder()
    {
        const CheckpointPtr dump = io::openCheckpoint(sample("port"));
        const CheckpointPtr shards = io::openCheckpoint(written({.maxShardSize = "50KB"}, "dump", dump));
        QVERIFY(shards->files.size() > 2 && shards->warnings.empty());
        QCOMPARE(namesOf(allTensors(*shards)), namesOf(allTensors(*dump)));
    }

    void aReproductionShowsTheSameDivergence()
    {
        CpuReducer cpu;
        Progress progress;
        Comparison whole = pairTensors(io::openCheckpoint(sample("reference")), io::openCheckpoint(sample("port")), {});
        evaluate(whole, cpu, progress, {});
        io::prepareExport(planReproduction(whole, whole.firstDivergence.value()), {m_folder.path("small.safetensors")})
            ->write(progress, {});
        const CheckpointPtr small = io::openCheckpoint(m_folder.path("small.safetensors"));
        Comparison again = pairTensors(small, small, {.rootA = "a", .rootB = "b"});
        evaluate(again, cpu, progress, {});
        QCOMPARE(again.firstDivergence, 3U);

        const TensorPair& pair = whole.pairs.back();
        VERIFY_NEAR(valuesOf(planDifferences(whole).tensors.back().tensor)[5],
                    valuesOf(*pair.b)[5] - valuesOf(*pair.a)[5], 1e-6);
    }

    void theCommandLineQuotesAndCoversTheSelection()
    {
        const CheckpointPtr source = makeCheckpoint({makeTensor("a.x", {}, {1}), makeTensor("a.y", {}, {1}),
                                                     makeTensor("it's[0]", {}, {1}), makeTensor("z", {}, {1})});
        const Names patterns = patternsCovering(*source, NameTree(*source),
                                                {&source->tensors[0], &source->tensors[1], &source->tensors[2]});
        QCOMPARE((ExportRequest{.selection = {patterns}, .output = "$(x)\n.pt"}.commandLine("in.pt")),
                 "tensorloupe-cli export in.pt --output $'$(x)\\n.pt' --include 'a.*' --include 'it'\\''s[[]0]'");
    }
};

TL_SUITE(ExportTest)

} // namespace tl::test

#include "export_test.moc"
