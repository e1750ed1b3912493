#include "tests/support/driver.h"
#include "tests/support/files.h"
#include "tests/support/gguf_file.h"
#include "tests/support/layout_faults.h"
#include "tests/support/suite.h"
#include "views/models/pair_table_model.h"
#include "views/models/tensor_columns.h"
#include "views/plots/grid_map.h"
#include "views/plots/histogram_plot.h"

#include <QLabel>

namespace tl::test {

class QuantizationTest : public QObject {
    Q_OBJECT

    TempFolder m_folder;

private slots:
    void aModelAgainstItsGgufShowsTheWorstFirst()
    {
        const SmallLlama llama;
        Driver user({m_folder.save("a.safetensors", llama.original), m_folder.write("b.gguf", llama.gguf.bytes())});
        VERIFY_CONTAINS(user.labels(), "could hide under the rounding of Q8_0");
        const Names decibels = user.rows("Pairs", PairTableModel::Sqnr);
        QVERIFY(std::is_sorted(decibels.begin(), decibels.begin() + 5) && decibels[4] > "40" && decibels[5].empty());
        QCOMPARE(user.selection().toStdString(), user.rows("Pairs", PairTableModel::Name).front());
        QCOMPARE(user.figure("Bytes of each type", "Q8_0, 8.5 bits"), "5.31 KiB");
        QVERIFY(user.find<GridMap>("Layer map").scale().low > 40);

        user.select("model.layers.1.mlp.up_proj.weight");
        QCOMPARE(user.figure("Quantization", "Bits per weight"), "8.5");
        QCOMPARE(user.find<HistogramPlot>("Histograms of both sides").histograms().size(), 2U);
        VERIFY_CONTAINS(user.find<QLabel>("Worst row").text(), "row 5,");
        QCOMPARE(clippedTexts(user.window) + unnamedControls(user.window), QStringList());
    }

    void aForgottenStepIsSelectedWithItsCause()
    {
        const SmallLlama llama(false);
        Driver user({m_folder.save("c.safetensors", llama.original), m_folder.write("d.gguf", llama.gguf.bytes())});
        QCOMPARE(user.rows("Pairs", PairTableModel::Status).front(), "changed");
        VERIFY_CONTAINS(user.find<QLabel>("Cause").text(), "must permute");
    }

    void theStoredPartsGiveNoAllClearForTheRealValues()
    {
        Driver user({m_folder.save("f.safetensors", {makeTensor("weight", {2, 2}, {1, 2, 3, 4}, DType::I8),
                                                     makeTensor("weight_scale", {}, {3e38})})});
        user.click("Show the stored parts");
        user.showTab("Problems");
        VERIFY_CONTAINS(user.labels(), "real values of the quantized weights were not checked");
    }

    void oneSwitchShowsTheStoredParts()
    {
        const std::string model = m_folder.save("e.safetensors", {makeTensor("weight", {2, 2}, {1, 2, 3, 4}, DType::I8),
                                                                  makeTensor("weight_scale", {}, {0.5})});
        Driver user({model});
        QCOMPARE(user.rows("Tensors", tensorColumns::DataType).back(), "INT8");
        user.select("weight");
        QCOMPARE(user.figure("Statistics", "Max"), "2");
        user.click("Show the stored parts");
        QCOMPARE(user.rows("Tensors").back(), "weight_scale");
        QCOMPARE(user.figure("Statistics", "Max"), "4");
        user.trigger("Show the real values");
        QCOMPARE(user.rows("Tensors").back(), "weight");
    }
};

TL_SUITE(QuantizationTest)

} // namespace tl::test

#include "quantization_test.moc"
