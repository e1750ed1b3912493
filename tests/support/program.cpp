#include "tests/support/program.h"

#include <QProcess>

namespace tl::test {

Outcome runProgram(const std::string& name, const std::vector<std::string>& arguments, const std::string& shellSetup)
{
    constexpr int patienceMs = 120'000;
    QStringList command{
        "-c",
        QString::fromStdString("unset DISPLAY WAYLAND_DISPLAY QT_QPA_PLATFORM; " + shellSetup + R"(; exec "$0" "$@")"),
        QString::fromStdString(TL_PROGRAM_DIR "/" + name)};
    for (const std::string& argument : arguments)
        command.append(QString::fromStdString(argument));
    QProcess process;
    process.start("sh", command);
    const bool ended = process.waitForFinished(patienceMs) && process.exitStatus() == QProcess::NormalExit;
    return {ended ? process.exitCode() : -1, process.readAllStandardOutput().toStdString(),
            process.readAllStandardError().toStdString()};
}

} // namespace tl::test
