#include "tests/support/files.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"

namespace tl::test {

/// Exit 0 means that all was looked at, and flags are taken as people type them.
class WholeAnswerTest : public QObject {
    Q_OBJECT

    TempFolder m_folder;
    const std::string m_clean = m_folder.save("run/model.safetensors", {makeTensor("head.é", {2}, {1, 2})});

private slots:
    void checkCoversTheWholeFolder()
    {
        m_folder.save("run/optimizer.safetensors", {makeTensor("exp_avg", {2}, {0, NAN})});
        const Outcome checked = runCli({"check", m_folder.path("run"), "--json"});
        QCOMPARE(checked.exitCode, 1);
        QVERIFY(checked.json()["findings"][0]["name"] == "optimizer.exp_avg");

        const Outcome listed = runCli({"ls", m_folder.path("run"), "--json"});
        QCOMPARE(listed.exitCode, 0);
        VERIFY_CONTAINS(listed.err, "optimizer.safetensors; --all-files");
        QVERIFY(listed.json()["unread"][0]["beside_model"] == true);
        QCOMPARE(runCli({"ls", m_folder.path("run"), "--json", "--all-files"}).json()["tensors"].size(), 2U);
        VERIFY_CONTAINS(runCli({"ls", m_clean, "--all-files"}).err, "--all-files has no effect");
    }

    void whatWasNotReadKeepsCheckAndDiffFromPassing()
    {
        const std::string longer = m_folder.write("longer", contentOf(m_clean) + "\1\2\3\4");
        const Outcome checked = runCli({"check", longer});
        QCOMPARE(checked.exitCode, 2);
        VERIFY_CONTAINS(checked.out, "Incomplete");
        VERIFY_CONTAINS(checked.err, "not read: 4 bytes at the end");
        QCOMPARE(runCli({"diff", m_clean, longer}).exitCode, 3);
    }

    void anEmptySelectionIsNoPass()
    {
        const Outcome checked = runCli({"check", m_clean, "--include", "head"});
        QCOMPARE(checked.exitCode, 2);
        VERIFY_CONTAINS(checked.err, "'head' finds nothing to include");
        QCOMPARE(runCli({"check", m_clean, "--include", "head.?"}).exitCode, 0);
    }

    void aHookDumpIsReportedInItsOrder()
    {
        const std::string dump =
            m_folder.save("dump", {makeTensor("z", {2}, {NAN, NAN}), makeTensor("a", {2}, {NAN, 1})}, true);
        QVERIFY(runCli({"check", dump, "--json"}).json()["findings"][0]["name"] == "z");
    }

    void aChecksumThatCannotBeVerifiedIsNotCalledWrong()
    {
        const std::string array = std::string("\x93NUMPY\1\0\x42\0", 10) +
                                  "{'descr': '|u1', 'fortran_order': False, 'shape': (2000000,), }  \n" +
                                  std::string(2'000'000, '\1');
        const std::string archive = m_folder.write("a.npz", zipBytes({{"x.npy", array}}, true));
        QCOMPARE(runCli({"check", archive}).exitCode, 0);
        const Outcome checked = runCli({"check", archive, "--json"}, "export TMPDIR=" + m_folder.path("none"));
        QCOMPARE(checked.exitCode, 2);
        QVERIFY(checked.json()["findings"].empty());
    }

    void aFlagIsNoPathAndATildeIsHome()
    {
        VERIFY_CONTAINS(runCli({"export", m_clean, "-o", "--json"}).err, "a path is missing before --json");
        QCOMPARE(runCli({"export", m_clean, "--output=~/half.pt", "--dtype", "torch.float16"},
                        "export HOME=" + m_folder.path())
                     .exitCode,
                 0);
        QVERIFY(runCli({"ls", m_folder.path("half.pt"), "--json"}).json()["tensors"][0]["dtype"] == "F16");
    }

    void namesThatLookAlikePrintApart()
    {
        const std::string file = m_folder.save(
            "hidden", {makeTensor("\xEF\xBB\xBFw", {}, {1}), makeTensor(std::string("v\0", 2), {2}, {1, 2})});
        VERIFY_CONTAINS(runCli({"ls", file}).out, "\\ufeffw");
        const std::string bytes = contentOf(file);
        VERIFY_CONTAINS(runCli({"stats", m_folder.write("cut", bytes.substr(0, bytes.size() - 1))}).err,
                        "'v\\x00': truncated");
    }
};

TL_SUITE(WholeAnswerTest)

} // namespace tl::test

#include "whole_answer_test.moc"
