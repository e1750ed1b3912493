#include "io/open/open.h"
#include "io/pieces/whole_tensors.h"
#include "tests/support/files.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"

#include <filesystem>

namespace tl::test {

class PiecesTest : public QObject {
    Q_OBJECT

    std::unique_ptr<TempFolder> m_folder;

    static CheckpointPtr joined(const std::string& path, io::FolderScope scope = io::FolderScope::Model)
    {
        return io::openCheckpoint(path, {}, scope, {.consolidates = true});
    }

    std::string copyOf(const std::string& name) const { return m_folder->copyIn(trainingFixture(name), name); }

    /// Why a tensor of 4 values cannot be made of these stretches, each a start and a length.
    static std::string faultOf(const std::vector<std::pair<std::uint64_t, std::uint64_t>>& stretches)
    {
        io::WholeTensors wholes;
        for (const auto& [start, length] : stretches)
            wholes.declare("w", DType::F32, {4})
                .boxes.push_back({makeTensor("piece", {length}, ramp(length)), {start}, {length}});
        Checkpoint result;
        wholes.addTo(result, {"rank 1 is missing"});
        return result.tensors.front().unavailable;
    }

private slots:
    void init() { m_folder = std::make_unique<TempFolder>(); }

    void everyLayoutGivesTheWholeModel_data()
    {
        QTest::addColumn<QString>("name");
        for (const char* name : {"dcp", "dcp_zstd", "dcp_safetensors", "net.pt2", "fsdp", "strided", "zero2", "zero3",
                                 "zero3/global_step1", "llama"})
            QTest::newRow(name) << name;
    }

    void everyLayoutGivesTheWholeModel()
    {
        QFETCH(const QString, name);
        const CheckpointPtr pieces = joined(trainingFixture(name.toStdString()));
        const CheckpointPtr whole =
            io::openCheckpoint(trainingFixture(name == "llama" ? "llama.safetensors" : "whole.safetensors"));
        QVERIFY(pieces->damage.empty() && std::ranges::none_of(pieces->unread, &Unread::withholdsAllClear));
        QCOMPARE(std::ranges::count(pieces->tensors, false, &Tensor::isExtra), std::ssize(whole->tensors));
        for (const Tensor& expected : whole->tensors) {
            const Tensor* found = pieces->find((name == "dcp" ? "model." : "") + expected.name);
            QVERIFY2(found != nullptr, expected.name.c_str());
            QCOMPARE(found->shape, expected.shape);
            QCOMPARE(denseBytesOf(*found), denseBytesOf(expected));
        }
    }

    void momentsAreNamedAfterTheirParameters()
    {
        const CheckpointPtr moments = io::openCheckpoint(trainingFixture("moments.safetensors"));
        for (const std::string name : {"fsdp", "zero2", "zero3"}) {
            const CheckpointPtr pieces = joined(trainingFixture(name));
            for (const Tensor& expected : moments->tensors) {
                const Tensor* found = pieces->find(expected.name);
                QVERIFY2(found != nullptr, (name + ": " + expected.name).c_str());
                QCOMPARE("optimizer.state." + found->parameter + ".exp_avg", expected.name);
                QCOMPARE(found->isParameterInferred, name == "fsdp");
                const Values values = valuesOf(*found);
                for (std::size_t i = 0; i < values.size(); ++i)
                    VERIFY_NEAR(values[i], valuesOf(expected)[i], 1e-6);
            }
        }
    }

    void withoutTheFlagThePiecesKeepTheirNames()
    {
        const Outcome listed = runCli({"ls", trainingFixture("llama")});
        QCOMPARE(listed.exitCode, 0);
        VERIFY_CONTAINS(listed.out, "consolidated.01.norm.weight");
        VERIFY_CONTAINS(listed.err, "--consolidate gives whole tensors");
        VERIFY_CONTAINS(runCli({"ls", trainingFixture("strided/model_rank1.pt")}).err, "only one file of");
        VERIFY_CONTAINS(runCli({"ls", trainingFixture("whole.safetensors"), "--consolidate"}).err, "has no effect");
    }

    void aLostFileIsNamedAndLeavesGaps_data()
    {
        QTest::addColumn<QString>("file");
        QTest::addColumn<QString>("said");
        QTest::newRow("dcp") << "dcp/__3_0.distcp" << "__3_0.distcp is missing";
        QTest::newRow("safetensors") << "dcp_safetensors/shard-00002-model-00001-of-00001.safetensors"
                                     << "rank 1 is missing";
        QTest::newRow("fsdp") << "fsdp/model_world_size_3_rank_2.pt" << "rank 2 is missing";
        QTest::newRow("unsized") << "strided/model_rank3.pt" << "no piece holds";
        QTest::newRow("zero2") << "zero2/global_step1/zero_pp_rank_0_mp_rank_00_optim_states.pt" << "rank 0 is missing";
        QTest::newRow("zero3") << "zero3/global_step1/zero_pp_rank_2_mp_rank_00_optim_states.pt" << "rank 2 is missing";
        QTest::newRow("llama") << "llama/consolidated.01.pth" << "consolidated.01.pth";
    }

    void aLostFileIsNamedAndLeavesGaps()
    {
        QFETCH(const QString, file);
        QFETCH(const QString, said);
        const std::string folder = copyOf(file.section('/', 0, 0).toStdString());
        const CheckpointPtr sound = joined(trainingFixture(file.section('/', 0, 0).toStdString()));
        std::filesystem::remove(m_folder->path(file.toStdString()));
        const CheckpointPtr pieces = joined(folder);
        QVERIFY(std::ranges::any_of(pieces->tensors, &Tensor::damaged));
        for (const Tensor& tensor : pieces->tensors) {
            if (!tensor.damaged)
                QCOMPARE(denseBytesOf(tensor), denseBytesOf(*sound->find(tensor.name)));
        }
        const Outcome checked = runCli({"check", folder, "--consolidate"});
        QCOMPARE(checked.exitCode, 2);
        VERIFY_CONTAINS(checked.err, said.toStdString());
        QCOMPARE(runCli({"export", folder, "--consolidate", "-o", m_folder->path("out.safetensors")}).exitCode, 2);
        QVERIFY(!std::filesystem::exists(m_folder->path("out.safetensors")));
    }

    void anUnfinishedSaveIsRefused()
    {
        const std::string folder = copyOf("dcp");
        std::filesystem::resize_file(folder + "/__1_0.distcp", 100);
        VERIFY_CONTAINS(joined(folder)->damage.front().cause(), "__1_0.distcp is truncated");
        std::filesystem::remove(folder + "/.metadata");
        VERIFY_CONTAINS(errorOf([&] { joined(folder); }), "never finished");
    }

    void anOlderTagNeverStandsInForTheLatest()
    {
        const std::string folder = copyOf("zero2");
        m_folder->write("zero2/latest", "global_step2\n");
        VERIFY_CONTAINS(errorOf([&] { joined(folder); }), "names global_step2/");
        QCOMPARE(runCli({"check", folder}).exitCode, 2);
        const std::string states = "mp_rank_00_model_states.pt";
        m_folder->write("zero2/global_step2/" + states, contentOf(folder + "/global_step1/" + states));
        VERIFY_CONTAINS(errorOf([&] { joined(folder); }), "no *_optim_states.pt");
    }

    void ranksOfTwoStepsAreDamage()
    {
        const std::string file = copyOf("zero2") + "/global_step1/zero_pp_rank_1_mp_rank_00_optim_states.pt";
        std::string bytes = contentOf(file);
        const std::string one = denseBytesOf(makeTensor("step", {}, {1}));
        bytes.replace(bytes.find(one + "PK"), one.size(), denseBytesOf(makeTensor("step", {}, {2})));
        m_folder->write("zero2/global_step1/zero_pp_rank_1_mp_rank_00_optim_states.pt", bytes);
        VERIFY_CONTAINS(joined(m_folder->path("zero2"))->damage.at(0).cause(), "not of one save");
    }

    void namesShowAMissingRankWithoutTheFlagToo()
    {
        std::filesystem::remove(copyOf("fsdp") + "/model_world_size_3_rank_2.pt");
        const Outcome checked = runCli({"check", m_folder->path("fsdp")});
        QCOMPARE(checked.exitCode, 2);
        VERIFY_CONTAINS(checked.err, "rank 2 of model_world_size_3_rank_*.pt");
        VERIFY_CONTAINS(runCli({"ls", trainingFixture("llama/consolidated.00.pth")}).err, "only one file of");
    }

    void aFlippedBitInAChunkFailsItsChecksum()
    {
        const std::string folder = copyOf("dcp");
        const std::string row = denseBytesOf(*joined(folder)->find("model.up.weight")).substr(0, 20);
        std::string bytes = contentOf(folder + "/__0_0.distcp");
        bytes.at(bytes.find(row)) ^= 1;
        m_folder->write("dcp/__0_0.distcp", bytes);
        const Outcome checked = runCli({"check", folder, "--json"});
        QCOMPARE(checked.exitCode, 1);
        QVERIFY(checked.json()["findings"][0]["name"] == "model.up.weight");
    }

    void aNanInASpareCopyIsFound()
    {
        const std::string folder = copyOf("llama");
        const std::string norm = denseBytesOf(*joined(folder)->find("norm.weight"));
        std::string bytes = contentOf(folder + "/consolidated.01.pth");
        m_folder->write("llama/consolidated.01.pth", bytes.replace(bytes.find(norm), 4, "\xFF\xFF\xFF\xFF"));
        const Outcome measured = runCli({"stats", folder, "--consolidate"});
        VERIFY_CONTAINS(measured.err, "different copies of norm.weight");
        VERIFY_CONTAINS(measured.err, "spare copies");
        const Outcome checked = runCli({"check", folder, "--consolidate"});
        QCOMPARE(checked.exitCode, 1);
        VERIFY_CONTAINS(checked.out, "consolidated.01.norm.weight  nan");
    }

    void whatCannotBeJoinedIsRefused()
    {
        const std::string llama = copyOf("llama");
        m_folder->write("llama/params.json", R"({"n_kv_heads": 1})");
        VERIFY_CONTAINS(errorOf([&] { joined(llama); }), "fewer key heads");
        const std::string zero = copyOf("zero2") + "/global_step1/";
        std::filesystem::copy(zero + "mp_rank_00_model_states.pt", zero + "mp_rank_01_model_states.pt");
        VERIFY_CONTAINS(errorOf([&] { joined(zero); }), "tensor-parallel");
        const std::string mixed = copyOf("zero3") + "/global_step1/";
        const std::string file = "zero_pp_rank_1_mp_rank_00_optim_states.pt";
        std::filesystem::copy(zero + file, mixed + file, std::filesystem::copy_options::overwrite_existing);
        VERIFY_CONTAINS(errorOf([&] { joined(mixed); }), "not of one save");
    }

    void piecesMustCoverTheirTensorOnce()
    {
        QCOMPARE(faultOf({{2, 2}, {0, 2}, {0, 2}, {4, 0}}), "");
        QCOMPARE(faultOf({{0, 3}}), "no piece holds 1 of its 4 values: rank 1 is missing");
        QCOMPARE(faultOf({{0, 2}, {1, 2}}), "its pieces overlap");
        VERIFY_CONTAINS(faultOf({{0, 2}, {3, 2}}), "does not fit");
    }

    void anExportIsTheModelAlone()
    {
        const std::string output = m_folder->path("model.safetensors");
        QCOMPARE(runCli({"export", trainingFixture("zero3"), "--consolidate", "-o", output}).exitCode, 0);
        QVERIFY(runCli({"diff", output, trainingFixture("whole.safetensors"), "--json"}).json()["verdict"] ==
                "identical");
        QCOMPARE(runCli({"diff", trainingFixture("whole.safetensors"), output}).exitCode, 0);
    }

    void severalCheckpointsInOneFolderTakeTheirPaths()
    {
        m_folder->copyIn(trainingFixture("dcp_zstd"), "run/actor");
        m_folder->copyIn(trainingFixture("fsdp"), "run/critic");
        const CheckpointPtr both = joined(m_folder->path("run"));
        QCOMPARE(denseBytesOf(*both->find("actor.up.weight")), denseBytesOf(*both->find("critic.up.weight")));
    }
};

TL_SUITE(PiecesTest)

} // namespace tl::test

#include "pieces_test.moc"
