#include "tests/support/driver.h"
#include "tests/support/layout_faults.h"
#include "tests/support/suite.h"
#include "tests/support/training_run.h"
#include "views/adapter/update_view.h"
#include "views/kit/notice.h"
#include "views/plots/ridge_plot.h"
#include "views/run/timeline_plot.h"

#include <QComboBox>
#include <QDropEvent>
#include <QLabel>
#include <QMimeData>

#include <filesystem>

namespace tl::test {

class TrainingTest : public QObject {
    Q_OBJECT

    std::unique_ptr<TempFolder> m_folder;

    static void dropOn(Driver& user, const std::string& path)
    {
        QMimeData data;
        data.setUrls({QUrl::fromLocalFile(QString::fromStdString(path))});
        QDragEnterEvent enter({5, 5}, Qt::CopyAction, &data, Qt::LeftButton, {});
        QDropEvent drop({5, 5}, Qt::CopyAction, &data, Qt::LeftButton, {});
        QApplication::sendEvent(&user.window, &enter);
        QApplication::sendEvent(&user.window, &drop);
        waitUntilIdle();
    }

    static QString findingOf(Driver& user) { return user.find<Notice>("Finding").text(); }

    std::string saveCleanRun() const
    {
        for (const int step : {1, 2, 3})
            saveRunStep(*m_folder, 10 * step, {1.0 * step, 2.0 * step});
        return m_folder->path("run");
    }

private slots:
    void init() { m_folder = std::make_unique<TempFolder>(); }

    void piecesAreJoinedWithOneSwitchBack()
    {
        Driver user({trainingFixture("fsdp")});
        user.select("optimizer.state.up.weight.exp_avg");
        VERIFY_CONTAINS(user.labels(), "state of up.weight (inferred)");
        VERIFY_CONTAINS(user.labels(), "joined from 3 pieces");
        user.click("Show the pieces");
        QVERIFY(user.window.currentPage()->select("model_world_size_3_rank_1.up.weight._local_tensor"));
        user.trigger("Show whole tensors");
        QVERIFY(user.window.currentPage()->select("up.weight"));
    }

    void piecesThatCannotBeJoinedStillOpen()
    {
        const std::string llama = m_folder->copyIn(trainingFixture("llama"), "llama");
        m_folder->write("llama/params.json", R"({"n_kv_heads": 1})");
        Driver user({llama});
        VERIFY_CONTAINS(user.labels(), "fewer key heads");
        QVERIFY(user.window.currentPage()->select("consolidated.01.norm.weight"));
    }

    void aDroppedAdapterIsMergedAndShowsItsUpdate()
    {
        Driver user({trainingFixture("whole.safetensors")});
        user.select("up.weight");
        const QString before = user.figure("Statistics", "Max");
        dropOn(user, trainingFixture("lora/adapter_model.safetensors"));
        VERIFY_CONTAINS(user.labels(), "merged into 2 weights");
        QVERIFY(user.figure("Statistics", "Max") != before);
        user.showTab("Update");
        QCOMPARE(user.figure("Update", "Scale"), "1.5");
        VERIFY_CONTAINS(user.figure("Update", "Share of the base"), '%');
        QCOMPARE(user.find<SingularValuePlot>("Singular values").barCount(), 2);
        QCOMPARE(clippedTexts(user.window) + unnamedControls(user.window), QStringList());
        m_folder->write("other/adapter_config.json", "{}");
        dropOn(user, m_folder->path("other"));
        VERIFY_CONTAINS(user.labels(), "The adapter was not merged");
        user.select("up");
        user.showTab("Update");
        QCOMPARE(user.figure("Update", "Scale"), "1.5");
        user.select("up.weight");
        user.click("Show the base alone");
        QCOMPARE(user.figure("Statistics", "Max"), before);
    }

    void anAdapterOfAnotherModelLeavesTheBase()
    {
        Driver user({trainingFixture("llama.safetensors")});
        dropOn(user, trainingFixture("lora"));
        VERIFY_CONTAINS(user.labels(), "the adapter is for another model");
        QVERIFY(user.window.currentPage()->select("norm.weight"));
        dropOn(user, trainingFixture("whole.safetensors"));
        QCOMPARE(user.window.currentPage()->windowTitle(), "whole.safetensors");
    }

    void aRunOpensAtItsFinding()
    {
        const std::string run = saveCleanRun();
        saveRunStep(*m_folder, 40, {4, NAN});
        Driver user({run});
        VERIFY_CONTAINS(findingOf(user), "between steps 30 and 40, in layers.1.weight");
        QCOMPARE(user.find<QComboBox>("Tensor of this layer").currentText(), "layers.1.weight");
        QCOMPARE(user.find<RidgePlot>("Histogram at each step").ridgeCount(), 4);
        QCOMPARE(clippedTexts(user.window) + unnamedControls(user.window), QStringList());

        auto& plot = user.find<TimelinePlot>("Timeline");
        QTest::mouseClick(plot.childAt(50, 50), Qt::LeftButton, {}, plot.rectOf({1, 0}).center().toPoint());
        QCOMPARE(user.find<QLabel>("Chosen cell").text(), "Step 20  ·  loss 1.5  ·  layers.0  ·  update 1");
        user.choose("Colour by", "Colour by norm");
        user.press("Timeline", Qt::Key_Right);
        VERIFY_CONTAINS(user.find<QLabel>("Chosen cell").text(), "norm 6");
        user.click("Compare 30 with 20");
        QCOMPARE(user.window.currentPage()->windowTitle(), "checkpoint-20 vs checkpoint-30");
    }

    void aNewCheckpointAppears()
    {
        Driver user({saveCleanRun()});
        VERIFY_CONTAINS(findingOf(user), "No NaN, Inf, spike or frozen matrix in the weights of 3 checkpoints");
        saveRunStep(*m_folder, 40, {40, 80});
        QTRY_VERIFY_WITH_TIMEOUT(findingOf(user).contains("jump between steps 30 and 40"), 30'000);
        QVERIFY(!user.labels().contains("earlier reading"));

        for (const std::string step : {"10", "20"})
            std::filesystem::remove_all(m_folder->path("run/checkpoint-" + step));
        QTRY_VERIFY_WITH_TIMEOUT(findingOf(user).contains("were deleted, the finding was: The weights jump"), 30'000);
    }

    void figuresFromTheCacheSaySo()
    {
        const std::string run = saveCleanRun();
        QVERIFY(!Driver({run}).labels().contains("earlier reading"));
        Driver user({run});
        VERIFY_CONTAINS(user.labels(), "3 checkpoints are from an earlier reading");
        user.click("Read them again");
        QVERIFY(!user.labels().contains("earlier reading"));
    }

    void aSkippedCheckpointWithholdsTheAllClear()
    {
        const std::string run = saveCleanRun();
        std::filesystem::resize_file(run + "/checkpoint-30/model.safetensors", 30);
        Driver user({run});
        VERIFY_CONTAINS(findingOf(user), "Incomplete");
        VERIFY_CONTAINS(user.labels(), "checkpoint-30: model.safetensors");
        user.trigger("Open the folder as files");
        QVERIFY(user.window.currentPage()->select("checkpoint-10/model.norm.weight"));
        user.click("Show the timeline");
        VERIFY_CONTAINS(findingOf(user), "Incomplete");
    }

    void aLargeRunIsReadOnlyWhenAsked()
    {
        for (const std::string step : {"1", "2"})
            m_folder->writeHollow("run/step_" + step + ".safetensors", {{"weight", std::uint64_t{40} << 30}},
                                  DType::F32);
        Driver user({m_folder->path("run")});
        VERIFY_CONTAINS(user.labels(), "Read 80.0 GiB of checkpoints?");
    }

    void dumpsThatAreNamedByStepAreNoRun()
    {
        for (const std::string step : {"1", "2"})
            m_folder->save("dumps/step_" + step + ".safetensors", {makeTensor("attention_weights", {1}, {1})}, true);
        Driver user({m_folder->path("dumps")});
        QVERIFY(user.window.currentPage()->select("step_2.attention_weights"));
        user.trigger("Follow as a training run");
        VERIFY_CONTAINS(findingOf(user), "2 checkpoints");
    }
};

TL_SUITE(TrainingTest)

} // namespace tl::test

#include "training_test.moc"
