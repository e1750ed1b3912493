#include "app/gui/kit/settings.h"
#include "app/gui/page/page.h"
#include "tests/support/driver.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"
#include "views/kit/commands.h"
#include "views/plots/grid_map.h"

#include <QApplication>
#include <QClipboard>
#include <QDir>
#include <QLabel>
#include <QLineEdit>
#include <QMenuBar>
#include <QTabBar>
#include <QToolBar>
#include <QTreeView>

namespace tl::test {

class FindingTest : public QObject {
    Q_OBJECT

    TempFolder m_folder;
    std::string m_model;
    QString m_snapshot;

    static bool offers(const Names& entries, const std::string& entry)
    {
        return std::ranges::count(entries, entry) == 1;
    }

    static Names found(Driver& user, const QString& query)
    {
        user.trigger("Find a command or tensor");
        user.find<QLineEdit>("Command or tensor").setText(query);
        waitUntilIdle();
        return user.rows("Search results");
    }

    static void clickRow(Driver& user, const QString& list, int row)
    {
        auto& view = user.find<QTreeView>(list);
        QTest::mouseClick(view.viewport(), Qt::LeftButton, {}, view.visualRect(view.model()->index(row, 0)).center());
        waitUntilIdle();
    }

private slots:
    void initTestCase()
    {
        std::vector<Tensor> tensors;
        for (const char* name : {"layers.15.q_proj", "layers.5.k_proj", "layers.5.q_proj", "layers.50.q_proj"})
            tensors.push_back(makeTensor(name, {8, 8}, noise(64, tensors.size())));
        m_model = m_folder.save("model.safetensors", tensors);

        const std::string commit(40, 'c');
        const std::string snapshot = "hub/models--acme--tiny/snapshots/" + commit;
        m_folder.write("hub/models--acme--tiny/refs/main", commit);
        m_folder.write(snapshot + "/config.json", R"({"hidden_size": 8})");
        m_folder.write(snapshot + "/model.safetensors", contentOf(m_model));
        m_snapshot = m_folder.path(snapshot).c_str();
        qputenv("HF_HUB_CACHE", m_folder.path("hub").c_str());
    }

    void theToolbarHasTheMenusOwnActions()
    {
        Driver user({m_model});
        const QList<QAction*> inMenus = user.window.findChild<QMenuBar*>()->findChildren<QAction*>();
        QStringList tools;
        for (QAction* action : user.find<QToolBar>("Toolbar").actions()) {
            if (inMenus.contains(action))
                tools.append(nameOfCommand(*action));
        }
        QCOMPARE(tools.join(", "),
                 "Open file, Compare, Pin side by side, Export, Back, Forward, Reload, Find a command or tensor");
        user.select("layers.50.q_proj");
        QTest::mouseClick(&user.find("Back"), Qt::LeftButton);
        QCOMPARE(user.selection(), "layers.5.k_proj");
    }

    void rowsPlotsAndTabsHaveContextMenus()
    {
        Driver user({m_model});
        auto& tree = user.find<QTreeView>("Tensors");
        const Names onRow =
            user.contextMenu(*tree.viewport(), tree.visualRect(tree.indexBelow(tree.currentIndex())).center());
        QCOMPARE(user.selection(), "layers.5.q_proj");
        QVERIFY(offers(onRow, "Export") && offers(onRow, "Copy the name") && offers(onRow, "Collapse all groups"));
        const Names onHistogram = user.contextMenu(*user.find("Histogram").findChild<QWidget*>(), {99, 99});
        QVERIFY(offers(onHistogram, "Save plot") && offers(onHistogram, "Zoom in") && !offers(onHistogram, "Pan left"));
        user.showTab("Values");
        QVERIFY(offers(user.contextMenu(user.find("Heatmap"), {99, 99}), "Logarithmic colour scale"));

        user.window.openPaths({m_model.c_str(), m_model.c_str()});
        waitUntilIdle();
        const Names onPair = user.contextMenu(*user.find<QTreeView>("Pairs").viewport(), {60, 8});
        QVERIFY(offers(onPair, "Export the differences") && offers(onPair, "Make B the reference"));
        auto& tabs = user.find<QTabBar>("Open tabs");
        QVERIFY(offers(user.contextMenu(tabs, tabs.tabRect(0).center()), "Close other tabs"));
        user.trigger("Close other tabs");
        user.trigger("Copy the path");
        QCOMPARE(QApplication::clipboard()->text(), m_model.c_str());
    }

    void aFewLettersFindATensorInAnyTab()
    {
        Driver user({m_model});
        user.window.openPaths({m_folder.save("other", {makeTensor("x", {1}, {1})}).c_str()});
        waitUntilIdle();
        QCOMPARE(found(user, "L5qproj").front(), "layers.5.q_proj");
        user.press("Command or tensor", Qt::Key_Escape);
        QCOMPARE(user.selection(), "x");

        user.press("Tensors", Qt::Key_K, Qt::ControlModifier);
        user.type("Command or tensor", "q_proj 50");
        QCOMPARE(user.selection(), "layers.50.q_proj");
    }

    void aFewLettersRunACommandOfAnotherView()
    {
        Driver user({m_model});
        QCOMPARE(found(user, "max go").front(), "Go to the maximum");
        user.press("Command or tensor", Qt::Key_Return);
        VERIFY_CONTAINS(user.find<QLabel>("Read-out").text(), "bits");
    }

    void theFilterLeadsIntoItsResults()
    {
        Driver user({m_model});
        QTest::keyClicks(&user.find("Filter tensors"), "50");
        user.press("Filter tensors", Qt::Key_Down);
        QVERIFY(user.find("Tensors").hasFocus());
        QCOMPARE(user.selection(), "layers.50.q_proj");
        user.type("Filter tensors", "absent");
        QCOMPARE(user.selection(), "No tensor is shown");
        QVERIFY(!user.labels().contains("NaN"));

        user.window.openPaths({m_model.c_str(), m_model.c_str()});
        waitUntilIdle();
        QTest::keyClicks(&user.find("Filter pairs"), "15");
        user.press("Filter pairs", Qt::Key_Down);
        QVERIFY(user.find("Pairs").hasFocus());
        QCOMPARE(user.selection(), "layers.15.q_proj");
        user.type("Filter pairs", "absent");
        QCOMPARE(user.selection(), "No pair is shown");
        user.type("Filter pairs", "k_proj");
        QCOMPARE(user.selection(), "layers.5.k_proj");
        user.find("Heatmap");
    }

    void aTypoInTheFilterDoesNotLoseTheSelection()
    {
        for (const auto& [paths, filter] :
             {std::pair(Names{m_model}, "Filter tensors"), {Names{m_model, m_model}, "Filter pairs"}}) {
            Driver user(paths);
            user.select("layers.50.q_proj");
            for (const auto& [text, shown] : {std::pair("k_pro", "layers.5.k_proj"), {"", "layers.50.q_proj"}}) {
                user.find<QLineEdit>(filter).setText(text);
                QCOMPARE(user.selection(), shown);
            }
            user.type(filter, "k_pro");
            user.find<QLineEdit>(filter).clear();
            QCOMPARE(user.selection(), "layers.5.k_proj");
        }
    }

    void anExportAfterFilteringTakesAllMatches()
    {
        Driver user({m_model});
        QTest::keyClicks(&user.find("Filter tensors"), "q_proj");
        user.trigger("Export");
        QCOMPARE(user.rows("Tensors to be written").size(), 3U);
        user.click("Cancel");
        user.press("Filter tensors", Qt::Key_Down);
        user.trigger("Export");
        QCOMPARE(user.rows("Tensors to be written").size(), 1U);
    }

    void theMenuOfTheOverviewIsOfTheClickedCell()
    {
        Driver user({m_model});
        user.showTab("Overview");
        auto& map = user.find<GridMap>("Layer map");
        const QPoint cell = map.rectOf({1, 2}).center().toPoint();
        QVERIFY(!offers(user.contextMenu(map, cell), "Copy the name"));
        user.trigger("Go to the tensor");
        QCOMPARE(user.selection(), "layers.50.q_proj");
    }

    void aFieldLeavesTheWindowItsKeys()
    {
        Driver user({m_model});
        // Only under X11 does a field want Ctrl+E, so the export also gets a key that fields want everywhere.
        QAction* exporting = user.find("Export").actions().front();
        exporting->setShortcuts({exporting->shortcut(), QKeySequence("Ctrl+Z")});
        for (const Qt::Key key : {Qt::Key_E, Qt::Key_Z}) {
            user.press("Filter tensors", key, Qt::ControlModifier);
            user.find("Tensors to be written");
            user.click("Cancel");
        }
    }

    void theStartPageOffersTheSampleRecentFilesAndTheCache()
    {
        settings::clearRecentPaths();
        settings::addRecentPath(m_model.c_str());
        Driver user;
        QCOMPARE(user.rows("Recent"), Names{"model.safetensors"});
        QCOMPARE(user.rows("In the Hugging Face cache"), Names{"acme/tiny"});
        QVERIFY(user.rows("Recent", 2).front().ends_with(" KiB"));
        QCOMPARE(user.rows("In the Hugging Face cache", 2), user.rows("Recent", 2));

        clickRow(user, "In the Hugging Face cache", 0);
        QCOMPARE(user.window.currentPage()->windowTitle(), "acme/tiny");
        user.trigger("Close tab");
        QCOMPARE(user.rows("Recent"), (Names{"acme/tiny", "model.safetensors"}));
        QCOMPARE(user.rows("Recent", 1).front(), "@ccccccc");
        user.click("New here? Find the bug in the sample pair");
        VERIFY_CONTAINS(user.labels(), "First divergence at layers.2.attention.context");
    }

    void aSnapshotGoesByItsIdAndIsNotWrittenTo()
    {
        for (const auto& [path, title] : {std::pair(m_snapshot, "acme/tiny"),
                                          {m_snapshot + "/model.safetensors", "acme/tiny/model.safetensors"},
                                          {"acme/tiny@main", "acme/tiny@main"}}) {
            Driver user({path.toStdString()});
            QCOMPARE(user.window.currentPage()->windowTitle(), title);
            user.showTab("Metadata");
            QVERIFY(offers(user.rows("Metadata"), "config.json") && offers(user.rows("Metadata"), "hidden_size"));
            user.trigger("Export");
            QCOMPARE(user.find<QLineEdit>("Output").text(), QDir::home().filePath("tiny-export.safetensors"));
        }
        VERIFY_CONTAINS(Driver({"acme/absent"}).labels(), "hf download acme/absent");
    }

    void aRefusedGroupLeadsBackToTheDialog()
    {
        Driver user({m_model});
        user.trigger("Compare");
        QCOMPARE(user.find("Path of B").window()->focusWidget()->accessibleName(), "Path of B");
        user.find<QLineEdit>("Group of A").setText("layers.5");
        user.find<QLineEdit>("Group of B").setText("layers.6");
        user.type("Typed path of B", m_model.c_str());
        VERIFY_CONTAINS(user.labels(), "no group named 'layers.6'");
        QCOMPARE(user.find<QTabBar>("Open tabs").count(), 1);
        user.type("Group of B", "layers.15");
        QCOMPARE(user.window.currentPage()->windowTitle(), "layers.5 vs layers.15");

        user.window.openPaths({m_model.c_str(), m_model.c_str()}, {.rootA = "absent"});
        waitUntilIdle();
        user.click("Choose again");
        QCOMPARE(user.find<QLineEdit>("Group of A").text(), "absent");
    }
};

TL_SUITE(FindingTest)

} // namespace tl::test

#include "finding_test.moc"
