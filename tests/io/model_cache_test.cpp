#include "app/engine/local_engine.h"
#include "io/base/python_line.h"
#include "io/open/model_cache.h"
#include "io/open/open.h"
#include "tests/support/files.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"
#include "tests/support/tour.h"

#include <filesystem>

namespace tl::test {

/// Model ids, against a cache that is laid out as huggingface_hub does it.
class ModelCacheTest : public QObject {
    Q_OBJECT

    const std::string m_first = "abcd1" + std::string(35, '0');
    const std::string m_second = "abcd2" + std::string(35, '0');
    const std::filesystem::path m_startFolder = std::filesystem::current_path();
    std::optional<TempFolder> m_home;

    static std::string inCache(const std::string& model, const std::string& name)
    {
        return ".cache/huggingface/hub/models--" + model + "/" + name;
    }

    std::string snapshot(const std::string& model, const std::string& commit) const
    {
        return m_home->path(inCache(model, "snapshots/" + commit));
    }

    void addFile(const std::string& model, const std::string& commit, const std::string& name,
                 const std::string& bytes) const
    {
        const std::string hash = std::to_string(std::hash<std::string>()(bytes));
        const std::filesystem::path link = snapshot(model, commit) + "/" + name;
        std::filesystem::create_directories(link.parent_path());
        const std::filesystem::path blob = m_home->write(inCache(model, "blobs/" + hash), bytes);
        std::filesystem::create_symlink(blob.lexically_relative(link.parent_path()), link);
    }

    void setRef(const std::string& model, const std::string& ref, const std::string& content) const
    {
        m_home->write(inCache(model, "refs/" + ref), content);
    }

    static std::string weights(char value)
    {
        return safetensorsBytes(R"({"w":{"dtype":"U8","shape":[1],"data_offsets":[0,1]}})", {value});
    }

    static std::string refusalOf(const std::string& path)
    {
        return errorOf([&] { io::openCheckpoint(path); });
    }

private slots:
    void init()
    {
        m_home.emplace();
        std::filesystem::current_path(m_home->path());
        qputenv("HF_HUB_CACHE", m_home->path(".cache/huggingface/hub").c_str());
        addFile("org--net", m_first, "model.safetensors", weights(1));
        addFile("org--net", m_first, "config.json", R"({"layers": 2})");
        addFile("org--net", m_second, "model.safetensors", weights(2));
        setRef("org--net", "main", m_first);
        setRef("org--net", "refs/pr/1", m_second + "\n");
    }

    void cleanup()
    {
        qunsetenv("HF_HUB_CACHE");
        std::filesystem::current_path(m_startFolder);
    }

    void anIdOpensItsSnapshot()
    {
        for (const char* id : {"org/net", "org/net/", "Org/NET", "org/net@main", "org/net@abcd1"})
            QCOMPARE(io::openCheckpoint(id)->path, snapshot("org--net", m_first));
        for (const std::string& revision : Names{"refs/pr/1", m_second, "ABCD2"})
            QCOMPARE(io::openCheckpoint("org/net@" + revision)->path, snapshot("org--net", m_second));
        const CheckpointPtr model = io::openCheckpoint("org/net");
        VERIFY_CONTAINS(io::pythonLine(*model, model->tensors.at(0), "t"), '"' + model->path + "/model.safetensors");
    }

    void aPathThatExistsWins()
    {
        addFile("bare", m_first, "model.safetensors", weights(1));
        setRef("bare", "main", m_first);
        QCOMPARE(io::openCheckpoint("bare")->path, snapshot("bare", m_first));
        std::filesystem::create_symlink("gone", "bare");
        QCOMPARE(refusalOf("bare"), "bare: cannot open: No such file or directory");
        m_home->write("org/other", "");
        QCOMPARE(io::openCheckpoint("org/net")->path, snapshot("org--net", m_first));
        m_home->write("org/net", weights(3));
        QCOMPARE(io::openCheckpoint("org/net")->path, "org/net");
    }

    void aMistypedPathIsAMissingFile()
    {
        m_home->write("out/log", "");
        for (const std::string& path : Names{"runs/model.pt", "out/ckpt", "ckpt/", "./org/net", "a/b/c", "x.gguf",
                                             "org--net", "org/../org/net", "org/net@../refs/main", "org/net@"})
            QCOMPARE(refusalOf(path), path + ": cannot open: No such file or directory");
    }

    void whatIsNotCachedSaysHowToGetIt()
    {
        VERIFY_CONTAINS(refusalOf("org/Llama-3.2-1B@v2"), "run: hf download org/Llama-3.2-1B --revision v2");
        VERIFY_CONTAINS(refusalOf("net"), "which has org/net;");
        for (const std::string& revision : Names{"v2", "abc", "refs", "ffff"})
            VERIFY_CONTAINS(refusalOf("org/net@" + revision), "hf download org/net --revision " + revision);
        VERIFY_CONTAINS(refusalOf("org/net@abcd"), "more than one cached commit");
        std::filesystem::remove(inCache("org--net", "refs/main"));
        std::filesystem::remove_all(snapshot("org--net", m_first));
        VERIFY_CONTAINS(refusalOf("org/net"), "which has @refs/pr/1;");
        setRef("org--net", "main", m_first);
        VERIFY_CONTAINS(refusalOf("org/net"), "the revision main of this model is not in");
    }

    void aRefLeadsOnlyToASnapshot()
    {
        for (const std::string& content : Names{"", ".", "../snapshots/" + m_first, snapshot("org--net", m_first),
                                                m_first + '\0', std::string(1000, 'a')}) {
            setRef("org--net", "main", content);
            VERIFY_CONTAINS(refusalOf("org/net"), "does not hold a commit hash");
        }
    }

    void aSnapshotWithoutWeightsIsRefused()
    {
        addFile("org--empty", m_first, "config.json", "{}");
        setRef("org--empty", "main", m_first);
        VERIFY_CONTAINS(refusalOf("org/empty"), "no weights of this model; to download them, run: hf download org/");
        addFile("org--empty", m_first, "training_args.bin", "\x80\x02}.");
        m_home->write(inCache("org--empty", "blobs/77.incomplete"), "");
        VERIFY_CONTAINS(refusalOf("org/empty"), "no weights of this model, as a download has not finished");
    }

    void anUnfinishedDownloadWithholdsTheAllClear()
    {
        addFile("org--pipe", m_first, "vae/diffusion_pytorch_model.safetensors", weights(1));
        setRef("org--pipe", "main", m_first);
        QCOMPARE(runCli({"check", "org/pipe"}).exitCode, 0);
        m_home->write(inCache("org--pipe", "blobs/77.incomplete"), "");
        QCOMPARE(runCli({"check", "org/pipe"}).exitCode, 2);
        QCOMPARE(runCli({"diff", "org/pipe", snapshot("org--pipe", m_first)}).exitCode, 3);
        QCOMPARE(runCli({"check", "org/pipe", "--exclude", "blobs/*"}).exitCode, 0);
        m_home->write(inCache("org--pipe", "blobs/77"), "");
        QCOMPARE(runCli({"check", "org/pipe"}).exitCode, 0);

        m_home->write(inCache("org--net", "blobs/77.incomplete"), "");
        VERIFY_CONTAINS(io::openCheckpoint("org/net")->warnings.at(0), "has not finished");
    }

    void everyCommandTakesAnId()
    {
        const nlohmann::json listing = runCli({"ls", "org/net", "--json"}).json();
        QVERIFY(listing["path"] == snapshot("org--net", m_first));
        QVERIFY(listing["config"]["layers"] == 2);
        QCOMPARE(runCli({"stats", "org/net", "--all-files"}).err, "");
        QVERIFY(runCli({"show", "org/net@abcd2", "w", "--json"}).json()["values"][0] == 2);
        QCOMPARE(runCli({"diff", "org/net", "org/net@refs/pr/1"}).exitCode, 1);
        QCOMPARE(runCli({"check", "org/absent"}).exitCode, 2);
        QCOMPARE(runCli({"export", "org/net", "-o", "copy/"}).exitCode, 0);
        QCOMPARE(contentOf("copy/config.json"), R"({"layers": 2})");
        QCOMPARE(runCli({"export", "org/net"}).exitCode, 2);
        const std::string cached = snapshot("org--net", m_second) + "/model.safetensors";
        QCOMPARE(runCli({"export", "org/net", "--force", "-o", cached}).exitCode, 2);
    }

    void theEnvironmentSaysWhereTheCacheIs()
    {
        const std::string start =
            "unset HF_HUB_CACHE HUGGINGFACE_HUB_CACHE HF_HOME XDG_CACHE_HOME; export HOME=\"$PWD\" ";
        for (const char* variables :
             {"", "HF_HOME=", "HOME=/none XDG_CACHE_HOME=.cache", "XDG_CACHE_HOME=/none HF_HOME='~/.cache/huggingface'",
              "HF_HOME=/none HUGGINGFACE_HUB_CACHE='$HOME/.cache/huggingface/hub'",
              "HUGGINGFACE_HUB_CACHE=/none HF_HUB_CACHE='${HOME}/.cache/huggingface/hub/'"})
            QVERIFY2(runCli({"ls", "org/net"}, start + variables).exitCode == 0, variables);
        for (const char* variables : {"HF_HOME=/none", "HOME=", "HF_HUB_CACHE='${HOME'", "HF_HUB_CACHE='$'"})
            VERIFY_CONTAINS(runCli({"ls", "org/net"}, start + variables).err, "hf download org/net");
    }

    void theEngineOpensAndWatchesAnId()
    {
        addFile("org--net", m_first, "optimizer.safetensors", weights(4));
        LocalEngine engine;
        const OpenedFile opened = ask(engine, requests::Open{.path = "org/net", .makesPathAbsolute = true});
        QCOMPARE(opened.checkpoint->path, snapshot("org--net", m_first));
        QVERIFY(ask(engine, requests::ScanBesideModel{opened.checkpoint, 1 << 20}));
        QCOMPARE(ask(engine, requests::ReadStatus{opened.watchedPaths}).stamp, opened.stamp);
        setRef("org--net", "main", m_second);
        QVERIFY(ask(engine, requests::ReadStatus{opened.watchedPaths}).stamp != opened.stamp);
    }

    void theListHasWhatOpens()
    {
        addFile("Zed--pinned", m_first, "model.safetensors", weights(1));
        addFile("org--tagged", m_first, "config.json", "{}");
        addFile("org--tagged", m_second, "model.safetensors", weights(1));
        setRef("org--tagged", "main", m_first);
        setRef("org--tagged", "v1", m_second);
        addFile("org--other", m_first, "model.gguf", "GGUF");
        addFile("org--other", m_first, "training_args.bin", "\x80\x02}.");
        addFile("org--other", m_first, "model.safetensors", "version https://git-lfs");
        m_home->write(inCache("org--odd", "snapshots"), "");
        Names ids;
        for (const io::CachedModel& model : io::listCachedModels({})) {
            ids.push_back(model.id);
            QCOMPARE(model.bytes, weights(1).size());
            QCOMPARE(refusalOf(model.id), "");
        }
        QCOMPARE(ids, (Names{"org/net", "org/tagged@v1", "Zed/pinned@" + m_first}));
        qputenv("HF_HUB_CACHE", m_home->path("absent").c_str());
        QVERIFY(io::listCachedModels({}).empty());
    }

    void pathsAreKnownByTheirText()
    {
        const auto parsed = [](const char* path) {
            const auto parts = io::parseSnapshotPath(path);
            return parts ? Names{parts->id, parts->commit, parts->file} : Names{};
        };
        QCOMPARE(parsed("/c/models--a--b-1/snapshots/12ab/vae/w.pt"), (Names{"a/b-1", "12ab", "vae/w.pt"}));
        QCOMPARE(parsed("models--gpt2//snapshots/12ab/"), (Names{"gpt2", "12ab", ""}));
        for (const char* path : {"", "/c/models--a/snapshots/", "/c/models--a/blobs/1", "/datasets--a/snapshots/1"})
            QCOMPARE(parsed(path), Names{});
        for (const char* path : {"/c/models--a", "/c/models--a/", "/c/models--a/blobs/1", "models--a--b/refs"})
            QVERIFY2(io::isInModelCache(path), path);
        for (const char* path : {"", "/c", "/c/models--a/w.pt", "/c/models--a/blobs/../../w.pt", "/my-models--a/refs"})
            QVERIFY2(!io::isInModelCache(path), path);
    }
};

TL_SUITE(ModelCacheTest)

} // namespace tl::test

#include "model_cache_test.moc"
