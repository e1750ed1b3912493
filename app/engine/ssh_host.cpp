#include "app/engine/ssh_host.h"

#include "app/engine/launch.h"
#include "io/base/file/file_source.h"
#include "io/system/system.h"
#include "io/wire/greeting.h"
#include "model/core/display.h"

#include <filesystem>
#include <fmt/format.h>
#include <sstream>
#include <sys/utsname.h>

namespace tl {
namespace {

// ssh hands a script to the login shell, which may be any. So each is one line, in single quotes, for `sh`, without a
// backslash or an exclamation mark. Nothing that the user has typed goes into one.

/// Starts the line in which the host describes itself.
constexpr std::string_view hostMark = "tensorloupe-host:";
constexpr const char* noProgram = "it has no tensorloupe-cli";

std::string cachedProgram()
{
    return fmt::format("${{XDG_CACHE_HOME:-$HOME/.cache}}/tensorloupe/bin/{}/tensorloupe-cli", wire::protocolName());
}

std::string describeHostScript()
{
    return fmt::format("echo {} $(uname -s -m) $(getconf GNU_LIBC_VERSION 2>/dev/null)", hostMark);
}

std::string findAndServeScript(const SshHost& host)
{
    return fmt::format(R"sh({}; for p in "{}" "$(command -v tensorloupe-cli)" "$HOME/.local/bin/tensorloupe-cli"; )sh"
                       R"sh(do test -x "$p" && exec "$p" serve {}; done; echo {} >&2)sh",
                       describeHostScript(), cachedProgram(), fmt::join(host.serveFlags, " "), noProgram);
}

/// The program gets its name only once all of it has come, and it runs.
std::string receiveAndServeScript(const SshHost& host, std::uint64_t bytes)
{
    return fmt::format(R"sh({0}; p="{1}"; t="$p.$$"; mkdir -p "$(dirname "$p")" && head -c {2} >"$t" && )sh"
                       R"sh(test $(wc -c <"$t") -eq {2} && chmod 755 "$t" && "$t" --version >/dev/null && )sh"
                       R"sh(mv -f "$t" "$p" && exec "$p" serve {3}; rm -f "$t")sh",
                       describeHostScript(), cachedProgram(), bytes, fmt::join(host.serveFlags, " "));
}

Command sshCommand(const SshHost& host, const std::string& script)
{
    // These undo what a configuration for interactive use may ask for: a terminal, an escape character, forwarded ports
    // and a command of its own.
    return {{"ssh", "-T", "-e", "none", "-o", "ClearAllForwardings=yes", "-o", "RemoteCommand=none", "--", host.name,
             "sh -c '" + script + "'"},
            host.environment};
}

struct HostFacts {
    /// What the login printed before the script ran.
    std::string banner;
    std::string system;
    std::string processor;
    /// Empty if it has another C library.
    std::string glibcVersion;
};

/// Nothing if the script has not run.
std::optional<HostFacts> factsIn(const std::string& printed)
{
    const std::size_t mark = printed.rfind(hostMark);
    if (mark == std::string::npos)
        return std::nullopt;
    HostFacts facts{printed.substr(0, mark)};
    std::string library;
    std::istringstream(printed.substr(mark + hostMark.size())) >> facts.system >> facts.processor >> library >>
        facts.glibcVersion;
    return facts;
}

/// The build with CUDA needs the system's C library, the static one needs nothing, and a plain build is the last
/// resort.
SourcePtr programFor(const HostFacts& facts, const SshHost& host)
{
    utsname ours{};
    ::uname(&ours);
    if (facts.system != ours.sysname || facts.processor != ours.machine) {
        throw Error(fmt::format("{} needs a tensorloupe-cli of version {} on its PATH; ours is for {} on {}, and would "
                                "not run on its {} on {}",
                                host.name, wire::protocolName(), ours.sysname, ours.machine, facts.system,
                                facts.processor));
    }
    const std::filesystem::path folder = host.programFolder;
    const std::filesystem::path withCuda = folder / "../lib/tensorloupe/tensorloupe-cli-cuda";
    const std::filesystem::path withoutNeeds = folder / "../lib/tensorloupe/tensorloupe-cli-static";
    std::error_code ignored;
    if (os::runsWithGlibc(facts.glibcVersion) && exists(withCuda, ignored))
        return io::fileSource(withCuda);
    return io::fileSource(exists(withoutNeeds, ignored) ? withoutNeeds : folder / "tensorloupe-cli");
}

EnginePtr copyAndConnect(const SshHost& host, const ByteSource& program, const Call& call)
{
    constexpr std::uint64_t step = 256 << 10;
    const std::string bytes = program.readText(0, program.size());
    Launch launch(sshCommand(host, receiveAndServeScript(host, bytes.size())), host.name);
    call.progress.expect(bytes.size());
    try {
        for (std::uint64_t offset = 0; offset < bytes.size(); offset += step) {
            launch.send(std::string_view(bytes).substr(offset, step), call.stop);
            call.progress.advance(step);
        }
    } catch (const Error&) {
        call.progress.advance(bytes.size()); // The other side has given up, and says why below.
    }
    launch.awaitGreeting(call, hostMark);
    return launch.takeEngine(factsIn(launch.printed()).value_or(HostFacts{}).banner, call.stop);
}

} // namespace

bool isValidHostName(std::string_view name)
{
    const auto isPlain = [](char c) {
        const bool isLetter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
        return isLetter || (c >= '0' && c <= '9') || std::string_view("._-@:%+").find(c) != std::string_view::npos;
    };
    return !name.empty() && !name.starts_with('-') && name.find("@-") == std::string_view::npos &&
           std::ranges::all_of(name, isPlain);
}

EnginePtr connectOverSsh(const SshHost& host, const Call& call)
{
    if (!isValidHostName(host.name))
        throw Error("'" + host.name + "' is not a host name; write it as for ssh, such as user@server");
    if (!host.programToCopy.empty())
        return copyAndConnect(host, *io::fileSource(host.programToCopy), call);
    Launch launch(sshCommand(host, findAndServeScript(host)), host.name);
    try {
        launch.awaitGreeting(call, hostMark);
    } catch (const Error& error) {
        const std::optional<HostFacts> facts = factsIn(launch.printed());
        if (!facts && error.cause().find("Could not resolve hostname") != std::string::npos)
            throw Error(error.cause() + ". For a local file with a colon in its name, start the path with ./");
        if (!facts)
            throw;
        const SourcePtr program = programFor(*facts, host);
        const std::string cause = error.cause().ends_with(noProgram) ? noProgram : error.cause();
        const Error offer(fmt::format("{}. Ours ({}) can be copied into your folder ~/.cache/tensorloupe there", cause,
                                      displayBytes(program->size())));
        throw ProgramMissing(offer, program->file());
    }
    return launch.takeEngine(factsIn(launch.printed()).value_or(HostFacts{launch.printed()}).banner, call.stop);
}

} // namespace tl
