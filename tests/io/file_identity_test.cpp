#include "io/base/file/file_source.h"
#include "io/open/detect.h"
#include "io/open/file_set.h"
#include "io/open/folder.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"

#include <sys/stat.h>

#include <filesystem>
#include <fstream>

namespace tl::test {

class FileIdentityTest : public QObject {
    Q_OBJECT

    TempFolder m_folder;

private slots:
    void theStampChangesWithTheSizeTheTimeOrTheFile()
    {
        const std::string path = m_folder.write("file", "one");
        const auto time = std::filesystem::last_write_time(path);
        const std::string first = io::stampOfPath(path);
        QVERIFY(!first.empty());

        std::filesystem::last_write_time(path, time + std::chrono::seconds(2));
        QVERIFY(io::stampOfPath(path) != first);
        std::filesystem::last_write_time(path, time);
        QCOMPARE(io::stampOfPath(path), first);

        std::filesystem::resize_file(path, 4);
        std::filesystem::last_write_time(path, time);
        QVERIFY(io::stampOfPath(path) != first);

        std::filesystem::rename(m_folder.write("other", "two"), path);
        std::filesystem::last_write_time(path, time);
        QVERIFY(io::stampOfPath(path) != first);
    }

    void permissionsAndLinksDisturbNeitherTheStampNorAReader()
    {
        const std::string path = m_folder.write("linked", "one");
        const std::string stamp = io::stampOfPath(path);
        const SourcePtr source = io::fileSource(path);
        std::filesystem::permissions(path, std::filesystem::perms::owner_read);
        std::filesystem::create_hard_link(path, m_folder.path("hard"));
        std::filesystem::create_symlink(path, m_folder.path("soft"));
        for (const char* name : {"linked", "hard", "soft"})
            QCOMPARE(io::stampOfPath(m_folder.path(name)), stamp);
        QCOMPARE(source->readText(0, 3), "one");
    }

    void aFoldersStampSeesAnEntryThatLeavesItsTimeAlone()
    {
        const std::string entry = m_folder.write("run/a", "one");
        const std::string folder = m_folder.path("run");
        const auto time = std::filesystem::last_write_time(folder);
        const std::string stamp = io::stampOfPath(folder);
        std::filesystem::rename(entry, m_folder.path("run/b"));
        std::filesystem::last_write_time(folder, time);
        QVERIFY(io::stampOfPath(folder) != stamp);
    }

    void aFoldersStampSeesAnyFileComeToHoldTensors()
    {
        const std::string tensors = contentOf(m_folder.save("tensors", {makeTensor("w", {1}, {1})}));
        for (const char* name : {"ema", "ema.tar", "outputs.json", "a/b/train.log", ".hidden"}) {
            for (const char* before : {"", "Entry not found", "<html>Please log in</html>"}) {
                const TempFolder run;
                const std::string path = run.write(name, before);
                const std::string stamp = io::stampOfPath(run.path());
                QCOMPARE(io::listFolder(run.path(), {}).stamp, stamp);
                std::ofstream(path) << tensors;
                QVERIFY2(io::stampOfPath(run.path()) != stamp, name);
            }
        }
    }

    void aLogThatGrowsWhileItsFolderIsReadIsNoFault()
    {
        for (const char* weights : {"model.safetensors", "step.safetensors"}) {
            const TempFolder run;
            run.save(weights, {makeTensor("w", {1}, {1})});
            const std::string log = run.write("nohup.out", "the first step\n");
            const io::FolderListing listing = io::listFolder(run.path(), {});
            std::ofstream(log, std::ios::app) << "one more step\n";
            Checkpoint checkpoint;
            checkpoint.path = run.path();
            io::readFileSet(io::folderInput({}), listing.archive, io::FolderScope::Model, checkpoint);
            QVERIFY(checkpoint.damage.empty() && checkpoint.unread.empty());
            QCOMPARE(io::stampOfPath(run.path()), listing.stamp);
        }
    }

    void aPipeHasAStampAndAMissingFileHasNone()
    {
        QCOMPARE(::mkfifo(m_folder.path("pipe").c_str(), S_IRUSR), 0);
        QVERIFY(!io::stampOfPath(m_folder.path("pipe")).empty());
        QCOMPARE(io::stampOfPath(m_folder.path("absent")), "");
    }
};

TL_SUITE(FileIdentityTest)

} // namespace tl::test

#include "file_identity_test.moc"
