#include "io/runs/run_folder.h"
#include "model/training/step_sums.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"
#include "tests/support/training_run.h"

#include <filesystem>

namespace tl::test {

class SeriesTest : public QObject {
    Q_OBJECT

    std::unique_ptr<TempFolder> m_folder;

    Outcome follow() const { return runCli({"series", m_folder->path("run"), "--json"}); }

    /// `KIND at STEP`, or `none`.
    std::string findingOf(const std::map<int, Values>& steps)
    {
        init();
        for (const auto& [step, layers] : steps)
            saveRunStep(*m_folder, step, layers);
        const Outcome outcome = follow();
        const nlohmann::json found = outcome.json()["first_abnormal"];
        if (outcome.exitCode != (found.is_null() ? 0 : 1))
            return outcome.err;
        return found.is_null() ? "none" : found["kind"].get<std::string>() + " at " + found["step"].dump();
    }

private slots:
    void init() { m_folder = std::make_unique<TempFolder>(); }

    void figuresComeInTheOrderOfSteps()
    {
        saveRunStep(*m_folder, 100, {3}, "NaN");
        saveRunStep(*m_folder, 20, {2}, "0.25");
        const nlohmann::json series = follow().json();
        QVERIFY(series["steps"][0]["loss"] == 0.25);
        QVERIFY(series["steps"][1]["step"] == 100 && series["steps"][1]["loss"].is_null());
        QCOMPARE(
            series["tensors"][0].dump(),
            R"({"inf":[0,0],"max_abs":[2.0,3.0],"name":"layers.0.weight","nan":[0,0],"norm":[4.0,6.0],"update":[null,0.5]})");
    }

    void theRuleFindsEachFault()
    {
        QCOMPARE(findingOf({{1, {1, 1}}, {2, {2, 2}}, {3, {5, 5}}}), "none");
        QCOMPARE(findingOf({{1, {1, 1}}, {2, {2, 2}}, {3, {6, 3}}}), "spike at 3");
        QCOMPARE(findingOf({{1, {1, 1, 1}}, {2, {2, 2, 2}}, {3, {6, 3, 3}}}), "none");
        QCOMPARE(findingOf({{1, {1, 1}}, {2, {2, 2}}, {4, {6, 6}}}), "none");
        QCOMPARE(findingOf({{1, {1, 1}}, {2, {2, 2}}, {3, {2, 3}}}), "frozen at 3");
        QCOMPARE(findingOf({{1, {1, 1}}, {2, {1, 2}}, {3, {1, 3}}}), "none");
        VERIFY_CONTAINS(follow().err, "never move: layers.0.weight");
        QCOMPARE(findingOf({{1, {1, 1}}, {2, {2, 2}}, {3, {2, 2}}}), "none");
        VERIFY_CONTAINS(follow().json()["summary"].get<std::string>(), "but nothing has changed");
        QCOMPARE(findingOf({{1, {1, 1}}, {2, {2, 2}}, {3, {9, HUGE_VAL}}}), "nonfinite at 3");
        QCOMPARE(findingOf({{1, {NAN, 1}}, {2, {NAN, 2}}}), "nonfinite at 1");
    }

    void anUnfinishedCheckpointIsNamedAndSkipped()
    {
        for (const int step : {1, 2, 3, 4, 5})
            saveRunStep(*m_folder, step, {1.0 * step});
        const std::string cut = m_folder->path("run/checkpoint-2/model.safetensors");
        std::filesystem::resize_file(cut, std::filesystem::file_size(cut) - 1);
        std::filesystem::remove(m_folder->path("run/checkpoint-5/trainer_state.json"));
        std::filesystem::create_directory(m_folder->path("run/checkpoint-6"));
        m_folder->write("run/runs/events.out.tfevents.1", "\x01\x02");
        const Outcome outcome = follow();
        QCOMPARE(outcome.exitCode, 2);
        QCOMPARE(outcome.json()["steps"].size(), 3U);
        QCOMPARE(outcome.json()["skipped"].size(), 3U);
        VERIFY_CONTAINS(outcome.err, "checkpoint-2 is skipped: model.safetensors");
        VERIFY_CONTAINS(outcome.json()["summary"].get<std::string>(), "Incomplete");
    }

    void aFinalModelWithoutAStepIsStillSearched()
    {
        saveRunStep(*m_folder, 1, {1});
        saveRunStep(*m_folder, 2, {2});
        m_folder->save("run/model.safetensors", {makeTensor("layers.0.weight", {1}, {NAN})});
        const Outcome outcome = follow();
        QCOMPARE(outcome.exitCode, 1);
        QVERIFY(outcome.json()["unplaced"][0]["nonfinite"][0] == "layers.0.weight");
    }

    void onlyTheModelIsJudgedUnlessAskedOtherwise()
    {
        for (const std::string step : {"1", "2"})
            m_folder->save("run/step_" + step + ".safetensors",
                           {makeTensor("model.w", {1}, {1}), makeTensor("optimizer.state.0.exp_avg", {1}, {NAN})});
        QCOMPARE(follow().exitCode, 0);
        VERIFY_CONTAINS(follow().err, "not these tensors: optimizer.*");
        QCOMPARE(runCli({"series", m_folder->path("run"), "--include", "*"}).exitCode, 1);
    }

    void filesWithoutStepsKeepTheGivenOrder()
    {
        const std::string after = m_folder->save("after.safetensors", {makeTensor("w", {1}, {3})});
        const std::string before = m_folder->save("before.safetensors", {makeTensor("w", {1}, {2})});
        const Outcome outcome = runCli({"series", before, after, "--json"});
        QVERIFY(outcome.json()["tensors"][0]["update"][1] == 0.5);
        VERIFY_CONTAINS(outcome.err, "order given");
        QCOMPARE(runCli({"series", before, m_folder->save("other.safetensors", {makeTensor("v", {1}, {2})})}).exitCode,
                 2);
        QCOMPARE(runCli({"series", before, m_folder->path("missing.pt")}).exitCode, 2);
    }

    void aListKeepsTheStepsThatAreKnown()
    {
        for (const auto& [step, value] : std::map<int, double>{{5, 1}, {10, 2}, {15, 9}})
            saveRunStep(*m_folder, step, {value});
        std::vector<std::string> words{
            "series", "--json", m_folder->save("run/final.safetensors", {makeTensor("layers.0.weight", {1}, {1})})};
        for (const std::string step : {"10", "15", "5"})
            words.push_back(m_folder->path("run/checkpoint-" + step + "/model.safetensors"));
        QVERIFY(runCli(words).json()["first_abnormal"]["step"] == 15);
    }

    void noCheckpointInTheFolderGoesUnseen()
    {
        const std::vector<Tensor> sound{makeTensor("w", {1}, {1})};
        const std::vector<Tensor> broken{makeTensor("w", {1}, {NAN})};
        for (const std::string name : {"run/best.model", "run/logs/version_0/checkpoints/step=3.ckpt"}) {
            init();
            m_folder->save("run/step_1.safetensors", sound);
            m_folder->save(name, broken);
            QCOMPARE(follow().exitCode, 1);
        }
        QVERIFY(follow().json()["first_abnormal"]["step"] == 3);
        m_folder->save("sft-epoch3/model.safetensors", sound);
        m_folder->save("sft-epoch3/checkpoint-45/model.safetensors", broken);
        const Outcome outcome = runCli({"series", m_folder->path("sft-epoch3")});
        QCOMPARE(outcome.exitCode, 1);
        QVERIFY(outcome.err.find("files beside") == std::string::npos);
    }

    void twoModelsAtOneStepAreAmbiguous()
    {
        for (const std::string name : {"netD_epoch_1", "netD_epoch_2", "netG_epoch_1", "netG_epoch_2"})
            m_folder->save("run/" + name + ".pth", {makeTensor("w", {1}, {1})});
        QCOMPARE(follow().exitCode, 2);
        VERIFY_CONTAINS(follow().err, "netG_epoch_2.pth is skipped: it shares step 2 with");
    }

    void aLossThatIsNanQualifiesTheAllClear()
    {
        m_folder->save("run/step_1.pt", {makeTensor("w", {1}, {1}), makeTensor("loss", {}, {2})});
        m_folder->save("run/step_2.pt", {makeTensor("module.w", {1}, {2}), makeTensor("loss", {}, {NAN})});
        const nlohmann::json series = follow().json();
        VERIFY_CONTAINS(series["summary"].get<std::string>(), "but the loss saved in step_2.pt is NaN");
        QVERIFY2(series["tensors"][0]["update"][1] == 1, "a wrapper that is gained changes nothing");
    }

    void bareNumbersAreFoundInAFolderOfCheckpoints()
    {
        for (const int step : {100, 20, 3})
            m_folder->save("run/saved/model_" + std::to_string(step) + ".pt", {makeTensor("w", {1}, {1. * step})});
        QCOMPARE(follow().json()["tensors"][0]["norm"].dump(), "[3.0,20.0,100.0]");
    }

    void aPartOfEachCheckpointTakesTheStepOfItsFolder()
    {
        std::vector<std::string> arguments{"series", "--json"};
        for (const int step : {100, 20}) {
            const std::string actor = "step-7-run/global_step_" + std::to_string(step) + "/actor";
            m_folder->save(actor + "/model.safetensors", {makeTensor("w", {1}, {1. * step})});
            arguments.push_back(m_folder->path(actor));
        }
        QCOMPARE(runCli(arguments).json()["tensors"][0]["norm"].dump(), "[20.0,100.0]");
    }

    void whatARunWritesBesideItsStepsIsNamedAndIsNoFault()
    {
        for (const int step : {1, 2, 3})
            saveRunStep(*m_folder, step, {1. * step});
        m_folder->copyIn(m_folder->path("run/checkpoint-2"), "run/best-checkpoint-2");
        m_folder->write("run/eval/step_2/scores.json", "{}");
        m_folder->write("run/data/train.arrow", littleEndianBytes(0x178'ffff'ffff, 8) + std::string(56, '\0'));
        for (const std::string name : {"preds/step_2.npy", "model.safetensors", "adapter_model.safetensors"})
            m_folder->save("run/" + name, {makeTensor("w", {1}, {1})});
        const Outcome outcome = follow();
        QCOMPARE(outcome.exitCode, 0);
        QCOMPARE(outcome.json()["steps"][1]["path"].get<std::string>(), m_folder->path("run/checkpoint-2"));
        for (const std::string name :
             {"best-checkpoint-2", "followed: step_2", "adapter_model.safetensors, data, step_2.npy"})
            VERIFY_CONTAINS(outcome.err, name);
    }

    void aSideFolderThatCannotBeListedWholeIsNamed()
    {
        saveRunStep(*m_folder, 1, {1});
        m_folder->write("run/logs/a/b/c/log.txt", "text");
        QVERIFY(follow().err.find("logs") == std::string::npos);
        std::filesystem::create_directory_symlink(m_folder->path("run"), m_folder->path("run/logs/a/b/c/up"));
        VERIFY_CONTAINS(follow().err, "not what lies beside it: logs");
    }

    void whatIsAbsentOrHiddenWithholdsTheAllClear()
    {
        saveRunStep(*m_folder, 1, {1, 1});
        saveRunStep(*m_folder, 2, {2, 2});
        m_folder->write("run/.checkpoint-3/config.json", "{}");
        VERIFY_CONTAINS(follow().json()["summary"].get<std::string>(), "but .checkpoint-3 is hidden");
        saveRunStep(*m_folder, 3, {3});
        VERIFY_CONTAINS(follow().json()["summary"].get<std::string>(), "but a later checkpoint lacks layers.1.weight");
        m_folder->write("run/latest", "global_step4\n");
        QCOMPARE(follow().exitCode, 2);
        VERIFY_CONTAINS(follow().err, "global_step4 is skipped");
    }

    void piecesAreJoinedForIt()
    {
        m_folder->copyIn(trainingFixture("zero3/global_step1"), "run/global_step1");
        m_folder->copyIn(trainingFixture("dcp_zstd"), "run/step-9");
        const nlohmann::json series = follow().json();
        QVERIFY(series["steps"][1]["step"] == 9);
        QCOMPARE(series["tensors"].size(), 5U);
        QVERIFY(series["tensors"][0]["update"][1] == 0);
    }

    void stepsAreReadFromNames()
    {
        QCOMPARE(io::stepInName("a/epoch=3-step=120.ckpt"), 120U);
        QCOMPARE(io::stepInName("checkpoint-500/"), 500U);
        QCOMPARE(io::stepInName("iter_0002000"), 2000U);
        QCOMPARE(io::stepInName("model_0700.pt"), 700U);
        QCOMPARE(io::stepInName("step_2.5k.pt"), 2500U);
        QCOMPARE(io::stepInName("checkpoint-7/model.safetensors"), 7U);
        QVERIFY(!io::stepInName("model.fp16.safetensors") && !io::stepInName("resnet50.pt") &&
                !io::stepInName("last.ckpt"));
    }

    void sumsAreOverTheFiniteValuesOfAnyLength()
    {
        const std::size_t count = 200'003;
        Values now = noise(count, 1);
        const Values before = noise(count, 2);
        now[70'000] = NAN;
        double change = 0;
        for (std::size_t i = 0; i < count; ++i)
            change += i == 70'000 ? 0 : (now[i] - before[i]) * (now[i] - before[i]);
        Progress progress;
        const Tensor earlier = makeTensor("w", {count}, before);
        const StepPoint point = measureStep(makeTensor("w", {count}, now), &earlier, progress, {});
        QCOMPARE(point.nan, 1U);
        VERIFY_NEAR(point.distance.value(), std::sqrt(change), 1e-9);
        const Tensor huge = makeTensor("w", {16}, Values(16, 1e300), DType::F64);
        QCOMPARE(measureStep(huge, nullptr, progress, {}).norm.value(), 4e300);
    }
};

TL_SUITE(SeriesTest)

} // namespace tl::test

#include "series_test.moc"
