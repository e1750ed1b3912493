#include "app/gui/shell/screenshot.h"
#include "tests/support/driver.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"
#include "views/picture/picture_canvas.h"
#include "views/plots/grid_map.h"
#include "views/plots/ridge_plot.h"
#include <QBuffer>
#include <QClipboard>
#include <QGuiApplication>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QTableView>
#include <filesystem>

namespace tl::test {

class ValuesTest : public QObject {
    Q_OBJECT

    TempFolder m_folder;

    std::string saved(const Tensor& tensor) { return m_folder.save(tensor.name + ".safetensors", {tensor}); }

    static QRgb colorAt(PictureCanvas& canvas, const ViewPosition& position)
    {
        return canvas.grab().toImage().pixel(canvas.rectOf(position).center().toPoint());
    }
    static QString readOut(Driver& user) { return user.find<QLabel>("Read-out").text(); }

    static Tensor bytesNamed(const std::string& name, const QByteArray& bytes)
    {
        Tensor tensor = tensorOfBytes(DType::U8, {static_cast<std::uint64_t>(bytes.size())}, bytes.toStdString());
        tensor.name = name;
        return tensor;
    }

private slots:
    void oneNanAndOneOutlierSurvivePooling()
    {
        constexpr std::uint64_t rows = 6000;
        constexpr std::uint64_t columns = 1500;
        std::string bytes;
        for (std::uint64_t row = 0; row < rows; ++row)
            bytes.append(columns, row % 2 == 0 ? '\x30' : '\xB0');
        bytes[4321 * columns + 1234] = '\x7F';
        bytes[1000 * columns + 77] = '\x7E';
        Tensor matrix = tensorOfBytes(DType::F8E4M3, {rows, columns}, bytes);
        matrix.name = "large";
        Driver user({saved(matrix)});
        user.showTab("Values");
        VERIFY_CONTAINS(readOut(user), "the extreme of");
        user.type("Upper limit", "100");
        auto& canvas = user.find<PictureCanvas>("Heatmap");
        const auto showsNear = [&](const ViewPosition& position, QRgb color) {
            const QImage near =
                canvas.grab(QRect(canvas.rectOf(position).center().toPoint() - QPoint(3, 3), QSize(7, 7)))
                    .toImage()
                    .convertToFormat(QImage::Format_RGB32);
            return std::ranges::count(std::span(reinterpret_cast<const QRgb*>(near.constBits()), 49), color) != 0;
        };
        QVERIFY(showsNear({0, 0, 4321, 1234}, nanColor));
        QVERIFY(showsNear({0, 0, 1000, 77}, colorOnMap(ColorMap::Diverging, 1)));
        QVERIFY(!showsNear({0, 0, 3000, 700}, nanColor) &&
                !showsNear({0, 0, 3000, 700}, colorOnMap(ColorMap::Diverging, 1)));

        user.click("1 NaN: go to");
        QCOMPARE(readOut(user), "[4321, 1234]    nan    bits 0x7F");
        QCOMPARE(canvas.pooledBlock(), QSize(1, 1));
        user.trigger("Go to the maximum");
        VERIFY_CONTAINS(readOut(user), "[1000, 77]    448");
    }

    void picksAValueInATransposedView()
    {
        Driver user({saved(makeTensor("cube", {3, 8, 9}, ramp(216)))});
        user.showTab("Values");
        user.trigger("Axis 2 as rows");
        user.trigger("Next slice");
        auto& canvas = user.find<PictureCanvas>("Heatmap");
        QTest::mouseClick(&canvas, Qt::LeftButton, {}, canvas.rectOf({0, 0, 7, 2}).center().toPoint());
        waitUntilIdle();
        VERIFY_CONTAINS(readOut(user), "[1, 2, 7]    97 ");
        user.press("Heatmap", Qt::Key_Right);
        user.trigger("Copy the value");
        QCOMPARE(QGuiApplication::clipboard()->text(), "106");
        user.type("Slice", "2, 9");
        VERIFY_CONTAINS(readOut(user), "outside axis 1");
    }

    void imagesKeepTheirChannelOrder()
    {
        Values last(2 * 6 * 8 * 3);
        Values first(last.size());
        for (std::size_t i = 0; i < last.size(); ++i) {
            last[i] = i % 3 == (i < last.size() / 2 ? 0U : 2U) ? 1 : 0;
            first[i] = i / 48 == 1 ? 1 : 0;
        }
        Driver user(
            {m_folder.save("images", {makeTensor("color", {2, 6, 8, 3}, last), makeTensor("nchw", {2, 3, 6, 8}, first),
                                      makeTensor("plain", {2}, {1, 2}), makeTensor("normal", {2, 6, 8, 3}, last)})});
        user.showTab("Image");
        auto& canvas = user.find<PictureCanvas>("Picture");
        const auto cornerOf = [&](std::uint64_t tile) {
            return canvas.grab().toImage().pixel(canvas.rectOf({tile, 0, 1, 1}).topLeft().toPoint() + QPoint(2, 2));
        };
        QCOMPARE(cornerOf(0), qRgb(255, 0, 0));
        QCOMPARE(cornerOf(1), qRgb(0, 0, 255));
        user.select("nchw");
        QCOMPARE(cornerOf(0), qRgb(0, 255, 0));
        user.select("plain");
        user.trigger("Next slice");
        VERIFY_CONTAINS(user.labels(), "Not an image");
        user.select("normal");
        QCOMPARE(cornerOf(1), qRgb(128, 128, 255));
    }

    void bytesShowAsWhatTheyHold()
    {
        QImage picture(40, 30, QImage::Format_RGB32);
        picture.fill(qRgb(200, 100, 50));
        QBuffer png;
        QBuffer jpeg;
        QVERIFY(picture.save(&png, "PNG") && picture.save(&jpeg, "JPEG"));
        Driver user({m_folder.save("embedded", {bytesNamed("frame", png.data()), bytesNamed("photo", jpeg.data()),
                                                bytesNamed("text", "{\"fov\": 60}")})});
        user.showTab("Image");
        QCOMPARE(colorAt(user.find<PictureCanvas>("Picture"), {0, 0, 9, 9}), qRgb(200, 100, 50));
        user.select("photo");
        VERIFY_CONTAINS(user.labels(), "holds a JPEG image of 40");
        user.select("text");
        QCOMPARE(user.find<QPlainTextEdit>("Text in the tensor").toPlainText(), "{\"fov\": 60}");
    }

    void smallMatricesAreNumbersThatCopyAndVectorsAreLines()
    {
        Driver user({m_folder.save(
            "small", {makeTensor("pose", {2, 2}, {1, 0.1, NAN, -4}), makeTensor("vector", {500}, ramp(500))})});
        user.showTab("Values");
        user.find<QTableView>("Table of values").selectAll();
        user.press("Table of values", Qt::Key_C, Qt::ControlModifier);
        QCOMPARE(QGuiApplication::clipboard()->text(), "1\t0.1\nnan\t-4\n");
        user.select("vector");
        user.type("Go to index", "-3");
        QVERIFY(user.find("Line plot").hasFocus());
        VERIFY_CONTAINS(readOut(user), "[497]    497 ");
    }

    void theViewCarriesOverAndSurvivesARewrite()
    {
        const auto write = [&](double level) {
            return m_folder.save("new", {makeTensor("a", {4, 50, 50}, Values(10'000, 1)),
                                         makeTensor("b", {4, 50, 50}, Values(10'000, level))});
        };
        const std::string path = m_folder.path("watched.safetensors");
        std::filesystem::rename(write(2), path);
        Driver user({path});
        user.showTab("Values");
        user.type("Go to index", "3, 20, 30");
        user.type("Upper limit", "7");
        const QRectF cell = user.find<PictureCanvas>("Heatmap").rectOf({0, 0, 20, 30});
        user.select("b");
        VERIFY_CONTAINS(readOut(user), "[3, 20, 30]    2 ");
        std::filesystem::rename(write(5), path);
        QTRY_VERIFY_WITH_TIMEOUT(readOut(user).startsWith("[3, 20, 30]    5 "), 20'000);
        waitUntilIdle();
        QCOMPARE(user.find<PictureCanvas>("Heatmap").rectOf({0, 0, 20, 30}), cell);
        QCOMPARE(user.find<QLineEdit>("Upper limit").text(), "7");

        m_folder.write("watched.safetensors", "half");
        user.trigger("Reload");
        VERIFY_CONTAINS(user.labels(), "Cannot reload");
        user.showTab("Problems");
        QVERIFY(!user.labels().contains("No problems"));
        user.trigger("Back");
        QCOMPARE(user.find<QLabel>("Selection").text(), "a");
    }

    void theOverviewLeadsToATensor()
    {
        std::vector<Tensor> tensors;
        for (const char* name : {"h.0.a", "h.0.b", "h.1.a", "h.1.b", "h.2.a"})
            tensors.push_back(makeTensor(name, {300}, noise(300, tensors.size())));
        tensors.push_back(makeTensor("h.2.b", {2}, {NAN, 1e5}));
        Driver user({m_folder.save("layers", tensors)});
        user.select("h");
        auto& map = user.find<GridMap>("Layer map");
        const QPoint cell = map.rectOf({1, 2}).center().toPoint();
        QCOMPARE(map.grab().toImage().pixel(cell), nanColor);
        QCOMPARE(user.find<RidgePlot>("Distributions across layers").ridgeCount(), 3);
        QTest::mouseClick(&map, Qt::LeftButton, {}, cell);
        waitUntilIdle();
        QCOMPARE(user.find<QLabel>("Selection").text(), "h.2.b");
        QCOMPARE(user.figure("Lost in a cast", "F16 overflow"), "50%");
    }

    void copiesSavesAndListsItsKeys()
    {
        Driver user({saved(makeTensor("it's", {8, 8}, ramp(64)))});
        user.trigger("Copy the Python that loads it");
        VERIFY_CONTAINS(QGuiApplication::clipboard()->text(), ".safetensors\")[\"it's\"]");
        for (const char* view : {"Distribution", "Values"}) {
            user.showTab(view);
            for (const auto& [extension, signature] : {std::pair(".png", "\x89PNG"), {".pdf", "%PDF"}}) {
                user.trigger("Save plot");
                user.chooseFile(m_folder.path(view) + extension);
                QVERIFY(contentOf(m_folder.path(view) + extension).starts_with(signature));
            }
        }
        user.trigger("Keyboard shortcuts");
        const Names listed = user.rows("Keyboard shortcuts");
        QVERIFY(std::ranges::count(listed, "Next slice") == 1 && std::ranges::count(listed, "Reload") == 1);
    }
};

TL_SUITE(ValuesTest)

} // namespace tl::test

#include "values_test.moc"
