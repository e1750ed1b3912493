#include "app/engine/child_process.h"
#include "app/gui/kit/settings.h"
#include "app/gui/machines/askpass.h"
#include "app/gui/shell/main_window.h"
#include "app/gui/shell/screenshot.h"
#include "io/base/file/output_policy.h"
#include "io/documents/rule_file.h"
#include "model/core/text.h"

#include <QApplication>
#include <QCommandLineParser>
#include <QDir>
#include <QFontDatabase>
#include <QScreen>

#include <QFile>
#include <iostream>
#include <span>

namespace tl {
namespace {

constexpr int troubleExitCode = 2;
constexpr QSize defaultSize(1500, 860);

void defineOptions(QCommandLineParser& parser)
{
    parser.setApplicationDescription("Opens checkpoints and dumps in a window. Two paths are compared, the first as "
                                     "the reference. A training run's folder opens as a timeline.");
    parser.addHelpOption();
    parser.addVersionOption();
    parser.addPositionalArgument(
        "paths", "Files, shard indexes, folders or Hugging Face model ids, here or as host:/path.", "[paths...]");
    parser.addOptions({
        {"screenshot", "Save the window once its work is done, and exit. Needs no display.", "file.png"},
        {"select", "The tensor or group to select in the screenshot.", "name"},
        {"view",
         "The view to show in the screenshot: distribution, values, image, metadata, overview, problems or update; for "
         "a comparison, errors, curves or quantization.",
         "view"},
        {"pin", "Given twice: show these two tensors side by side, from one path or from two.", "name"},
        {"adapter", "A PEFT or kohya LoRA to merge into the model, or into the first of two.", "path"},
        {"rules", "A rule file for the comparison.", "file.json"},
        {"results", "A folder in which the parts of divided work have left their results.", "folder"},
        {"theme", "system, light or dark.", "theme"},
        {"device", "auto, cpu, cuda, or cuda:N for card N.", "device", "auto"},
        {"threads", "CPU threads (default: every core).", "n"},
    });
}

template <class Choice>
Choice choiceOf(const QCommandLineParser& parser, const QString& option, const QStringList& names)
{
    const qsizetype position = names.indexOf(parser.value(option));
    if (position < 0)
        throw Error::mismatch("--" + option.toStdString(), names.join(", ").toStdString(),
                              parser.value(option).toStdString());
    return static_cast<Choice>(position);
}

/// Qt aborts if it finds no display, so that is settled before it starts.
void chooseWhereToDraw(std::span<char*> arguments)
{
    if (!qEnvironmentVariableIsEmpty("DISPLAY") || !qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY") ||
        !qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM"))
        return;
    const auto has = [&](std::string_view start) {
        return std::ranges::any_of(arguments, [&](std::string_view argument) { return argument.starts_with(start); });
    };
    if (isStartedAsAskpass() || has("--screenshot") || has("--help") || has("-h") || has("--version"))
        qputenv("QT_QPA_PLATFORM", "offscreen");
    else if (!has("-platform") && !has("--platform"))
        throw Error("there is no display; use tensorloupe-cli, or --screenshot");
}

/// The offscreen platform warns each time that a layout changes. What the login dialog prints would pass for ssh's
/// words.
void printQtMessage(QtMsgType type, const QMessageLogContext& context, const QString& text)
{
    if (!text.contains("propagateSizeHints") && !isStartedAsAskpass())
        std::cerr << qFormatLogMessage(type, context, text).toStdString() << '\n';
}

/// The relocatable download brings fonts, since a server may have none, nor settings for Fontconfig.
void addPackagedFonts()
{
    const QDir folder(QApplication::applicationDirPath() + "/../share/tensorloupe/fonts");
    if (folder.exists() && !QFile::exists("/etc/fonts/fonts.conf") && qEnvironmentVariableIsEmpty("FONTCONFIG_FILE"))
        qputenv("FONTCONFIG_FILE", QFile::encodeName(folder.filePath("fonts.conf")));
    for (const QFileInfo& font : folder.entryInfoList({"*.ttf"}))
        QFontDatabase::addApplicationFont(font.filePath());
}

int runWindow()
{
    QCommandLineParser parser;
    defineOptions(parser);
    if (!parser.parse(QApplication::arguments()))
        throw Error(parser.errorText().toStdString());
    parser.process(QApplication::arguments()); // Answers --help and --version.
    const unsigned threads = parser.value("threads").toUInt();
    if (parser.isSet("threads") && (threads == 0 || threads > mostThreads))
        throw Error::mismatch("--threads", "1 to " + std::to_string(mostThreads),
                              parser.value("threads").toStdString());
    if ((parser.isSet("select") || parser.isSet("view")) && !parser.isSet("screenshot"))
        throw Error("--select and --view go with --screenshot");
    const QStringList paths = parser.positionalArguments();
    if (parser.isSet("pin") &&
        (parser.values("pin").size() != 2 || paths.isEmpty() || paths.size() > 2 || parser.isSet("rules")))
        throw Error("--pin is given twice, with one path or two, and without --rules");
    if (parser.isSet("adapter") && (paths.isEmpty() || paths.size() > 2 || parser.isSet("pin")))
        throw Error("--adapter goes with one path or two, and without --pin");
    if (parser.isSet("results") && (paths.isEmpty() || paths.size() > 2 || parser.isSet("pin")))
        throw Error("--results goes with one path or two, and without --pin");
    setThreadCount(threads);
    endChildrenOnSignals();
    applyTheme(parser.isSet("theme") ? choiceOf<ThemeChoice>(parser, "theme", settings::themeNames())
                                     : settings::theme());

    const bool isScreenshot = parser.isSet("screenshot");
    MainWindow window({.device = DeviceChoice::parse(parser.value("device").toStdString()),
                       .threads = threads,
                       .programFolder = QFile::encodeName(QApplication::applicationDirPath()).toStdString()});
    window.setRemembersPaths(!isScreenshot);
    window.resize(isScreenshot ? defaultSize : defaultSize.boundedTo(window.screen()->availableSize() * 0.95));
    if (!isScreenshot)
        window.restoreGeometry(settings::layout("window"));
    if (parser.isSet("pin"))
        window.openPinned(paths, parser.values("pin"));
    else
        window.openPaths(paths,
                         parser.isSet("rules")
                             ? io::readRuleFile(io::withHomeExpanded(parser.value("rules").toStdString()))
                             : CompareOptions(),
                         parser.value("adapter"), parser.value("results"));
    window.show();
    if (!isScreenshot)
        return QApplication::exec();
    saveScreenshot(window, parser.value("screenshot"), parser.isSet("select") ? parser.value("select") : QString(),
                   parser.value("view"));
    return 0;
}

int fail(const std::exception& error)
{
    std::cerr << "error: " << printable(error.what()) << '\n';
    return troubleExitCode;
}

} // namespace
} // namespace tl

int main(int argc, char** argv)
try {
    tl::chooseWhereToDraw({argv, static_cast<std::size_t>(argc)});
    qInstallMessageHandler(tl::printQtMessage);
    // Part of ssh's question comes from the server, and must not be taken for an option of Qt.
    const QString question = tl::isStartedAsAskpass() && argc > 1 ? argv[1] : "";
    int argumentCount = tl::isStartedAsAskpass() ? 1 : argc;
    const QApplication application(argumentCount, argv);
    QApplication::setApplicationName("tensorloupe");
    QApplication::setApplicationVersion(TL_VERSION " (back ends: CPU; a GPU through tensorloupe-cli)");
    QApplication::setDesktopFileName("tensorloupe");
    QApplication::setWindowIcon(QIcon(":/icons/tensorloupe.svg"));
    tl::addPackagedFonts();
    if (tl::isStartedAsAskpass())
        return tl::runAskpass(question);
    const auto waitForThreads = qScopeGuard(tl::Job::waitForThreads); // They post to the application.
    return tl::runWindow();
} catch (const std::exception& error) {
    return tl::fail(error);
}
