#include "app/engine/launch.h"

#include "io/wire/greeting.h"
#include "model/runtime/sleep.h"

namespace tl {
namespace {

std::string explainLoss(ChildProcess& process, const std::string& symptom)
{
    if (!symptom.empty()) {
        process.terminate();
        return symptom;
    }
    const auto [errorText, status] = process.awaitEnding();
    process.terminate();
    if (!errorText.empty())
        return "it ended with the words: " + errorText;
    return "it ended without a word" + (status.empty() ? "" : " (" + status + ")") +
           "; the link may have dropped, or memory or a job's time may have run out";
}

void reportErrorText(const std::stop_token& stop, ChildProcess& process, Progress& progress)
{
    while (sleepUnlessStopped(stop, std::chrono::milliseconds(200)))
        progress.setRemark(process.errorText());
    progress.setRemark({});
}

} // namespace

Launch::Launch(const Command& command, std::string place)
    : m_process(std::make_shared<ChildProcess>(command)), m_link(m_process->takeLink()), m_place(std::move(place))
{
}

Launch::~Launch()
{
    if (m_process)
        m_process->terminate();
}

void Launch::send(std::string_view bytes, const std::stop_token& stop)
{
    m_link.out.write(bytes, stop);
}

void Launch::awaitGreeting(const Call& call, std::string_view loggedInMark)
try {
    const std::jthread reporter(reportErrorText, std::ref(*m_process), std::ref(call.progress));
    wire::readGreeting(m_link, wire::Role::Engine, m_printed, call.stop);
} catch (const wire::NoGreeting&) {
    const auto [errorText, status] = m_process->awaitEnding();
    const bool hasLoggedIn = !loggedInMark.empty() && m_printed.find(loggedInMark) != std::string::npos;
    // Some launchers complain on their output, and a terminal merges the two streams.
    const std::string said = hasLoggedIn ? errorText : lastLinesOf(m_printed + '\n' + errorText);
    const std::string silent = "the command ended without a word" + (status.empty() ? "" : " (" + status + ")");
    throw Error("no engine started on " + m_place + ": " + (said.empty() ? silent : said));
} catch (const wire::VersionMismatch& mismatch) {
    throw wire::VersionMismatch("the tensorloupe-cli on " + m_place +
                                " does not match this window: " + mismatch.cause());
}

EnginePtr Launch::takeEngine(std::string banner, const std::stop_token& stop)
{
    m_link.out.write(wire::greetingOf(wire::Role::Window), stop);
    m_process->forgetErrorText();
    const auto explain = [process = std::exchange(m_process, nullptr)](const std::string& symptom) {
        return explainLoss(*process, symptom);
    };
    return std::make_shared<RemoteEngine>(std::move(m_link), std::move(banner), explain);
}

EnginePtr launchEngine(const Command& command, const std::string& place, const Call& call)
{
    Launch launch(command, place);
    launch.awaitGreeting(call);
    return launch.takeEngine(launch.printed(), call.stop);
}

} // namespace tl
