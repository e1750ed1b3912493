#include "app/gui/page/page.h"
#include "tests/support/driver.h"
#include "tests/support/files.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"
#include "views/picture/margins.h"
#include "views/picture/picture_canvas.h"

#include "views/plots/histogram_plot.h"

#include <QLabel>
#include <QLineEdit>
#include <QTreeView>
#include <numeric>

namespace tl::test {

class PicturesTest : public QObject {
    Q_OBJECT

    TempFolder m_folder;

    std::string saved(const std::string& file, const Shape& shape, Values values, double factor = 1) const
    {
        for (double& value : values)
            value *= factor;
        return m_folder.save(file, {makeTensor("x", shape, values)});
    }

    /// Off its middle, where the number stands.
    static QRgb colorAt(PictureCanvas& canvas, const ViewPosition& position, int panel = 0)
    {
        return canvas.grab().toImage().pixel(canvas.rectOf(position, panel).bottomRight().toPoint() - QPoint(3, 3));
    }

    static std::uint64_t countedIn(const Histogram& histogram)
    {
        return std::reduce(histogram.counts.begin(), histogram.counts.end());
    }

private slots:
    void aHeatmapFillsItsRoomUnlessCellsAreSquare()
    {
        Driver user({saved("wide", {10, 20}, ramp(200))});
        user.showTab("Values");
        auto& canvas = user.find<PictureCanvas>("Heatmap");
        const QRectF all = canvas.rectOf({}) | canvas.rectOf({0, 0, 9, 19});
        QVERIFY(all.height() > 0.85 * canvas.height() && all.width() > 0.85 * canvas.width());
        user.press("Heatmap", Qt::Key_S);
        QCOMPARE(canvas.rectOf({}).width(), canvas.rectOf({}).height());
    }

    void anImageKeepsItsProportionsUnlessItIsAStrip()
    {
        for (const std::uint64_t columns : {10, 200}) {
            Driver user({saved("tiles", {2, 5, columns}, ramp(10 * columns))});
            user.showTab("Image");
            const QRectF cell = user.find<PictureCanvas>("Picture").rectOf({});
            QCOMPARE(cell.height() > 1.01 * cell.width(), columns == 200);
        }
    }

    void panelsAreStackedIfThatMakesThemLarger()
    {
        for (const Shape& shape : {Shape{10, 20}, Shape{20, 10}}) {
            Driver user({saved("a", shape, ramp(200)), saved("b", shape, ramp(200), 2)});
            auto& canvas = user.find<PictureCanvas>("Heatmap");
            QCOMPARE(canvas.rectOf({}, 1).top() > canvas.rectOf({}, 0).top(), shape[1] > shape[0]);
        }
    }

    void rulersAndTilesAreLabelled()
    {
        const Shape shape{2, 5, 8, 8};
        QCOMPARE(titleOfAxis(Arrangement::asMatrix(shape), AxisRole::Columns), "Axis 3");
        QCOMPARE(captionOfImages(Arrangement::asImages(shape).value()),
                 "Tiles: axis 1  ·  Rows: axis 2  ·  Columns: axis 3");

        // The values are all the same, so whatever tells two corners apart is their index.
        Driver user({saved("heads", shape, Values(640, 1))});
        user.showTab("Image");
        auto& canvas = user.find<PictureCanvas>("Picture");
        const auto cornerOf = [&](std::uint64_t tile) {
            return canvas.grab(QRect(canvas.rectOf({tile, 0, 0, 0}).topLeft().toPoint() + QPoint(1, 1), QSize(14, 14)))
                .toImage();
        };
        QVERIFY(cornerOf(0) != cornerOf(1) && cornerOf(1) != cornerOf(4));
    }

    void aLogarithmicScaleTellsSmallValuesApart()
    {
        Values values;
        for (int i = 0; i < 64; ++i)
            values.push_back(std::pow(10.0, -(i % 8)));
        Driver user({saved("decades", {8, 8}, values)});
        user.showTab("Values");
        auto& canvas = user.find<PictureCanvas>("Heatmap");
        QCOMPARE(colorAt(canvas, {0, 0, 0, 4}), colorAt(canvas, {0, 0, 0, 6}));
        user.press("Heatmap", Qt::Key_L);
        VERIFY_CONTAINS(user.labels(), "log");
        for (std::uint64_t column = 0; column < 7; ++column)
            QVERIFY(qGreen(colorAt(canvas, {0, 0, 0, column})) > qGreen(colorAt(canvas, {0, 0, 0, column + 1})));
    }

    void aDraggedRegionIsMeasured()
    {
        const std::string path = saved("cube", {2, 10, 10}, ramp(200));
        Driver user({path});
        user.showTab("Values");
        auto& canvas = user.find<PictureCanvas>("Heatmap");
        dragMouse(canvas, canvas.rectOf({0, 0, 4, 7}).center(), canvas.rectOf({0, 0, 2, 3}).center());
        const QString slice = user.find<QLabel>("Region").text();
        QCOMPARE(slice, "0, 2:5, 3:8");
        QCOMPARE(user.rows("Statistics of the region", 1), (Names{"15", "23", "47", "35", "8.2865", "0%", "0", "0"}));
        QCOMPARE(countedIn(user.find<HistogramPlot>("Histogram").histograms().at(0)), 15U);
        VERIFY_CONTAINS(runCli({"stats", path, "--slice", slice.toStdString(), "--json"}).out, R"("mean":35)");

        user.trigger("Next slice");
        QCOMPARE(user.rows("Statistics of the region", 1)[3], "135");
        user.press("Heatmap", Qt::Key_Escape);
        QVERIFY(!user.labels().contains("2:5"));

        // Zoomed in, a drag pans unless Shift is held.
        user.trigger("Zoom in");
        const QPointF centre = canvas.rect().center();
        dragMouse(canvas, centre, centre + QPointF(30, 30));
        QVERIFY_THROWS_EXCEPTION(std::runtime_error, user.find("Region"));
        dragMouse(canvas, centre, centre + QPointF(99, 99), Qt::ShiftModifier);
        user.find("Region");
    }

    void aRegionOfAPairOfVectorsHasThreeColumns()
    {
        Driver user({saved("a", {100}, Values(100, 1)), saved("b", {100}, Values(100, 4))});
        QWidget& line = *user.find("Line plot").findChild<QWidget*>();
        dragMouse(line, {200, 150}, {400, 170});
        for (const auto& [column, mean] : {std::pair(1, "1"), {2, "4"}, {3, "3"}})
            QCOMPARE(user.rows("Statistics of the region", column)[3], mean);
    }

    void noDifferenceIsCalm()
    {
        const std::string path = saved("same", {8, 8}, noise(64, 1));
        Driver user({path, path});
        auto& canvas = user.find<PictureCanvas>("Heatmap");
        QCOMPARE(canvas.titleOf(2), "B − A   0 throughout this slice");
        for (const char* command : {"Signed, absolute or relative difference", "Side by side, wipe or difference",
                                    "Side by side, wipe or difference", "Colour from minimum to maximum"})
            user.trigger(command);
        QCOMPARE(colorAt(canvas, {0, 0, 3, 3}), colorOnMap(ColorMap::Diverging, 0.5));

        Values faulty = noise(64, 1);
        faulty[9] = NAN;
        Driver other({path, saved("nan", {8, 8}, faulty)});
        QCOMPARE(other.find<PictureCanvas>("Heatmap").titleOf(2), "B − A   NaN or Inf, and otherwise 0");
    }

    void theLastPairsPictureDoesNotPassForTheNext()
    {
        const auto side = [this](const std::string& file, unsigned seed) {
            return m_folder.save(
                file, {makeTensor("same", {8, 8}, noise(64, 1)), makeTensor("other", {8, 8}, noise(64, seed))});
        };
        Driver user({side("a", 2), side("b", 3)});
        user.select("same");
        auto& canvas = user.find<PictureCanvas>("Heatmap");
        VERIFY_CONTAINS(canvas.titleOf(2), "0 throughout");
        const QRgb before = colorAt(canvas, {0, 0, 3, 3});

        // The view's request goes unheard, as if the disk were very slow.
        const QSignalBlocker unheard(canvas.parentWidget());
        user.window.currentPage()->select("other");
        user.trigger("Logarithmic colour scale");
        QCOMPARE(canvas.titleOf(2), "B − A");
        QTRY_COMPARE(user.find<QLabel>("Read-out").text(), "Reading…");
        QVERIFY(colorAt(canvas, {0, 0, 3, 3}) != before);
    }

    void aPairOpensOnTheSliceThatDiffersMost()
    {
        Values changed = noise(256, 1);
        changed[2 * 64 + 5] += 1;
        Driver user({saved("a", {4, 8, 8}, noise(256, 1)), saved("b", {4, 8, 8}, changed)});
        QCOMPARE(user.find<QLineEdit>("Slice").text().left(1), "2");
        VERIFY_CONTAINS(user.find<QLabel>("Cause").text(), "Error elsewhere: 0.");
        user.trigger("Next slice");
        user.trigger("Signed, absolute or relative difference");
        QCOMPARE(user.find<QLineEdit>("Slice").text().left(1), "3");
    }

    void aDragAcrossTilesCoversThemWhole()
    {
        Driver user({saved("heads", {12, 8, 8}, ramp(768))});
        user.showTab("Image");
        auto& canvas = user.find<PictureCanvas>("Picture");
        dragMouse(canvas, canvas.rectOf({7, 0, 4, 4}).center(), canvas.rectOf({2, 0, 2, 3}).center());
        QCOMPARE(user.rows("Statistics of the region", 1)[0], "384");
        QCOMPARE(user.rows("Statistics of the region", 1)[1], "128");
    }

    void aDwarfedSideGetsItsOwnRangeAndSaysSo()
    {
        Driver user({saved("a", {8, 8}, noise(64, 1)), saved("b", {8, 8}, noise(64, 1), 1024)});
        auto& canvas = user.find<PictureCanvas>("Heatmap");
        QCOMPARE(colorAt(canvas, {0, 0, 2, 5}, 0), colorAt(canvas, {0, 0, 2, 5}, 1));
        QVERIFY(canvas.titleOf(0).contains(" to ") && canvas.titleOf(1).contains(" to "));
        VERIFY_CONTAINS(user.find<QLabel>("Read-out").text(), "B is about 1024 times as large as A, so A has its own");
        user.type("Upper limit", "5000");
        VERIFY_CONTAINS(user.find<QLabel>("Read-out").text(), "as A, which may look blank");
    }

    void anyTwoTensorsCanBePinned()
    {
        const std::string first = saved("first", {8, 9}, ramp(72));
        Driver user({first});
        user.trigger("Pin side by side");
        VERIFY_CONTAINS(user.labels(), "Pinned x.");
        user.window.openPaths({saved("second", {500}, Values(500, 90)).c_str()});
        waitUntilIdle();
        user.trigger("Pin side by side");

        QVERIFY(!user.labels().contains("Pinned x."));
        QVERIFY(user.find("Heatmap").mapToGlobal(QPoint()).x() < user.find("Line plot").mapToGlobal(QPoint()).x());
        const std::vector<Histogram> overlaid = user.find<HistogramPlot>("Histogram").histograms();
        QCOMPARE(overlaid.at(0).edges, overlaid.at(1).edges);
        QCOMPARE(std::pair(countedIn(overlaid[0]), countedIn(overlaid[1])), std::pair(72UL, 500UL));
        QCOMPARE(user.figure("A", "Max") + user.figure("B", "Max"), "7190");
        user.press("Heatmap", Qt::Key_M);
        VERIFY_CONTAINS(user.labels(), "[7, 8]    71");

        saved("first", {8, 9}, ramp(72), 2);
        user.trigger("Reload");
        QCOMPARE(user.figure("A", "Max"), "142");
        m_folder.save("first", {makeTensor("renamed", {1}, {1})});
        user.trigger("Reload");
        VERIFY_CONTAINS(user.labels(), "no tensor of that name");
        QCOMPARE(user.figure("A", "NaN"), "–");
    }

    void twoSelectedRowsOrTwoOptionsPinAtOnce()
    {
        const std::string path = m_folder.save("two", {makeTensor("p", {1}, {3}), makeTensor("q", {2}, {4, 5})});
        Driver user({path});
        user.find<QTreeView>("Tensors").selectAll();
        user.trigger("Pin side by side");
        QCOMPARE(user.figure("A", "Max") + user.figure("B", "Max"), "35");

        const std::string image = m_folder.path("pins.png");
        QCOMPARE(runProgram("tensorloupe", {path, "--pin", "p", "--pin", "q", "--screenshot", image}).exitCode, 0);
        VERIFY_CONTAINS(runProgram("tensorloupe", {path, "--pin", "p", "--pin", "r", "--screenshot", image}).err,
                        "'r'");
    }
};

TL_SUITE(PicturesTest)

} // namespace tl::test

#include "pictures_test.moc"
