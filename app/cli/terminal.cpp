#include "app/cli/terminal.h"

#include "io/base/file/descriptor.h"
#include "model/core/display.h"
#include "model/core/text.h"
#include "model/runtime/sleep.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>

namespace tl::cli {
namespace {

constexpr std::size_t mostMessagesShown = 20;
constexpr std::size_t longestMessage = 2000;
constexpr const char* eraseLine = "\r\x1b[K";

bool errorsGoToTerminal()
{
    return ::isatty(STDERR_FILENO) != 0;
}

void report(std::string_view label, std::string_view text)
{
    const std::string line = fmt::format("{}{}: {}\n", errorsGoToTerminal() ? eraseLine : "", label,
                                         printable(elided(text, longestMessage)));
    std::fputs(line.c_str(), stderr);
}

} // namespace

void print(std::string_view text)
{
    if (!text.empty() && std::fwrite(text.data(), 1, text.size(), stdout) != text.size())
        throw io::systemError("write the output");
}

void printLine(std::string_view text)
{
    print(printable(text) + '\n');
}

void flushOutput()
{
    if (std::fflush(stdout) != 0)
        throw io::systemError("write the output");
}

void Messages::finish()
{
    if (m_warnings > mostMessagesShown)
        report("warning", groupDigits(m_warnings - mostMessagesShown) + " more not shown");
    if (m_errors > mostMessagesShown)
        report("error", groupDigits(m_errors - mostMessagesShown) + " more not shown");
}

void Messages::note(std::string_view text)
{
    report("note", text);
}

void Messages::warn(std::string_view text)
{
    if (++m_warnings <= mostMessagesShown)
        report("warning", text);
}

void Messages::error(std::string_view text)
{
    if (++m_errors <= mostMessagesShown)
        report("error", text);
}

ProgressLine::ProgressLine(std::string activity, bool isWanted)
{
    if (!isWanted || !errorsGoToTerminal())
        return;
    m_painter = std::jthread([this, label = std::move(activity)](const std::stop_token& stop) {
        while (sleepUnlessStopped(stop, std::chrono::milliseconds(250)))
            std::fputs(fmt::format("{}{} {:.0f}%", eraseLine, label, 100 * m_progress.fraction()).c_str(), stderr);
        std::fputs(eraseLine, stderr);
    });
}

bool outputIsTerminal()
{
    return ::isatty(STDOUT_FILENO) != 0;
}

} // namespace tl::cli
