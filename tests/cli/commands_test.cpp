#include "tests/support/files.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"

namespace tl::test {

class CommandsTest : public QObject {
    Q_OBJECT

    TempFolder m_folder;
    const std::string m_file = m_folder.save("m.safetensors", {makeTensor("a.weight", {2, 3}, {1, 2, 3, 4, NAN, 0}),
                                                               makeTensor("ids", {2}, {-3, 9}, DType::I64)});

private slots:
    void statsTakesASlice()
    {
        const TempFolder folder;
        const std::string path =
            folder.save("two", {makeTensor("m", {2, 3}, {1, 2, 3, 4, NAN, 6}), makeTensor("v", {2}, {7, 8})});
        const Outcome sliced = runCli({"stats", path, "--include", "m", "--slice", "1, ::2", "--json"});
        VERIFY_CONTAINS(sliced.out, R"("slice":"1, ::2")");
        VERIFY_CONTAINS(sliced.out, R"("count":2,"nan":0)");
        VERIFY_CONTAINS(sliced.out, R"("mean":5)");

        const Outcome unfitting = runCli({"stats", path, "--slice", "1, ::2"});
        QCOMPARE(unfitting.exitCode, 2);
        VERIFY_CONTAINS(unfitting.err, "'v'");
        QCOMPARE(runCli({"stats", path, "--slice", "0", "--cache"}).exitCode, 2);
    }

    void lsDescribesTensors()
    {
        const Outcome outcome = runCli({"ls", m_file, "--json", "--exclude", "i*"});
        QCOMPARE(outcome.exitCode, 0);
        QCOMPARE(outcome.json()["tensors"].dump(), R"([{"bytes":24,"dtype":"F32","name":"a.weight","shape":[2,3]}])");
    }

    void textIsAligned()
    {
        const QStringList lines = QString::fromStdString(runCli({"ls", m_file}).out).split('\n');
        QCOMPARE(lines.filter("a.weight").at(0).indexOf("F32"), lines.filter("ids").at(0).indexOf("I64"));
    }

    void statsAreOverFiniteValues()
    {
        const nlohmann::json tensor = runCli({"stats", m_file, "--json", "--bins", "2"}).json()["tensors"][0];
        QVERIFY(tensor["nan"] == 1);
        QVERIFY(tensor["mean"] == 2);
        QCOMPARE(tensor["std"].get<double>(), std::sqrt(2.0));
        QCOMPARE(tensor["histogram"]["counts"].dump(), "[2,3]");
    }

    void showPrintsASlice()
    {
        const nlohmann::json shown = runCli({"show", m_file, "a.weight", "--slice", "-1,:2", "--json"}).json();
        QCOMPARE(shown["shape"].dump() + shown["values"].dump(), "[2][4,\"nan\"]");
        VERIFY_CONTAINS(runCli({"show", m_file, "ids"}).out, "-3");
        VERIFY_CONTAINS(runCli({"show", m_file, "ids", "--slice", "2"}).err, "tensor 'ids': index 2 is outside");
    }

    void checkFindsTheNan()
    {
        const Outcome outcome = runCli({"check", m_file, "--json"});
        QCOMPARE(outcome.exitCode, 1);
        QCOMPARE(outcome.json()["findings"].dump(),
                 R"([{"count":1,"first_index":[1,1],"kind":"nan","name":"a.weight"}])");
        QCOMPARE(runCli({"check", m_file, "--include", "ids"}).exitCode, 0);
    }

    void checkSaysHowMuchItIgnored()
    {
        const std::string path = m_folder.save("pair", {makeTensor("good", {1}, {1}), makeTensor("bad", {1}, {NAN})});
        VERIFY_CONTAINS(runCli({"check", path, "--exclude", "bad"}).out, "Ignored as asked: 1 tensor.");
        QVERIFY(runCli({"check", path, "--exclude", "bad", "--json"}).json()["ignored"] == 1);
        QVERIFY(runCli({"check", path}).out.find("Ignored") == std::string::npos);
    }

    void damageIsTroubleButTheRestIsReported()
    {
        const std::string bytes = contentOf(m_file);
        const Outcome outcome = runCli({"stats", m_folder.write("cut", bytes.substr(0, bytes.size() - 1)), "--json"});
        QCOMPARE(outcome.exitCode, 2);
        VERIFY_CONTAINS(outcome.err, "cut: tensor 'ids': truncated");
        QVERIFY(outcome.json()["tensors"][0]["max"] == 4);
    }

    void diffNamesTheFirstDivergence()
    {
        const Outcome outcome = runCli({"diff", sample("reference"), sample("port")});
        QCOMPARE(outcome.exitCode, 1);
        QVERIFY(outcome.out.starts_with("First divergence at layers.2.attention.context"));
        QCOMPARE(runCli({"diff", m_file, m_file}).exitCode, 0);
    }

    void exportWritesTheSelection()
    {
        const std::string target = m_folder.path("out.safetensors");
        const Names command{"export", m_file, "--include", "ids", "-o", target};
        QCOMPARE(runCli({"export", m_file, "-o", target, "--dry-run"}).exitCode, 0);
        QCOMPARE(runCli(command).exitCode, 0);
        QCOMPARE(runCli(command).exitCode, 2);
        QCOMPARE(runCli({"diff", m_file, target}).exitCode, 1);
        QCOMPARE(runCli({"diff", m_file, target, "--include", "ids"}).exitCode, 0);
        // The one float tensor has no partner, so nothing that matters was compared.
        QCOMPARE(runCli({"diff", m_file, target, "--allow-missing"}).exitCode, 3);
    }

    void badUsageIsTrouble()
    {
        for (const Names& command :
             std::vector<Names>{{}, {"fly"}, {"ls"}, {"ls", "absent"}, {"stats", m_file, "--bins", "0"}}) {
            const Outcome outcome = runCli(command);
            QCOMPARE(outcome.exitCode, 2);
            QVERIFY(outcome.out.empty() && !outcome.err.empty());
        }
        VERIFY_CONTAINS(runCli({"stats", "--help"}).out, "--bins");
    }

    void askingForAnAbsentGpuIsTrouble()
    {
        const Outcome outcome = runCli({"stats", m_file, "--device", "cuda"}, "export CUDA_VISIBLE_DEVICES=");
        QCOMPARE(outcome.exitCode, 2);
        VERIFY_CONTAINS(outcome.err, "CUDA");
    }

    void namesCannotSteerTheTerminal()
    {
        const std::string file = m_folder.save("escape", {makeTensor("a\x1B[2J", {1}, {NAN})});
        for (const Names& command :
             std::vector<Names>{{"ls", file}, {"stats", file}, {"check", file}, {"diff", file, m_file}}) {
            const Outcome outcome = runCli(command);
            VERIFY_CONTAINS(outcome.out, "[2J");
            QCOMPARE((outcome.out + outcome.err).find('\x1B'), std::string::npos);
        }
    }
};

TL_SUITE(CommandsTest)

} // namespace tl::test

#include "commands_test.moc"
