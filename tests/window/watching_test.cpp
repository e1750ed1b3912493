#include "app/gui/page/page.h"
#include "model/core/display.h"
#include "tests/support/driver.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"
#include "views/kit/notice.h"

#include <QTimer>
#include <QTreeView>

#include <fstream>

namespace tl::test {

/// An all-clear does not outlive the files that it is about.
class WatchingTest : public QObject {
    Q_OBJECT

    TempFolder m_folder;
    const std::string m_clean = contentOf(m_folder.save("clean", {makeTensor("w", {1}, {1})}));

    /// Writing in place leaves the folder's own times alone.
    static void plantNan(const std::string& path)
    {
        std::ofstream(path, std::ios::in | std::ios::ate).seekp(-4, std::ios::end) << "\xFF\xFF\xFF\xFF";
    }

    static void expectProblemAfter(const std::string& opened, const std::function<void()>& change, const char* name)
    {
        Driver user({opened});
        user.showTab("Problems");
        VERIFY_CONTAINS(user.labels(), "No problems");
        change();
        QTRY_VERIFY_WITH_TIMEOUT(user.labels().contains("Out of date"), 30'000);
        QTRY_VERIFY_WITH_TIMEOUT(!user.labels().contains("Out of date"), 30'000);
        waitUntilIdle();
        QCOMPARE(user.rows("Problems").size(), 1U);
        VERIFY_CONTAINS(user.rows("Problems").front(), name);
    }

    static QString verdict(Driver& user) { return user.find<Notice>("Verdict").text(); }

private slots:
    void everyFileOfALargeFolderIsWatched()
    {
        std::string last;
        for (int step = 100; step < 700; ++step)
            last = m_folder.write("steps/" + std::to_string(step) + ".safetensors", m_clean);
        expectProblemAfter(m_folder.path("steps"), [&] { plantNan(last); }, "699");
    }

    void aNewFileInASubfolderIsFound()
    {
        m_folder.write("nested/step0/x.safetensors", m_clean);
        m_folder.write("nested/step1/x.safetensors", m_clean);
        const auto addFile = [this] { m_folder.save("nested/step1/late.safetensors", {makeTensor("w", {1}, {NAN})}); };
        expectProblemAfter(m_folder.path("nested"), addFile, "late");
    }

    void theFilesBesideAModelAreWatched()
    {
        m_folder.write("run/model.safetensors", m_clean);
        const std::string optimizer = m_folder.write("run/optimizer.safetensors", m_clean);
        expectProblemAfter(m_folder.path("run"), [&] { plantNan(optimizer); }, "optimizer");
    }

    void aFileThatHeldNoTensorsIsWatched_data()
    {
        QTest::addColumn<QString>("file");
        QTest::addColumn<QString>("neighbour");
        QTest::addColumn<QByteArray>("content");
        QTest::newRow("empty") << "step_100" << "step_1.safetensors" << QByteArray();
        QTest::newRow("named like a text") << "outputs.json" << "model.safetensors" << QByteArray();
        QTest::newRow("a text") << "ema" << "model.safetensors" << QByteArray("Entry not found");
        QTest::newRow("beside") << "ema.safetensors" << "model.safetensors"
                                << QByteArray::fromStdString(safetensorsBytes("{}"));
    }

    void aFileThatHeldNoTensorsIsWatched()
    {
        QFETCH(const QString, file);
        QFETCH(const QString, neighbour);
        QFETCH(const QByteArray, content);
        const TempFolder run;
        run.write(neighbour.toStdString(), m_clean);
        const std::string path = run.write(file.toStdString(), content.toStdString());
        const auto fill = [&] {
            std::ofstream(path) << m_clean;
            plantNan(path);
        };
        expectProblemAfter(run.path(), fill, qPrintable(file.section('.', 0, 0)));
    }

    void aConfigurationThatUntiesTheHeadEndsTheVerdict_data()
    {
        QTest::addColumn<QString>("opened");
        QTest::newRow("the folder") << "";
        QTest::newRow("the file") << "model.safetensors";
    }

    void aConfigurationThatUntiesTheHeadEndsTheVerdict()
    {
        QFETCH(const QString, opened);
        const TempFolder model;
        model.save("model.safetensors", {makeTensor("wte.weight", {1}, {1})});
        const std::string config = model.write("config.json", "{}");
        Driver user(
            {m_folder.save("full", {makeTensor("wte.weight", {1}, {1}), makeTensor("lm_head.weight", {1}, {1})}),
             model.path(opened.toStdString())});
        VERIFY_CONTAINS(verdict(user), "None unpaired");
        std::ofstream(config) << R"({"tie_word_embeddings": false})";
        QTRY_VERIFY_WITH_TIMEOUT(verdict(user).contains("1 tensor only in A"), 30'000);
    }

    void aModelOpensOnceItsFilesAreWhole_data()
    {
        QTest::addColumn<QString>("opened");
        QTest::addColumn<QString>("filled");
        QTest::newRow("an empty shard") << "" << "2.safetensors";
        QTest::newRow("an empty shard of an index") << "model.safetensors.index.json" << "2.safetensors";
        QTest::newRow("an empty model") << "" << "model.safetensors";
    }

    void aModelOpensOnceItsFilesAreWhole()
    {
        QFETCH(const QString, opened);
        QFETCH(const QString, filled);
        const TempFolder model;
        if (filled != "model.safetensors") {
            model.write("model.safetensors.index.json",
                        R"({"weight_map": {"v": "1.safetensors", "w": "2.safetensors"}})");
            model.save("1.safetensors", {makeTensor("v", {1}, {1})});
        }
        const std::string path = model.write(filled.toStdString(), "");
        Driver user({model.path(opened.toStdString())});
        VERIFY_CONTAINS(user.labels(), "is empty");
        std::ofstream(path) << m_clean;
        QTRY_VERIFY_WITH_TIMEOUT(!user.labels().contains("is empty"), 30'000);
        waitUntilIdle();
        user.showTab("Problems");
        QTRY_VERIFY_WITH_TIMEOUT(user.labels().contains("No problems"), 30'000);
    }

    void aFolderOpensOnceAModelArrivesDeepInIt()
    {
        const TempFolder run;
        run.write("runs/checkpoint-100/train.log", "");
        Driver user({run.path()});
        VERIFY_CONTAINS(user.labels(), "has no safetensors");
        QTest::qWait(200);
        run.write("runs/checkpoint-100/model.safetensors", m_clean);
        QTRY_VERIFY_WITH_TIMEOUT(user.labels().contains("1 tensor"), 30'000);
    }

    void aFailedReloadIsRepeatedOnceTheNewFileIsWhole()
    {
        const TempFolder run;
        run.write("step.safetensors", m_clean);
        Driver user({run.path()});
        const std::string model = run.write("model.safetensors", "");
        QTRY_VERIFY_WITH_TIMEOUT(user.labels().contains("Cannot reload"), 30'000);
        std::ofstream(model) << m_clean;
        QTRY_VERIFY_WITH_TIMEOUT(!user.labels().contains("Cannot reload"), 30'000);
    }

    void everyViewOfAChangingFileIsCalledOutOfDate()
    {
        const std::string path = m_folder.save("busy", {makeTensor("w", {1}, {NAN})});
        Driver user({path});
        QTimer writer;
        connect(&writer, &QTimer::timeout, this, [&] { std::ofstream(path, std::ios::app) << ' '; });
        writer.start(50);
        QTRY_VERIFY_WITH_TIMEOUT(user.labels().contains("Out of date: 1 tensor"), 30'000);
    }

    void aGrowingLogChangesNothing()
    {
        m_folder.write("logged/model.safetensors", m_clean);
        const std::array logs{m_folder.write("logged/logs/train.log", ""), m_folder.write("logged/slurm-1.out", ""),
                              m_folder.write("logged/nohup.out", "step 1\n")};
        Driver user({m_folder.path("logged")});
        user.showTab("Problems");
        for (int step = 0; step < 15; ++step) {
            for (const std::string& log : logs)
                std::ofstream(log, std::ios::app) << "one more step\n";
            QTest::qWait(100);
            VERIFY_CONTAINS(user.labels(), "No problems");
        }
    }

    void aFolderThatKeepsChangingHasNoVerdict()
    {
        for (const char* file : {"a/1.safetensors", "a/2.safetensors", "b/1.safetensors", "b/2.safetensors"})
            m_folder.write(file, m_clean);
        Driver user({m_folder.path("a"), m_folder.path("b")});
        VERIFY_CONTAINS(verdict(user), "Identical");
        int step = 2;
        QTimer writer;
        connect(&writer, &QTimer::timeout, this,
                [&] { m_folder.write("b/" + std::to_string(++step) + ".safetensors", m_clean); });
        writer.start(50);
        QTRY_VERIFY_WITH_TIMEOUT(verdict(user).contains("Out of date"), 30'000);
        QVERIFY(!user.window.currentPage()->canExport());
        writer.stop();
        QTRY_VERIFY_WITH_TIMEOUT(verdict(user).contains(QString(counted(step - 2, "tensor").c_str()) + " only in B"),
                                 30'000);
    }

    void switchingWatchingOnCatchesUp()
    {
        const std::string port = m_folder.write("port", m_clean);
        Driver user({m_folder.path("clean"), port});
        user.trigger("Reload when files change");
        m_folder.save("port", {makeTensor("w", {1}, {2})});
        QTest::qWait(1200);
        VERIFY_CONTAINS(verdict(user), "Identical");
        user.trigger("Reload when files change");
        QTRY_VERIFY_WITH_TIMEOUT(verdict(user).contains("Rule:") && !verdict(user).contains("Identical"), 30'000);
    }

    void aReloadKeepsTheFilterAndThePair()
    {
        const auto weights = [&](const std::string& file, double value) {
            return m_folder.save(file, {makeTensor("a", {1}, {value}), makeTensor("b", {1}, {1})});
        };
        Driver user({weights("before", 1), weights("after", 2)});
        user.type("Filter pairs", "identical");
        user.select("b");
        user.trigger("Reload");
        QCOMPARE(user.rows("Pairs", 1), Names{"b"});
        QCOMPARE(user.find<QTreeView>("Pairs").currentIndex().row(), 0);
        QCOMPARE(user.window.currentPage()->currentName(), "b");
    }
};

TL_SUITE(WatchingTest)

} // namespace tl::test

#include "watching_test.moc"
