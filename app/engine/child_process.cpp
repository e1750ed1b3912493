#include "app/engine/child_process.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <functional>
#include <span>
#include <spawn.h>
#include <sstream>
#include <sys/wait.h>
#include <unistd.h>

// POSIX leaves it to the program to declare this.
extern char** environ; // NOLINT(readability-redundant-declaration)

namespace tl {
namespace {

/// Of what a program has said.
constexpr std::size_t mostBytesQuoted = 600;

/// For a signal handler, which can take no lock. A free place holds 0.
std::array<std::atomic<pid_t>, 256> liveChildren;

void replaceLiveChild(pid_t old, pid_t wanted)
{
    for (std::atomic<pid_t>& place : liveChildren) {
        if (pid_t expected = old; place.compare_exchange_strong(expected, wanted))
            return;
    }
}

void endChildrenAndSelf(int signal)
{
    for (const pid_t id : liveChildren) {
        if (id != 0)
            ::kill(-id, SIGTERM);
    }
    std::signal(signal, SIG_DFL);
    std::raise(signal);
}

std::vector<char*> pointersTo(std::vector<std::string>& texts)
{
    std::vector<char*> pointers;
    pointers.reserve(texts.size() + 1);
    for (std::string& text : texts)
        pointers.push_back(text.data());
    pointers.push_back(nullptr);
    return pointers;
}

std::vector<std::string> environmentWith(std::vector<std::string> variables)
{
    const std::vector<std::string> added = variables;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string_view inherited = *entry;
        const std::string_view name = inherited.substr(0, inherited.find('=') + 1);
        if (std::ranges::none_of(added, [&](const std::string& variable) { return variable.starts_with(name); }))
            variables.emplace_back(inherited);
    }
    return variables;
}

/// `streams` become its standard input, output and error.
pid_t spawn(Command command, std::array<int, 3> streams)
{
    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    for (int stream = 0; stream < 3; ++stream)
        ::posix_spawn_file_actions_adddup2(&actions, streams[stream], stream);
    sigset_t restored;
    sigemptyset(&restored);
    sigaddset(&restored, SIGPIPE);
    posix_spawnattr_t attributes;
    ::posix_spawnattr_init(&attributes);
    ::posix_spawnattr_setsigdefault(&attributes, &restored);
    ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);

    pid_t id = -1;
    std::vector<std::string> environment = environmentWith(command.environment);
    const int failure = ::posix_spawnp(&id, command.words.at(0).c_str(), &actions, &attributes,
                                       pointersTo(command.words).data(), pointersTo(environment).data());
    ::posix_spawnattr_destroy(&attributes);
    ::posix_spawn_file_actions_destroy(&actions);
    if (failure != 0)
        throw Error("cannot start " + command.words.front() + ": " + std::generic_category().message(failure));
    return id;
}

/// Leaves the process to be reaped later, so that its number stays ours to signal.
std::string statusOfEnded(pid_t id)
{
    siginfo_t found{};
    if (::waitid(P_PID, static_cast<id_t>(id), &found, WEXITED | WNOHANG | WNOWAIT) != 0 || found.si_pid == 0)
        return {};
    if (found.si_code == CLD_EXITED)
        return "exit status " + std::to_string(found.si_status);
    return "signal " + std::to_string(found.si_status);
}

} // namespace

std::string lastLinesOf(const std::string& text)
{
    constexpr std::size_t mostLines = 3;
    std::vector<std::string> lines;
    std::istringstream stream(text.substr(text.size() - std::min(text.size(), mostBytesQuoted)));
    for (std::string line; std::getline(stream, line);) {
        line.erase(line.find_last_not_of(" .\r") + 1);
        if (!line.empty() && (lines.empty() || line != lines.back()))
            lines.push_back(line);
    }
    std::string joined;
    for (const std::string& line : std::span(lines).last(std::min(lines.size(), mostLines)))
        joined += (joined.empty() ? "" : "; ") + line;
    return joined;
}

ChildProcess::ChildProcess(const Command& command)
{
    std::signal(SIGPIPE, SIG_IGN); // Writing to a child that has ended is then an error like any other.
    io::PipeEnds input = io::makePipeEnds();
    io::PipeEnds output = io::makePipeEnds();
    io::PipeEnds errors = io::makePipeEnds();
    m_link = {wire::Pipe(std::move(output.reading)), wire::Pipe(std::move(input.writing))};
    wire::Pipe errorPipe(std::move(errors.reading));
    m_id = spawn(command, {input.reading.get(), output.writing.get(), errors.writing.get()});
    replaceLiveChild(0, m_id);
    m_errorReader = std::jthread(std::bind_front(&ChildProcess::collectErrorText, this, std::move(errorPipe)));
}

ChildProcess::~ChildProcess()
{
    replaceLiveChild(m_id, 0);
    // An ssh that other sessions share a connection with may stay for as long as they do.
    std::thread([id = m_id] { ::waitpid(id, nullptr, 0); }).detach();
}

wire::Link ChildProcess::takeLink()
{
    return std::exchange(m_link, std::nullopt).value();
}

std::string ChildProcess::errorText()
{
    const std::scoped_lock lock(m_mutex);
    return lastLinesOf(m_errorText);
}

void ChildProcess::forgetErrorText()
{
    const std::scoped_lock lock(m_mutex);
    m_errorText.clear();
}

void ChildProcess::terminate() const
{
    ::kill(-m_id, SIGTERM);
    ::kill(-m_id, SIGCONT); // One that is suspended would not notice.
}

ChildProcess::Ending ChildProcess::awaitEnding()
{
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(500);
    while ((statusOfEnded(m_id).empty() || !m_hasErrorTextEnded) && std::chrono::steady_clock::now() < deadline)
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
    return {errorText(), statusOfEnded(m_id)};
}

void ChildProcess::collectErrorText(const wire::Pipe& errors, const std::stop_token& stop)
try {
    for (std::string more; !(more = errors.readSome(stop)).empty();) {
        const std::scoped_lock lock(m_mutex);
        m_errorText += more;
        m_errorText.erase(0, m_errorText.size() - std::min(m_errorText.size(), mostBytesQuoted));
    }
    m_hasErrorTextEnded = true;
} catch (const std::exception&) {
    m_hasErrorTextEnded = true;
}

void endChildrenOnSignals()
{
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
        if (std::signal(signal, endChildrenAndSelf) == SIG_IGN)
            std::signal(signal, SIG_IGN); // As under nohup.
    }
}

} // namespace tl
