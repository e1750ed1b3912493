#include "app/gui/kit/settings.h"
#include "app/gui/page/page.h"
#include "app/gui/shell/screenshot.h"
#include "tests/support/driver.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"
#include "views/kit/theme.h"
#include <QAbstractButton>
#include <QAbstractItemView>
#include <QAction>
#include <QApplication>
#include <QComboBox>
#include <QDialog>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QPointer>
#include <QSettings>
#include <QTabBar>
#include <filesystem>
#include <fstream>
#include <random>

namespace tl::test {

class RobustnessTest : public QObject {
    Q_OBJECT

    TempFolder m_folder;

    template <class Widget>
    static QList<Widget*> usable(const QWidget& window)
    {
        QList<Widget*> widgets = window.findChildren<Widget*>();
        widgets.removeIf([](const Widget* widget) { return !widget->isVisible() || !widget->isEnabled(); });
        return widgets;
    }

    static void closePopups(const QWidget& window)
    {
        for (QMenu* menu : usable<QMenu>(window))
            menu->close();
        for (QDialog* dialog : usable<QDialog>(window))
            dialog->reject();
    }

    std::string awkwardFile(double scale)
    {
        return m_folder.save("awkward" + std::to_string(scale),
                             {makeTensor("h.0.huge", {6, 7}, Values(42, 1.7e308 / scale), DType::F64),
                              makeTensor("h.1.huge", {3}, {-1.7e308, 5e-324, 1.7e308}, DType::F64),
                              makeTensor("h.0.nan", {9, 9}, Values(81, NAN)), makeTensor("h.1.nan", {0, 3}, {}),
                              makeTensor("image", {2, 9, 8, 3}, noise(432, scale)),
                              makeTensor("long", {700}, noise(700, scale)), makeTensor("scalar", {}, {scale}),
                              makeTensor("ids", {5, 50}, ramp(250), DType::I64)});
    }

    static void actAtRandom(Driver& user, std::mt19937& random)
    {
        const auto with = [&](const auto& choices, auto act) {
            if (!choices.isEmpty())
                act(choices[static_cast<qsizetype>(random() % choices.size())]);
        };
        const auto pointIn = [&](const QWidget* widget) {
            return QPoint(static_cast<int>(random() % (widget->width() + 1)),
                          static_cast<int>(random() % (widget->height() + 1)));
        };
        switch (random() % 8) {
        case 0:
            return with(user.window.findChildren<QAction*>(), [](QAction* action) {
                const auto* owner = qobject_cast<QWidget*>(action->parent());
                if (owner != nullptr && (owner->isVisible() || owner->inherits("QMenu")))
                    action->trigger();
            });
        case 1:
            return with(usable<QComboBox>(user.window), [&](QComboBox* box) {
                box->setCurrentIndex(static_cast<int>(random() % std::max(box->count(), 1)));
                emit box->activated(box->currentIndex());
            });
        case 2:
            return with(usable<QLineEdit>(user.window), [&](QLineEdit* field) {
                field->clear();
                QTest::keyClicks(field,
                                 std::array{"", "0", "::-2", "1, 2", "..., 0", "1e308", "-1", "h"}[random() % 8]);
                QTest::keyClick(field, Qt::Key_Return);
            });
        case 3:
            return with(usable<QTabBar>(user.window), [&](QTabBar* bar) {
                QTest::mouseClick(bar, Qt::LeftButton, {},
                                  bar->tabRect(static_cast<int>(random() % bar->count())).center());
            });
        case 4:
        case 5:
            return with(usable<QAbstractItemView>(user.window), [&](QAbstractItemView* view) {
                QTest::mouseClick(view->viewport(), Qt::LeftButton, {}, {90, static_cast<int>(random() % 280)});
            });
        default:
            return with(usable<QWidget>(user.window), [&](QWidget* widget) {
                const auto* button = qobject_cast<QAbstractButton*>(widget);
                const QPointer alive(widget);
                if (widget->inherits("QMenuBar") || widget->inherits("QComboBox") ||
                    (button != nullptr && button->property("role") == "menu"))
                    return;
                QTest::mouseClick(widget, Qt::LeftButton, {}, pointIn(widget));
                if (alive && button == nullptr)
                    scrollWheel(*widget, pointIn(widget), static_cast<int>(random() % 13) - 4);
            });
        }
    }

private slots:
    void aTabCanBeReloadedBeforeItIsMade()
    {
        const TempFolder folder;
        Driver user;
        user.window.openPaths({folder.save("model", {makeTensor("w", {1}, {1})}).c_str()});
        user.window.currentPage()->requestReload();
        QVERIFY(!Job::anyPending());
        waitUntilIdle();
        QCOMPARE(user.rows("Tensors"), Names{"w"});
    }
    void aRandomWalkLeavesAWorkingWindow()
    {
        const QString a = awkwardFile(1).c_str();
        const QString b = awkwardFile(2).c_str();
        const QString dtypes = fixture("dtypes.pt").c_str();
        const QList<QStringList> openings{
            {a},    {a, b}, {dtypes}, {dtypes, dtypes}, {fixture("sparse.pt").c_str()}, {fixture("special.pt").c_str()},
            {a, b}, {a}};
        std::mt19937 random(qEnvironmentVariableIntValue("TL_WALK_SEED"));
        Driver user;
        // Disabled, and not merely passed over, since the search box leads to them too.
        for (QAction* action : user.window.findChildren<QAction*>()) {
            if (action->text() == "&Quit" || action->text().contains("theme"))
                action->setEnabled(false);
        }
        for (const QStringList& paths : openings) {
            user.window.openPaths(paths);
            for (int step = 0; step < 70; ++step) {
                actAtRandom(user, random);
                QTest::qWait(static_cast<int>(random() % 3));
                closePopups(user.window);
            }
            QVERIFY(user.window.isVisible());
            user.window.grab();
            while (user.window.currentPage() != nullptr)
                user.trigger("Close tab");
        }
        user.window.openPaths({a});
        waitUntilIdle();
        user.select("scalar");
        QCOMPARE(user.figure("Statistics", "Mean"), "1");
    }

    void settingsOfTheFirstReleaseStillApply()
    {
        const QString file =
            QSettings(QSettings::IniFormat, QSettings::UserScope, "tensorloupe", "tensorloupe").fileName();
        std::filesystem::create_directories(std::filesystem::path(file.toStdString()).parent_path());
        std::ofstream(file.toStdString())
            << "[General]\nhiddenColumns=1 2\nrecentPaths=/a, /b\ntheme=dark\nwatchFiles=false\n";
        QCOMPARE(settings::theme(), ThemeChoice::Dark);
        QCOMPARE(settings::recentPaths(), (QStringList{"/a", "/b"}));
        QCOMPARE(settings::hiddenColumns(), (QList{1, 2}));
        QVERIFY(!settings::watchesFiles());

        std::ofstream(file.toStdString())
            << "\xFF[[\n[General]\nhiddenColumns=x -5 "
               "99\ntheme=@Variant(\\0\\0)\n[layout]\nFilePage=@ByteArray(\\xff\\0\\x1)\n";
        QCOMPARE(settings::theme(), ThemeChoice::System);
        QCOMPARE(Driver({awkwardFile(1)}).rows("Tensors").front(), "h");
        QFile::remove(file);
    }

    void aLocaleWithDecimalCommasChangesNoNumber()
    {
        QLocale::setDefault(QLocale::German);
        Driver user({m_folder.save("decimal", {makeTensor("x", {8, 8}, Values(64, 1234.5))})});
        QCOMPARE(user.figure("Statistics", "Mean"), "1234.5");
        user.showTab("Values");
        user.type("Lower limit", "0.5");
        QCOMPARE(user.find<QLineEdit>("Lower limit").text(), "0.5");
        QLocale::setDefault(QLocale::c());
    }
};

TL_SUITE(RobustnessTest)

} // namespace tl::test

#include "robustness_test.moc"
