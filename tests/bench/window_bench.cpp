// Times the real window, offscreen, on the large workloads: `window_bench FOLDER`. run.py prints its lines.
#include "app/gui/kit/settings.h"
#include "app/gui/page/page.h"
#include "app/gui/shell/screenshot.h"
#include "tests/support/driver.h"
#include "views/kit/theme.h"
#include "views/models/pair_table_model.h"
#include "views/models/tensor_columns.h"
#include "views/picture/picture_canvas.h"
#include "views/plots/histogram_plot.h"

#include <QApplication>
#include <QElapsedTimer>
#include <QLabel>
#include <QLineEdit>
#include <QSettings>
#include <QTemporaryDir>
#include <QTest>
#include <QTimer>
#include <QTreeView>

#include <fstream>
#include <iostream>

namespace {

using namespace tl;
using test::Driver;

void report(const char* what, double value, const char* unit)
{
    std::cout << what << '\t' << value << '\t' << unit << '\n' << std::flush;
}

double millisecondsFor(const std::function<void()>& start, const std::function<bool()>& isDone)
{
    QElapsedTimer clock;
    clock.start();
    start();
    while (!isDone())
        QApplication::processEvents(QEventLoop::AllEvents, 1);
    return static_cast<double>(clock.nsecsElapsed()) / 1e6;
}

/// The longest that the event loop went without a turn.
double longestStall(const std::function<void()>& work)
{
    QElapsedTimer clock;
    qint64 longest = 0;
    QTimer pulse;
    pulse.setTimerType(Qt::PreciseTimer);
    QObject::connect(&pulse, &QTimer::timeout, [&] { longest = std::max(longest, clock.restart()); });
    clock.start();
    pulse.start(1);
    work();
    waitUntilIdle();
    return static_cast<double>(longest);
}

bool hasOpened(const Driver& user)
{
    return !user.window.currentPage()->currentName().empty();
}

double residentMebibytes()
{
    double total = 0;
    double resident = 0;
    std::ifstream("/proc/self/statm") >> total >> resident;
    return resident / 256;
}

/// Starts as the program does. A `Driver` would first sleep until the empty window is idle.
void timeFirstTree(const QString& data, const QElapsedTimer& sinceStart)
{
    MainWindow window(test::usualEngine());
    window.resize(1500, 860);
    window.openPaths({data + "/llm-bf16.safetensors"});
    window.show();
    millisecondsFor([] {}, [&] { return !window.currentPage()->currentName().empty(); });
    window.repaint();
    report("tree of llm-bf16, from the start", static_cast<double>(sinceStart.elapsed()), "ms");
}

void timeOpening(Driver& user, const QString& data)
{
    report("tree of sharded-1tb",
           millisecondsFor([&] { user.window.openPaths({data + "/sharded-1tb"}); }, [&] { return hasOpened(user); }),
           "ms");
    user.trigger("Close tab");
    user.window.openPaths({data + "/llm-bf16.safetensors"});
    millisecondsFor([] {}, [&] { return hasOpened(user); });
    user.window.currentPage()->select("model.layers.20.mlp.up_proj.weight");
    report("histogram during the scan",
           millisecondsFor([] {}, [&] { return !user.window.findChild<HistogramPlot*>()->histograms().empty(); }),
           "ms");
    report("cancel", millisecondsFor([&] { user.window.currentPage()->cancel(); }, [] { return !Job::anyPending(); }),
           "ms");
    auto& plot = user.find<HistogramPlot>("Histogram");
    report("binning 16 bits again",
           millisecondsFor([&] { plot.zoomTo({-0.01, 0.01}); },
                           [&] { return plot.histograms().front().edges.back() < 0.011; }),
           "ms");
    user.trigger("Close tab");
    user.window.openPaths({data + "/llm-f32.safetensors"});
    millisecondsFor([] {}, [&] { return hasOpened(user); });
    report("close during the scan",
           millisecondsFor([&] { delete user.window.currentPage(); }, [] { return !Job::anyPending(); }), "ms");
}

void timeStalls(Driver& user, const QString& data)
{
    report("stall: scanning llm-bf16", longestStall([&] { user.window.openPaths({data + "/llm-bf16.safetensors"}); }),
           "ms");
    user.select("lm_head.weight");
    report("stall: panning its largest heatmap", longestStall([&] {
               user.showTab("Values");
               auto& canvas = user.find<PictureCanvas>("Heatmap");
               test::scrollWheel(canvas, canvas.rect().center(), 3);
               for (int step = 0; step < 40; ++step)
                   test::moveMouse(canvas, QPointF(300, 100 + 7 * step), Qt::LeftButton);
           }),
           "ms");
    user.trigger("Close tab");
    report("stall: comparing it", longestStall([&] {
               user.window.openPaths({data + "/llm-bf16.safetensors", data + "/llm-bf16-tuned.safetensors"});
           }),
           "ms");
    user.trigger("Close tab");
}

double stallWhileTyping(Driver& user, const QString& field)
{
    return longestStall([&] {
        for (const char key : std::string_view("experts.17 up")) {
            QTest::keyClick(&user.find<QLineEdit>(field), key);
            waitUntilIdle();
        }
    });
}

void timeManyPairs(Driver& user, const QString& data)
{
    report("stall: comparing 100,000 pairs",
           longestStall([&] { user.window.openPaths({data + "/many.safetensors", data + "/many-tuned.safetensors"}); }),
           "ms");
    report("stall: filtering the pairs", stallWhileTyping(user, "Filter pairs"), "ms");
    user.type("Filter pairs", "");
    report("stall: sorting the pairs", longestStall([&] {
               for (const int column : {PairTableModel::RelL2, PairTableModel::Name}) {
                   user.find<QTreeView>("Pairs").sortByColumn(column, Qt::DescendingOrder);
                   waitUntilIdle();
               }
           }),
           "ms");
    report("stall: the rules of the pairs", longestStall([&] { user.click("Rules"); }), "ms");
    user.click("Cancel");
    report("stall: closing the pairs", longestStall([&] { user.trigger("Close tab"); }), "ms");
}

void timeManyTensors(Driver& user, const QString& data)
{
    report("stall: scanning 100,000 tensors",
           longestStall([&] { user.window.openPaths({data + "/many.safetensors"}); }), "ms");
    report("stall: filtering them", stallWhileTyping(user, "Filter tensors"), "ms");
    report("memory by then, with what the earlier tabs left", residentMebibytes(), "MiB");
    user.type("Filter tensors", "");
    report("stall: their overview", longestStall([&] { user.showTab("Overview"); }), "ms");
    user.showTab("Distribution");
    user.trigger("Find a command or tensor");
    report("stall: finding one by a few letters", stallWhileTyping(user, "Command or tensor"), "ms");
    user.press("Command or tensor", Qt::Key_Return);
    report("stall: their flat list, and sorting it", longestStall([&] {
               user.click("Flat list");
               user.find<QTreeView>("Tensors").sortByColumn(tensorColumns::MaxAbs, Qt::DescendingOrder);
               waitUntilIdle();
               user.find<QTreeView>("Tensors").sortByColumn(tensorColumns::Name, Qt::AscendingOrder);
               waitUntilIdle();
               user.click("Flat list");
           }),
           "ms");
    report("stall: reloading them", longestStall([&] { user.trigger("Reload"); }), "ms");
    user.find<QTreeView>("Tensors").expandAll();
    waitUntilIdle();
    report("stall: reloading them, all expanded", longestStall([&] { user.trigger("Reload"); }), "ms");
    report("stall: closing them", longestStall([&] { user.trigger("Close tab"); }), "ms");
}

/// Points at a new place, as often as the read-out follows, while `isBusy`.
double slowestReadOut(Driver& user, const std::function<bool()>& isBusy)
{
    auto& canvas = user.find<PictureCanvas>("Heatmap");
    const auto& readOut = user.find<QLabel>("Read-out");
    double slowest = 0;
    for (int step = 0; step < 3 || isBusy(); ++step) {
        const QPointF place = canvas.rect().center() + QPointF(0, step % 2 * 40 - 20);
        QMouseEvent move(QEvent::MouseMove, place, canvas.mapToGlobal(place), Qt::NoButton, {}, {});
        const QString before = readOut.text();
        const double wait =
            millisecondsFor([&] { QApplication::sendEvent(&canvas, &move); },
                            [&] { return readOut.text() != before && readOut.text().contains("bits"); });
        slowest = std::max(slowest, wait);
    }
    return slowest;
}

void timeSlowLink(Driver& user, const QString& data, const QString& countFile)
{
    const auto kilobytesMoved = [&] {
        double bytes = 0;
        std::ifstream(countFile.toStdString()) >> bytes;
        return bytes / 1000;
    };
    settings::setLaunchCommand(
        "far", QString(R"(python3 "%1" "%2" "%3" serve --device=cpu)")
                   .arg(TL_SOURCE_DIR "/tests/bench/slow_link.py", countFile, TL_PROGRAM_DIR "/tensorloupe-cli"));
    report("slow link: tree of llm-bf16, with the launch",
           millisecondsFor([&] { user.window.openPaths({"far:" + data + "/llm-bf16.safetensors"}); },
                           [&] { return hasOpened(user); }),
           "ms");
    waitUntilIdle();
    report("slow link: moved by the tree and the whole scan", kilobytesMoved(), "kB");

    user.select("model.layers.20.mlp.up_proj.weight");

    const auto showsPicture = [&] { return user.find<QLabel>("Read-out").text().startsWith("Each cell"); };
    report("slow link: a heatmap",
           millisecondsFor([&] { user.window.currentPage()->showView("values"); }, showsPicture), "ms");
    waitUntilIdle();
    auto& canvas = user.find<PictureCanvas>("Heatmap");
    report("slow link: a hovered value", slowestReadOut(user, [] { return false; }), "ms");
    QWheelEvent zoom(canvas.rect().center(), {}, {}, {0, 360}, {}, {}, Qt::NoScrollPhase, false);
    QElapsedTimer sinceZoom;
    sinceZoom.start();
    report("slow link: stall while hovering and zooming", longestStall([&] {
               QApplication::sendEvent(&canvas, &zoom);
               report("slow link: a hovered value while a picture comes",
                      slowestReadOut(user, [&] { return sinceZoom.elapsed() < 2000; }), "ms");
           }),
           "ms");
    user.trigger("Close tab");
}

void watchMemory(Driver& user, const QString& data)
{
    double early = 0;
    for (int round = 0; round < 60; ++round) {
        early = round == 10 ? residentMebibytes() : early;
        user.window.openPaths({data + "/many-10k.safetensors"});
        waitUntilIdle();
        user.trigger("Close tab");
    }
    report("growth over 50 opens and closes", residentMebibytes() - early, "MiB");
}

} // namespace

int main(int argc, char** argv)
try {
    QElapsedTimer sinceStart;
    sinceStart.start();
    qputenv("QT_QPA_PLATFORM", "offscreen");
    qputenv("XDG_CACHE_HOME", "/dev/null"); // Every scan is a real one.
    const QApplication application(argc, argv);
    const QTemporaryDir settings;
    QSettings::setPath(QSettings::IniFormat, QSettings::UserScope, settings.path());
    applyTheme(ThemeChoice::Light);
    const QString data = QApplication::arguments().value(1);

    timeFirstTree(data, sinceStart);
    Driver user;
    timeOpening(user, data);
    timeStalls(user, data);
    timeManyTensors(user, data);
    timeManyPairs(user, data);
    watchMemory(user, data);
    timeSlowLink(user, data, settings.filePath("count"));
    Job::waitForThreads();
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
}
