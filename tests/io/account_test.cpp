#include "io/base/python_line.h"
#include "io/open/open.h"
#include "model/tensor/selection.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"

#include <nlohmann/json.hpp>

#include <filesystem>

namespace tl::test {

/// All that a file or folder holds is either listed or in the checkpoint's account.
class AccountTest : public QObject {
    Q_OBJECT

    std::optional<TempFolder> m_folder;

    std::string saveOne(const std::string& path, const std::string& name, double value = 1)
    {
        return m_folder->save(path, {makeTensor(name, {2}, {value, 2})});
    }

    CheckpointPtr opened(const std::string& path, io::FolderScope scope = io::FolderScope::Model) const
    {
        return io::openCheckpoint(m_folder->path(path), {}, scope);
    }

    static Names listed(const CheckpointPtr& checkpoint) { return namesOf(allTensors(*checkpoint)); }

    static Names unreadNames(const CheckpointPtr& checkpoint, bool withholdsAllClear)
    {
        Names names;
        for (const Unread& entry : checkpoint->unread) {
            if (entry.withholdsAllClear() == withholdsAllClear)
                names.push_back(entry.name);
        }
        return names;
    }

    static std::string pickledText(const std::string& text) { return "X" + littleEndianBytes(text.size(), 4) + text; }
    static std::string pickledBytes(const std::string& bytes)
    {
        return "B" + littleEndianBytes(bytes.size(), 4) + bytes;
    }

    /// A reference to the storage `0`, which has one float.
    static std::string pickledStorage()
    {
        return "(" + pickledText("storage") + "ctorch\nFloatStorage\n" + pickledText("0") + pickledText("cpu") +
               "K\1tQ";
    }

private slots:
    void init() { m_folder.emplace(); }

    void filesBesideAModelAreNamedOrRead()
    {
        saveOne("run/model.safetensors", "w");
        saveOne("run/head/dense.safetensors", "w");
        saveOne("run/.backup.safetensors", "w");
        saveOne("run/.git/lfs/objects/1234", "w");
        m_folder->write("run/optimizer.pt", contentOf(fixture("bare.pt")));
        m_folder->write("run/training_args.bin", "\x80\2}.");
        m_folder->write("run/export.onnx", std::string("\x08\x07\x12\0\0\0\0\0\0\0\0\1", 12));
        m_folder->write("run/config.json", "{}");

        const CheckpointPtr model = opened("run");
        QCOMPARE(listed(model), Names{"w"});
        QCOMPARE(unreadNames(model, false),
                 (Names{".backup.safetensors", "export.onnx", "head/dense.safetensors", "optimizer.pt"}));
        QCOMPARE(unreadNames(model, true), Names{});

        const CheckpointPtr whole = opened("run", io::FolderScope::AllFiles);
        QCOMPARE(listed(whole), (Names{".backup.w", "head/dense.w", "optimizer", "w"}));
        QCOMPARE(unreadNames(whole, true), Names{"export.onnx"});
        QVERIFY(Selection{.exclude = {"*.onnx"}}.unreadOf(*whole).empty());
        QCOMPARE(Selection{.include = {"w"}}.unreadOf(*whole).size(), 1U);
    }

    void aSingleFileWinsOverAStaleIndex()
    {
        saveOne("m/model.safetensors", "w", 7);
        saveOne("m/model-00001-of-00001.safetensors", "w", 8);
        m_folder->write("m/model.safetensors.index.json",
                        R"({"weight_map": {"w": "model-00001-of-00001.safetensors"}})");
        const CheckpointPtr model = opened("m");
        QCOMPARE(valuesOf(model->tensors.at(0)), (Values{7, 2}));
        QCOMPARE(unreadNames(model, false), Names{"model-00001-of-00001.safetensors"});
    }

    void aTensorThatTheIndexForgetsIsAccountedFor()
    {
        m_folder->save("m/one.safetensors", {makeTensor("w", {}, {1}), makeTensor("stray", {}, {NAN})});
        m_folder->write("m/model.safetensors.index.json", R"({"weight_map": {"w": "one.safetensors"}})");
        QCOMPARE(unreadNames(opened("m"), true), Names{"stray"});
        QCOMPARE(listed(opened("m", io::FolderScope::AllFiles)), (Names{"one.stray", "w"}));
    }

    void shardsInASubfolderTakeTheNameOfTheWholeFile()
    {
        saveOne("pipe/unet/net.fp16-00001-of-00001.safetensors", "w");
        m_folder->write("pipe/unet/net.safetensors.index.fp16.json",
                        R"({"weight_map": {"w": "net.fp16-00001-of-00001.safetensors"}})");
        QCOMPARE(listed(opened("pipe")), Names{"unet/net.fp16.w"});
        QCOMPARE(listed(opened("pipe/unet")), Names{"w"});
    }

    void aShardThatOnlyTheNamesPromiseIsMissed()
    {
        saveOne("part/model-00002-of-00003.safetensors", "w");
        QCOMPARE(unreadNames(opened("part"), true),
                 (Names{"model-00001-of-00003.safetensors", "model-00003-of-00003.safetensors"}));
    }

    void linkedFoldersAreFollowedOnce()
    {
        saveOne("dump/step-1/a.safetensors", "w");
        saveOne("elsewhere/b.safetensors", "w");
        std::filesystem::create_directory_symlink("step-1", m_folder->path("dump/latest"));
        std::filesystem::create_directory_symlink("../elsewhere", m_folder->path("dump/more"));
        std::filesystem::create_directory_symlink("../dump", m_folder->path("elsewhere/back"));
        QCOMPARE(listed(opened("dump")), (Names{"more/b.w", "step-1/a.w"}));
    }

    void laterFormatsAreRefusedByName()
    {
        m_folder->write("step/__0_0.distcp", contentOf(fixture("bare.pt")));
        VERIFY_CONTAINS(errorOf([&] { opened("step"); }), "distributed checkpoint");
        VERIFY_CONTAINS(errorOf([&] { opened("step/__0_0.distcp"); }), "distributed checkpoint");
        saveOne("mixed/a.safetensors", "w");
        m_folder->write("mixed/net", zipBytes({{"net/archive_format", "pt2"}}));
        m_folder->write("mixed/small", "GGUF" + std::string(20, '\3'));
        QCOMPARE(unreadNames(opened("mixed"), true), (Names{"net", "small"}));
    }

    void appendedRecordsAreRead_data()
    {
        QTest::addColumn<QString>("first");
        for (const char* name :
             {"bare.pt", "zip64.pt", "legacy_2.pt", "plain_5.pkl", "fortran.npy", "small.safetensors", "stored.npz"})
            QTest::newRow(name) << name;
    }
    void appendedRecordsAreRead()
    {
        QFETCH(QString, first);
        const std::string record = contentOf(fixture(first.toStdString()));
        const std::string last = contentOf(fixture("protocol_2.pt"));
        const std::size_t count = openBytes(record)->tensors.size();
        const CheckpointPtr all = openBytes(record + record + last);
        QCOMPARE(all->tensors.size(), 2 * count + 4);
        QCOMPARE(denseBytesOf(all->tensors.back()), denseBytesOf(openBytes(last)->tensors.back()));
        QVERIFY(all->unread.empty() && all->damage.empty());
        QCOMPARE(io::pythonLine(*all, all->tensors.back()), "");

        QCOMPARE(openBytes(record + "\1\2\3\4")->unread.size(), 1U);
        QVERIFY(openBytes(record + std::string(9, '\0'))->unread.empty());
    }

    void aStorageThatNoPathLeadsToIsListed()
    {
        const std::string keyedByStorage = "\x80\2}" + pickledStorage() + "Ns.";
        const CheckpointPtr file = openBytes(zipBytes({{"a/data.pkl", keyedByStorage},
                                                       {"a/data/0", littleEndianBytes(0x40400000, 4)},
                                                       {"a/data/1", "\1\2\3\4"},
                                                       {"a/extra/more.npy", contentOf(fixture("scalar.npy"))}}));
        QCOMPARE(listed(file), (Names{"unnamed.0", "extra/more"}));
        QCOMPARE(valuesOf(file->tensors[0]), Values{3});
        QCOMPARE(unreadNames(file, true), Names{"data/1"});
    }

    void bytesThatMayBeAnArrayAreAccountedFor()
    {
        const std::string raw(8, '\xFF');
        const auto holding = [](const std::string& value) {
            return openBytes("\x80\3}" + pickledText("x") + value + "s.");
        };
        QCOMPARE(unreadNames(holding("clib\nArray\n" + pickledBytes(raw) + pickledText("float32") + "\x86R"), true),
                 Names{"x.0"});
        QCOMPARE(unreadNames(holding(pickledBytes(std::string(4096, '\1'))), true), Names{"x"});
        QCOMPARE(unreadNames(holding(pickledText("table") + "Q"), true), Names{"x"});
        QVERIFY(holding(pickledBytes(raw))->unread.empty());
    }

    void containersNestOnlySoDeep()
    {
        std::string file = contentOf(fixture("bare.pt"));
        for (int level = 0; level < 3; ++level)
            file = zipBytes({{"inner.zip", file}}, true);
        QCOMPARE(openBytes(file)->tensors.size(), 1U);
        for (int level = 0; level < 5; ++level)
            file = zipBytes({{"inner.zip", file}}, true);
        VERIFY_CONTAINS(errorOf([&] { openBytes(file); }), "containers inside one another");
    }

    void tiesThatASaverDroppedAreKnown()
    {
        m_folder->write(
            "tied",
            safetensorsBytes(
                R"({"__metadata__":{"head":"embed"},"embed":{"dtype":"U8","shape":[],"data_offsets":[0,1]}})", "x"));
        QCOMPARE(opened("tied")->droppedTies.at("head"), "embed");
        saveOne("m/model.safetensors", "model.embed_tokens.weight");
        m_folder->write("m/config.json", R"({"tie_word_embeddings": true})");
        QCOMPARE(opened("m")->droppedTies.at("lm_head.weight"), "model.embed_tokens.weight");
        m_folder->write("m/config.json", R"({"tie_word_embeddings": false})");
        QVERIFY(opened("m")->droppedTies.empty());
    }

    void thePythonLineSaysRightlyWhatIsRefused()
    {
        const auto lineOf = [](const char* name) {
            const CheckpointPtr file = io::openCheckpoint(fixture(name));
            return io::pythonLine(*file, file->tensors.front());
        };
        QCOMPARE(lineOf("legacy_2.pt").find("refuse"), std::string::npos);
        VERIFY_CONTAINS(lineOf("legacy_4.pt"), "will refuse");
        VERIFY_CONTAINS(lineOf("protocol_4.pt"), "will refuse");
        VERIFY_CONTAINS(lineOf("script.pt"), "torch.jit._serialization.load(");
        VERIFY_CONTAINS(lineOf("two_streams.pt.xz"), "lzma.open(");
    }

    void aFileThatMayHoldTensorsIsNeverPassedOver()
    {
        const std::string binary("\0\0\xC0\x7F\1\2\3\4\5\6\7\x10", 12);
        const std::string pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:12\n";
        const std::vector<std::pair<std::string, std::string>> files{{"best.pth.tar", ""},
                                                                     {"layer.f32", binary},
                                                                     {"more.zip", "<html>Sign in</html>"},
                                                                     {"raw.zip", zipBytes({{"a.f32", binary}})},
                                                                     {"weights", pointer}};
        saveOne("m/model.safetensors", "w");
        Names names;
        for (const auto& [name, content] : files) {
            m_folder->write("m/" + name, content);
            names.push_back(name);
        }
        QCOMPARE(unreadNames(opened("m"), false), names);
        QCOMPARE(unreadNames(opened("m", io::FolderScope::AllFiles), true), names);
    }

    void theLitterOfARunDoesNotCount()
    {
        const std::string binary("\n\0\xC0\x7F\1\2\3\4\5\6\7\x10", 12);
        saveOne("m/model.safetensors", "w");
        for (const char* name :
             {"tokenizer.model", "runs/events.out.tfevents.17.host", "__pycache__/net.pyc", ".DS_Store", "sample.wav"})
            m_folder->write(std::string("m/") + name, binary);
        m_folder->write("m/.cache/huggingface/download/ab.incomplete", contentOf(fixture("bare.pt")).substr(0, 90));
        m_folder->write("m/sp.model", "\n\x0E\n\x05<unk>\x15" + binary);
        m_folder->write("m/loss.dat", "0.5 0.4 0.3 0.2\n");
        m_folder->write("m/slurm-7.out", "\x1B[32m 50%\b\b\b100% done\n");
        m_folder->write("m/code.zip", zipBytes({{"train.py", "import torch\n"}}));
        std::filesystem::create_symlink("gone", m_folder->path("m/debug.log"));
        const CheckpointPtr whole = opened("m", io::FolderScope::AllFiles);
        QVERIFY(whole->unread.empty() && whole->damage.empty());
        VERIFY_CONTAINS(whole->warnings.at(0), "passed over 5 files");
    }

    void shardsMayBeNumberedWithAnyWidth()
    {
        saveOne("a/model-00001-of-000002.safetensors", "w");
        QCOMPARE(unreadNames(opened("a"), true), Names{"model-00002-of-000002.safetensors"});
        saveOne("b/net_2-of-2.safetensors", "w");
        saveOne("b/epoch-3-of-9.safetensors", "w");
        QCOMPARE(unreadNames(opened("b"), true), Names{"net_1-of-2.safetensors"});
        saveOne("c/esmfold-1-of-2.safetensors", "w");
        saveOne("c/step-00001-of-00002.safetensors", "w");
        QCOMPARE(unreadNames(opened("c"), true).size(), 2U);
    }

    void theModulesOfASentenceModelArePartOfIt()
    {
        saveOne("m/model.safetensors", "w");
        saveOne("m/2_Dense/model.safetensors", "linear");
        m_folder->write("m/modules.json", "[]");
        const CheckpointPtr model = opened("m");
        QVERIFY(model->unread.empty());
        QVERIFY(model->find("2_Dense/model.linear")->isExtra);
    }

    void onlyPyTorchsOwnEntriesAreSkipped()
    {
        const std::string array = contentOf(fixture("scalar.npy"));
        const CheckpointPtr file = openBytes(zipBytes({{"a/data.pkl", "\x80\2}."},
                                                       {"a/code/net.py", "pass"},
                                                       {"a/code/table.npy", array},
                                                       {"a/.data/serialization_id", "\1"},
                                                       {"a/.data/7.storage", "\1\2\3\4"}}));
        QCOMPARE(listed(file), Names{"code/table"});
        QCOMPARE(unreadNames(file, true), Names{".data/7.storage"});
    }

    void aHashBesideADtypeIsNoArray()
    {
        const auto besideDtype = [](const std::string& key) {
            return openBytes("\x80\3}(" + pickledText("dtype") + pickledText("float16") + pickledText(key) +
                             pickledBytes(std::string(32, '\xFF')) + "u.");
        };
        QVERIFY(besideDtype("data_sha256")->unread.empty());
        QCOMPARE(unreadNames(besideDtype("data"), true), Names{"data"});
    }

    void whatARecorderHasLostIsInTheAccount()
    {
        const nlohmann::json header{
            {"__metadata__",
             {{"tensorloupe.lost", "[\"It was cut short.\"]"}, {"tensorloupe.unseen", "[\"x ran twice.\"]"}}}};
        const CheckpointPtr dump = openBytes(safetensorsBytes(header.dump()));
        QCOMPARE(dump->unread.at(0).text(), "unrecorded: It was cut short.");
        QCOMPARE(dump->warnings, Names{"its recorder says: x ran twice."});
    }

    void aFileThatChangesFailsAStridedReadToo()
    {
        const std::string path = m_folder->write("fortran.npy", contentOf(fixture("fortran.npy")));
        const CheckpointPtr file = opened("fortran.npy");
        std::filesystem::last_write_time(path, std::filesystem::last_write_time(path) + std::chrono::seconds(1));
        VERIFY_CONTAINS(errorOf([&] { denseBytesOf(file->tensors.at(0)); }), "changed since it was opened");
    }
};

TL_SUITE(AccountTest)

} // namespace tl::test

#include "account_test.moc"
