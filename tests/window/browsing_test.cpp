#include "app/gui/kit/settings.h"
#include "app/gui/page/page.h"
#include "io/open/open.h"
#include "tests/support/driver.h"
#include "tests/support/files.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"
#include "views/models/tensor_columns.h"
#include "views/plots/histogram_plot.h"

#include <QApplication>
#include <QImage>
#include <QLabel>
#include <QLineEdit>
#include <QMimeData>
#include <QTreeView>
#include <filesystem>

namespace tl::test {

class BrowsingTest : public QObject {
    Q_OBJECT

    TempFolder m_folder;
    std::string m_model;
    Values m_weights = noise(10'000, 1);

private slots:
    void initTestCase()
    {
        m_weights[77] = 1e6;
        m_model = m_folder.save("model.safetensors",
                                {makeTensor("h.2.weight", {100, 100}, m_weights),
                                 makeTensor("h.2.bias", {4}, {1, 2, 3, 6}, DType::BF16),
                                 makeTensor("h.10.weight", {2}, {5, NAN}), makeTensor("h.10.bias", {1}, {0})});
    }

    void opensFromTheMenuAndThenFromTheRecentList()
    {
        settings::clearRecentPaths();
        {
            Driver user;
            user.trigger("Open file");
            user.chooseFile(m_model);
            QCOMPARE(user.rows("Tensors"), (Names{"h", "2", "bias", "weight", "10", "bias", "weight"}));
            VERIFY_CONTAINS(user.find<QLabel>("Device").text(), "CPU");
        }
        Driver user;
        user.trigger(QString::fromStdString(m_model));
        VERIFY_CONTAINS(user.find<QLabel>("Summary").text(), "4 tensors");
    }

    void opensWhatIsDropped()
    {
        Driver user;
        QMimeData data;
        data.setUrls({QUrl::fromLocalFile(QString::fromStdString(m_model))});
        QDragEnterEvent enter({9, 9}, Qt::CopyAction, &data, {}, {});
        QDropEvent drop({9, 9}, Qt::CopyAction, &data, {}, {});
        QApplication::sendEvent(&user.window, &enter);
        QApplication::sendEvent(&user.window, &drop);
        waitUntilIdle();
        QCOMPARE(user.rows("Tensors").size(), 7U);
    }

    void badgesAddUpTheTree()
    {
        QCOMPARE(Driver({m_model}).rows("Tensors", tensorColumns::Flags),
                 (Names{"1 NaN", "", "", "", "1 NaN", "", "1 NaN"}));
    }

    void filtersAndFlattens()
    {
        Driver user({m_model});
        user.click("Flat list");
        user.type("Filter tensors", "bias");
        QCOMPARE(user.rows("Tensors"), (Names{"h.2.bias", "h.10.bias"}));
        user.type("Filter tensors", "is:nan");
        QCOMPARE(user.rows("Tensors"), Names{"h.10.weight"});
        user.press("Filter tensors", Qt::Key_Escape);
        user.find<QTreeView>("Tensors").sortByColumn(tensorColumns::MaxAbs, Qt::DescendingOrder);
        QCOMPARE(user.rows("Tensors"), (Names{"h.2.weight", "h.2.bias", "h.10.weight", "h.10.bias"}));
    }

    void showsTheSelectedTensor()
    {
        Driver user({m_model});
        QCOMPARE(user.figure("Statistics", "Mean"), "3");
        QCOMPARE(user.figure("Quantiles", "Median"), "2.5");
        user.press("Tensors", Qt::Key_Down);
        QCOMPARE(user.figure("Statistics", "Max"), "1e6");
    }

    void zoomingBinsAgainExactly()
    {
        Driver user({m_model});
        user.select("h.2.weight");
        auto& plot = user.find<HistogramPlot>("Histogram");
        QCOMPARE(plot.histograms().at(0).counts.front(), 9999U);
        user.click("Bulk");
        QWidget& canvas = *plot.findChild<QWidget*>();
        scrollWheel(canvas, canvas.rect().center(), 2);
        const std::vector<double> edges = plot.histograms().at(0).edges;
        const BinCounts counts = plot.histograms().at(0).counts;
        QVERIFY(edges.back() - edges.front() < 4);
        for (std::size_t bin = 0; bin < counts.size(); ++bin) {
            const auto isInside = [&](double x) { return x >= edges[bin] && x < edges[bin + 1]; };
            QCOMPARE(counts[bin], std::uint64_t(std::ranges::count_if(m_weights, isInside)));
        }
        moveMouse(canvas, canvas.rect().center());
        VERIFY_CONTAINS(user.find<QLabel>("Histogram read-out").text(), " values (");
    }

    void exportsTheSelectedGroup()
    {
        Driver user({m_model});
        user.select("h.2");
        user.trigger("Export");
        user.find<QLineEdit>("Root group").setText("h");
        user.choose("Cast floats to", "Cast to F16");
        QCOMPARE(user.rows("Tensors to be written"), (Names{"2.bias", "2.weight"}));
        VERIFY_CONTAINS(user.labels(), "The cast to F16 overflows in 'h.2.weight' (1 value)");
        VERIFY_CONTAINS(user.find<QLineEdit>("Command line").text(), "--include 'h.2.*' --root h --dtype f16");
        user.find<QLineEdit>("Root group").clear();
        user.choose("Cast floats to", "Keep");
        user.click("Browse");
        user.chooseFile(m_folder.path("part.safetensors"));
        user.click("Export");
        VERIFY_CONTAINS(user.labels(), "Exported to");
        const CheckpointPtr part = io::openCheckpoint(m_folder.path("part.safetensors"));
        QCOMPARE(namesOf(allTensors(*part)), (Names{"h.2.bias", "h.2.weight"}));
        QCOMPARE(valuesOf(part->tensors[1]), m_weights);
    }

    void metadataUnfoldsAndIsSearched()
    {
        Driver user({fixture("dtypes.safetensors")});
        user.showTab("Metadata");
        user.type("Search metadata", "layers");
        QVERIFY(std::ranges::count(user.rows("Metadata"), "layers") == 1);
        QVERIFY(std::ranges::count(user.rows("Metadata"), "name") == 0);
    }

    void problemsAreListed()
    {
        Driver user({m_model});
        user.showTab("Problems");
        QCOMPARE(user.rows("Problems"), Names{"h.10.weight"});
        QCOMPARE(user.rows("Problems", 3), Names{"[1]"});
    }

    void errorsAreInline()
    {
        const std::string bytes = contentOf(m_model);
        VERIFY_CONTAINS(Driver({m_folder.write("cut", bytes.substr(0, bytes.size() - 3))}).labels(), "3 bytes missing");
        Driver user({m_folder.write("page.pt", "<html><body>Sign in</body></html>")});
        VERIFY_CONTAINS(user.labels(), "HTML web page");
        QVERIFY(QApplication::activeModalWidget() == nullptr);
    }

    void aVeryLargeScanAsksFirst()
    {
        Driver user({m_folder.writeHollow("hollow", {{"a", 8}, {"b", 1ULL << 40}})});
        VERIFY_CONTAINS(user.labels(), "Scan all 1.00 TiB?");
        QCOMPARE(user.figure("Statistics", "Zeros"), "100%");
    }

    void markupInANameStaysText()
    {
        Driver user({m_folder.save("markup", {makeTensor("<b>bold</b>", {1}, {1})})});
        VERIFY_CONTAINS(user.labels(), "<b>bold</b>");
        for (const QLabel* label : user.window.findChildren<QLabel*>())
            QVERIFY(!label->text().contains("<b>") || label->textFormat() == Qt::PlainText);
        VERIFY_CONTAINS(user.find<QTreeView>("Tensors").currentIndex().data(Qt::ToolTipRole).toString(), "&lt;b&gt;");
    }

    void aTabMayCloseWhileItsJobsRun()
    {
        Driver user;
        for (int turns = 0; turns < 6; ++turns) {
            user.window.openPaths({QString::fromStdString(m_model)});
            QTest::qWait(turns);
            user.trigger("Close tab");
        }
        QVERIFY(user.window.currentPage() == nullptr);
    }

    void comparesTwoFiles()
    {
        Driver user({sample("reference"), sample("port")});
        VERIFY_CONTAINS(user.labels(), "First divergence at layers.2.attention.context");
        user.showTab("Distribution");
        QCOMPARE(user.find<HistogramPlot>("Histogram").histograms().size(), 2U);
        user.type("Filter pairs", "diverges");
        QCOMPARE(user.rows("Pairs", 1), Names{"layers.2.attention.context"});
    }

    void aScreenshotNeedsNoDisplay()
    {
        const std::string image = m_folder.path("shot.png");
        QCOMPARE(runProgram("tensorloupe", {m_model, "--screenshot", image, "--select", "h.2.weight"}).exitCode, 0);
        QCOMPARE(QImage(image.c_str()).width(), 1500);
        const Outcome outcome = runProgram("tensorloupe", {m_model, "--screenshot", image, "--select", "absent"});
        QCOMPARE(outcome.exitCode, 2);
        VERIFY_CONTAINS(outcome.err, "absent");
    }
};

TL_SUITE(BrowsingTest)

} // namespace tl::test

#include "browsing_test.moc"
