#include "io/base/file/atomic_file.h"
#include "io/base/file/output_folder.h"
#include "io/documents/document_file.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"

#include <sys/stat.h>

#include <filesystem>

namespace tl::test {

class OutputPolicyTest : public QObject {
    Q_OBJECT

    std::optional<TempFolder> m_folder;

    std::string linkTo(const std::string& target, const std::string& name)
    {
        std::filesystem::create_symlink(target, m_folder->path(name));
        return m_folder->path(name);
    }

    static std::string refusalToReplace(const std::string& path)
    {
        return errorOf([&] { io::writeWholeFile(path, "new", io::Overwrite::Replace); });
    }

private slots:
    void init() { m_folder.emplace(); }

    void aLinkStaysAndItsTargetKeepsItsMode()
    {
        using std::filesystem::perms;
        const std::string target = m_folder->write("store/real", "old");
        std::filesystem::permissions(target, perms::owner_read | perms::group_read);
        linkTo("store/real", "near");
        const std::string link = linkTo("near", "far");
        VERIFY_CONTAINS(errorOf([&] { io::writeWholeFile(link, "new", io::Overwrite::Refuse); }), "already exists");
        QCOMPARE(refusalToReplace(link), "");
        QVERIFY(std::filesystem::is_symlink(link));
        QCOMPARE(contentOf(target), "new");
        QVERIFY(std::filesystem::status(target).permissions() == (perms::owner_read | perms::group_read));
    }

    void whatIsNoOrdinaryFileIsLeftAlone()
    {
        QCOMPARE(::mkfifo(m_folder->path("pipe").c_str(), 0600), 0);
        VERIFY_CONTAINS(refusalToReplace(linkTo("pipe", "to-pipe")), "not a regular file");
        VERIFY_CONTAINS(refusalToReplace(linkTo("loop", "loop")), "in a circle");
        const std::string blob = m_folder->write("hub/models--a--b/blobs/12ab", "old");
        VERIFY_CONTAINS(refusalToReplace(linkTo(blob, "cached")), "Hugging Face cache");
        QCOMPARE(contentOf(blob), "old");
    }

    void aDocumentReplacesOnlyItsOwnKind()
    {
        const std::string report = m_folder->write("report", "a,b,status\n");
        io::saveDocument(report, "<!DOCTYPE html>");
        QCOMPARE(contentOf(report), "<!DOCTYPE html>");
        VERIFY_CONTAINS(errorOf([&] { io::saveDocument(linkTo("report", "alias"), "x", {report}); }), "an input");
        for (const char* name : {"bare.pt", "plain_0.pkl", "outputs.json", "sharded/model.safetensors.index.json"}) {
            const std::string copy = m_folder->write("copy", contentOf(fixture(name)));
            for (const char* content : {"a,b\n", "\x89PNG", R"({"tensorloupe_rules": 1})"})
                VERIFY_CONTAINS(errorOf([&] { io::saveDocument(copy, content); }), "another kind");
            QCOMPARE(contentOf(copy), contentOf(fixture(name)));
        }
    }

    void oneExportAtATimeHoldsAFolder()
    {
        const std::string path = m_folder->path("runs/7/model/");
        {
            const io::OutputFolder first(path);
            VERIFY_CONTAINS(errorOf([&] { const io::OutputFolder second(path); }), "another export");
            QVERIFY(std::filesystem::is_directory(path));
        }
        QCOMPARE(m_folder->entries(), Names{});
        io::OutputFolder(path).keep();
        QVERIFY(std::filesystem::is_directory(path));
    }

    void aReportDoesNotReplaceAScript()
    {
        for (const char* name : {"train.py", "merges.txt", "modules.json"}) {
            const std::string path = m_folder->write(name, "[1, 2]\n");
            VERIFY_CONTAINS(errorOf([&] { io::saveDocument(path, "<!DOCTYPE html>"); }), "another kind");
        }
        QCOMPARE(errorOf([&] { io::saveDocument(m_folder->write("old.csv", "x\n"), "a,b,status\n"); }), "");
    }
};

TL_SUITE(OutputPolicyTest)

} // namespace tl::test

#include "output_policy_test.moc"
