#include "io/base/file/file_identity.h"
#include "io/base/file/file_source.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"

#include <sys/stat.h>

#include <filesystem>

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
