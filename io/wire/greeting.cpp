#include "io/wire/greeting.h"

#include "io/wire/limits.h"
#include "model/core/text.h"

#include <numeric>

namespace tl::wire {
namespace {

std::string_view openingOf(Role sender)
{
    return sender == Role::Engine ? "<tensorloupe engine " : "<tensorloupe window ";
}

/// False at the end of the data.
bool readMore(Link& link, const std::stop_token& stop, Pipe::Patience patience = {})
{
    const std::string more = link.in.readSome(stop, patience);
    link.unread += more;
    return !more.empty();
}

/// Leaves the opening at the start of what is unread.
void skipToOpening(Link& link, std::string_view opening, std::string& skipped, const std::stop_token& stop)
{
    // There is no time limit, since a password or a place in a cluster's queue may take any time.
    while (link.unread.find(opening) == std::string::npos) {
        skipped = link.unread;
        if (link.unread.size() > limits::bannerBytes)
            throw Error("a great deal of text came instead of a greeting");
        if (!readMore(link, stop))
            throw NoGreeting("it ended without a greeting");
    }
    skipped = link.unread.substr(0, link.unread.find(opening));
    link.unread.erase(0, skipped.size());
}

} // namespace

std::string_view protocolName()
{
    return TL_VERSION "-" TL_PROTOCOL_DIGEST;
}

std::string greetingOf(Role sender)
{
    std::string everyByte(256, '\0');
    std::iota(everyByte.begin(), everyByte.end(), '\0');
    return std::string(openingOf(sender)) + std::string(protocolName()) + ">\n" + everyByte;
}

void readGreeting(Link& link, Role sender, std::string& skipped, const std::stop_token& stop)
{
    const std::string expected = greetingOf(sender);
    skipToOpening(link, openingOf(sender), skipped, stop);
    try {
        constexpr std::size_t longestLine = 128;
        const auto mayGoOn = [&] {
            const bool lacksLine = link.unread.size() < longestLine && link.unread.find('>') == std::string::npos;
            return lacksLine || (link.unread.size() < expected.size() && expected.starts_with(link.unread));
        };
        while (mayGoOn()) {
            if (!readMore(link, stop, limits::silence))
                throw Error("it ended in the middle of its greeting");
        }
    } catch (const Silence&) {
        throw Error("the launch command holds back what the engine says; srun needs --unbuffered");
    }

    const std::string line = link.unread.substr(0, link.unread.find('>'));
    if (const std::string theirs = line.substr(openingOf(sender).size()); theirs != protocolName()) {
        throw VersionMismatch("the other side is version " + elided(theirs, 40) + ", and this one is version " +
                              std::string(protocolName()));
    }
    if (!link.unread.starts_with(expected))
        throw Error(
            "the launch command alters the bytes that pass through it; it must not make a terminal, as -t does");
    link.unread.erase(0, expected.size());
}

} // namespace tl::wire
