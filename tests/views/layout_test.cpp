#include "app/gui/kit/settings.h"
#include "app/gui/page/page.h"
#include "tests/support/driver.h"
#include "tests/support/files.h"
#include "tests/support/gguf_file.h"
#include "tests/support/layout_faults.h"
#include "tests/support/suite.h"
#include "views/kit/controls.h"
#include "views/models/tensor_columns.h"
#include "views/picture/picture_canvas.h"

#include <QApplication>
#include <QDirIterator>
#include <QImageReader>
#include <QLabel>
#include <QSplitter>
#include <QTreeView>

#define VERIFY_NO_FAULTS(faults) QCOMPARE((faults).join("; "), "")

namespace tl::test {

/// CTest runs it at scale 1 and at scale 2.
class LayoutTest : public QObject {
    Q_OBJECT

    static constexpr QSize laptop{1366, 768};
    TempFolder m_folder;

    /// With the names of a Llama. Seed 1 adds a NaN, so that badges show.
    std::string llama(const std::string& file, unsigned seed) const
    {
        std::vector<Tensor> tensors{makeTensor("model.embed_tokens.weight", {24, 16}, noise(384, seed)),
                                    makeTensor("model.heads", {2, 3, 5, 8, 8}, noise(1920, seed))};
        for (const std::string layer : {"model.layers.0.", "model.layers.1."}) {
            tensors.push_back(makeTensor(layer + "post_attention_layernorm.weight", {40}, noise(40, seed)));
            tensors.push_back(makeTensor(layer + "self_attn.q_proj.weight", {16, 16}, noise(256, seed)));
        }
        if (seed == 1)
            tensors.push_back(makeTensor("model.norm.weight", {2}, {1, NAN}));
        return m_folder.save(file, tensors);
    }

    static void shrink(Driver& user)
    {
        user.window.resize(laptop);
        waitUntilIdle();
    }

    /// `pane` is null for a view that has no picture.
    static QStringList faultsOf(Driver& user, const QString& view, const QWidget* pane = nullptr)
    {
        QStringList faults = clippedTexts(user.window) + unnamedControls(user.window);
        if (pane != nullptr && pictureShare(*pane) < 0.6)
            faults.append(QString("the picture has %1 of the height").arg(pictureShare(*pane)));
        for (const QWidget* window : QApplication::topLevelWidgets()) {
            if (window->isVisible() && window->size().boundedTo(laptop) != window->size())
                faults.append(window->windowTitle() + " is larger than the screen");
        }
        return faults.isEmpty() ? faults : QStringList(view) + faults;
    }

    static QStringList faultsOfViews(Driver& user, const std::string& selected, const QStringList& views)
    {
        user.select(selected);
        QStringList faults;
        for (const QString& view : views) {
            user.showTab(view);
            const bool hasPicture = view != "Metadata" && view != "Problems";
            faults += faultsOf(user, view, hasPicture ? &user.find("Views") : nullptr);
        }
        return faults;
    }

    static QStringList faultsOfDialog(Driver& user, const QString& command)
    {
        user.trigger(command);
        const QStringList faults = faultsOf(user, command);
        user.click("Cancel");
        return faults;
    }

    static QStringList faultsOfRegion(Driver& user)
    {
        user.showTab("Values");
        auto& canvas = user.find<PictureCanvas>("Heatmap");
        dragMouse(canvas, canvas.rectOf({0, 0, 1, 1}).center(), canvas.rectOf({0, 0, 6, 6}).center());
        user.find("Statistics of the region");
        return faultsOf(user, "Region", &user.find("Views"));
    }

private slots:
    void everyViewOfAFileFits()
    {
        Driver user({llama("a.safetensors", 1)});
        shrink(user);
        VERIFY_NO_FAULTS(faultsOfViews(user, "model.layers.0.self_attn.q_proj.weight",
                                       {"Overview", "Distribution", "Values", "Image", "Metadata", "Problems"}));
        VERIFY_NO_FAULTS(faultsOfViews(user, "model.layers.0.post_attention_layernorm.weight", {"Values"}));
        VERIFY_NO_FAULTS(faultsOfViews(user, "model.heads", {"Values", "Image"}));
        VERIFY_NO_FAULTS(faultsOfRegion(user));
        VERIFY_NO_FAULTS(faultsOfDialog(user, "Export") + faultsOfDialog(user, "Compare"));
        user.trigger("Find a command or tensor");
        VERIFY_NO_FAULTS(faultsOf(user, "Search"));
        user.press("Command or tensor", Qt::Key_Escape);
        user.trigger("Close tab");
        VERIFY_NO_FAULTS(faultsOf(user, "Start"));
    }

    void everyViewOfAComparisonFits()
    {
        Driver user({sample("reference"), sample("port")});
        shrink(user);
        VERIFY_NO_FAULTS(
            faultsOfViews(user, "layers.2.attention.context", {"Distribution", "Values", "Image", "Errors"}));
        VERIFY_NO_FAULTS(faultsOfRegion(user));
        VERIFY_NO_FAULTS(faultsOfDialog(user, "Edit the pairing and the rules"));
        user.trigger("Pin side by side");
        VERIFY_NO_FAULTS(faultsOf(user, "Pinned", user.window.currentPage()->findChild<QSplitter*>()->widget(0)));
    }

    void everyViewOfAFineTuneFits()
    {
        Driver user({llama("a.safetensors", 1), llama("b.safetensors", 2)});
        shrink(user);
        VERIFY_NO_FAULTS(faultsOfViews(user, "model.heads", {"Values", "Errors"}));
    }

    void everyViewOfAQuantizedModelFits()
    {
        const SmallLlama model;
        Driver user({m_folder.save("a.safetensors", model.original), m_folder.write("b.gguf", model.gguf.bytes())});
        shrink(user);
        VERIFY_NO_FAULTS(faultsOfViews(user, "model.layers.0.self_attn.q_proj.weight", {"Quantization", "Values"}));
    }

    void columnsGiveWayToNamesAndBadges()
    {
        Driver user({llama("a.safetensors", 1), llama("b.safetensors", 2), llama("c.safetensors", 2)});
        user.window.resize(1100, 700);
        user.click("Flat list");
        const auto& clean = user.find<QTreeView>("Tensors");
        QVERIFY(clean.isColumnHidden(tensorColumns::Flags) && clean.isColumnHidden(tensorColumns::Parameters));
        VERIFY_NO_FAULTS(clippedTexts(*clean.parentWidget()));

        user.showTab("a.safetensors");
        user.click("Flat list");
        const auto& faulty = user.find<QTreeView>("Tensors");
        QVERIFY(!faulty.isColumnHidden(tensorColumns::Flags));
        VERIFY_NO_FAULTS(clippedTexts(*faulty.parentWidget()));
    }

    void theColumnsThatWereChosenStay()
    {
        settings::setHiddenColumns(QList<int>{tensorColumns::Size});
        Driver user({llama("a.safetensors", 1)});
        shrink(user);
        settings::setHiddenColumns(std::nullopt);
        const auto& tree = user.find<QTreeView>("Tensors");
        for (int column = 0; column < tensorColumns::Count; ++column)
            QCOMPARE(tree.isColumnHidden(column), column == tensorColumns::Size);
    }

    void theChecksFindWhatTheyLookFor()
    {
        QWidget window;
        window.resize(200, 100);
        (new QLabel("far too long for its room", &window))->setGeometry(0, 0, 30, 20);
        (new QLineEdit(&window))->setToolTip("only a tooltip");
        window.show();
        QCOMPARE(clippedTexts(window).size(), 1);
        QCOMPARE(unnamedControls(window).size(), 1);
    }

    /// It fails where Qt's SVG plugins are missing.
    void everyIconDraws()
    {
        int icons = 0;
        for (QDirIterator files(":/icons"); files.hasNext(); ++icons) {
            const QString file = files.next();
            QVERIFY2(!QImageReader(file).read().isNull() && !QIcon(file).pixmap(16).isNull(), qPrintable(file));
        }
        QVERIFY(icons > 10);
    }
};

TL_SUITE(LayoutTest)

} // namespace tl::test

#include "layout_test.moc"
