#include "io/base/file/file_source.h"
#include "io/containers/zip/zip_archive.h"
#include "io/open/open.h"
#include "model/stats/findings.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"

#include <filesystem>

namespace tl::test {

class DamageTest : public QObject {
    Q_OBJECT

    static std::string indexNaming(const std::string& shard) { return "{\"weight_map\": {\"w\": \"" + shard + "\"}}"; }

private slots:
    void impostorsAreCalledWhatTheyAre()
    {
        const TempFolder folder;
        const std::vector<std::pair<std::string, std::string>> cases{
            {"", "empty"},
            {"version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 1\n", "Git LFS pointer"},
            {"\n<!DOCTYPE html><html></html>", "HTML"},
            {"Invalid username or password.", "text file"},
            {std::string(4096, '\0'), "zeros"},
            {"GGUF\1" + std::string(30, '\0'), "GGUF version 1"},
            {"sys_info" + std::string(249, '\0') + "ustar" + std::string(300, '\0'), "tar"},
            {zipBytes({{"notes.txt", "hello"}}), "no data.pkl"},
        };
        for (const auto& [bytes, word] : cases) {
            const std::string path = folder.write("model.safetensors", bytes);
            const std::string message = errorOf([&] { io::openCheckpoint(path); });
            VERIFY_CONTAINS(message, word);
            QVERIFY(message.starts_with(path));
        }
    }

    void halfADownloadShowsItsIntactTensors()
    {
        const std::string whole = contentOf(fixture("small.safetensors"));
        const CheckpointPtr cut = openBytes(whole.substr(0, whole.size() - 7));
        VERIFY_CONTAINS(cut->damage.at(0).cause(), "7 bytes missing");
        QVERIFY(cut->find("b")->damaged);
        QCOMPARE(valuesOf(*cut->find("w")), valuesOf(*openBytes(whole)->find("w")));
    }

    void halfAnArchiveShowsItsIntactTensors()
    {
        const std::string whole = contentOf(fixture("protocol_2.pt"));
        const CheckpointPtr cut =
            openBytes(whole.substr(0, whole.find(denseBytesOf(*openBytes(whole)->find("ids"))) + 3));
        VERIFY_CONTAINS(cut->find("ids")->unavailable, "13 of its 16 bytes missing");
        QCOMPARE(valuesOf(*cut->find("wt")), valuesOf(*openBytes(whole)->find("wt")));
    }

    void aMissingStorageIsNamed()
    {
        std::vector<std::pair<std::string, std::string>> entries;
        for (const io::ArchiveEntry& entry : io::readZipArchive(io::fileSource(fixture("protocol_2.pt")), {}).entries) {
            if (!entry.name.ends_with("data/1"))
                entries.emplace_back(entry.name, entry.bytes->readText(0, entry.bytes->size()));
        }
        const CheckpointPtr file = openBytes(zipBytes(entries));
        VERIFY_CONTAINS(file->find("b")->unavailable, "data/1' is missing");
        QCOMPARE(valuesOf(*file->find("ids")).at(0), 7.0);
    }

    void aFlippedBitFailsItsChecksum()
    {
        std::string bytes = contentOf(fixture("protocol_2.pt"));
        bytes[bytes.find(denseBytesOf(*openBytes(bytes)->find("b")))] ^= 1;
        const CheckpointPtr file = openBytes(bytes);
        Progress progress;
        const std::vector<Finding> findings = findBadChecksums(*file, allTensors(*file), progress, {}).findings;
        QCOMPARE(findings.size(), 1U);
        QCOMPARE(findings[0].name, "b");
    }

    /// Data offsets are learned from where libzip reads, so this fails if a version of it starts to read ahead.
    void libzipTellsWhereEntriesLie()
    {
        std::vector<std::pair<std::string, std::string>> entries;
        entries.reserve(40);
        for (std::size_t i = 0; i < 40; ++i)
            entries.emplace_back(std::string(i + 1, 'n'), std::string(1 + i * i * 7, static_cast<char>('A' + i)));
        for (const bool deflate : {false, true}) {
            const io::Archive archive = io::readZipArchive(memorySource(zipBytes(entries, deflate), "zip"), {});
            QVERIFY(!archive.truncated && archive.entries.size() == entries.size());
            for (std::size_t i = 0; i < entries.size(); ++i)
                QVERIFY(archive.entries[i].bytes->readText(0, entries[i].second.size()) == entries[i].second);
        }
    }

    void aMissingShardLosesOnlyItsTensors()
    {
        const TempFolder folder;
        std::filesystem::copy(fixture("sharded"), folder.path());
        std::filesystem::remove(folder.path("model-00002-of-00002.safetensors"));
        const CheckpointPtr model = io::openCheckpoint(folder.path());
        VERIFY_CONTAINS(model->find("b")->unavailable, "model-00002-of-00002.safetensors is missing");
        QCOMPARE(valuesOf(*model->find("w")).size(), 12U);
    }

    void anIndexStaysInsideItsFolder()
    {
        const TempFolder folder;
        const std::string outside = folder.write("outside.safetensors", contentOf(fixture("small.safetensors")));
        for (const std::string& shard : Names{"../outside.safetensors", outside, "sub/../../outside.safetensors"}) {
            const std::string index = folder.write("model/model.safetensors.index.json", indexNaming(shard));
            VERIFY_CONTAINS(errorOf([&] { io::openCheckpoint(index); }), "outside its folder");
        }
    }

    void theLinksOfAHubCacheAreFollowed()
    {
        const TempFolder folder;
        folder.write("blobs/1", contentOf(fixture("small.safetensors")));
        folder.write("blobs/2", indexNaming("shard.safetensors"));
        folder.write("snapshot/config.json", "{}");
        std::filesystem::create_symlink("../blobs/1", folder.path("snapshot/shard.safetensors"));
        std::filesystem::create_symlink("../blobs/2", folder.path("snapshot/model.safetensors.index.json"));
        QCOMPARE(valuesOf(io::openCheckpoint(folder.path("snapshot"))->tensors.at(0)).size(), 12U);
    }

    void aRewrittenFileIsNeverReadByItsOldHeader()
    {
        const TempFolder folder;
        const CheckpointPtr file = io::openCheckpoint(folder.save("a", {makeTensor("w", {2}, {1, 2})}));
        folder.save("a", {makeTensor("w", {3}, {4, 5, 6})});
        VERIFY_CONTAINS(errorOf([&] { valuesOf(file->tensors[0]); }), "has changed");
    }
};

TL_SUITE(DamageTest)

} // namespace tl::test

#include "damage_test.moc"
