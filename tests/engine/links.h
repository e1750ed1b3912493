#pragma once

#include "io/wire/pipe.h"

#include <array>
#include <csignal>
#include <fcntl.h>
#include <unistd.h>

namespace tl::test {

struct LinkEnds {
    wire::Link window;
    wire::Link engine;
};

inline LinkEnds makeLink()
{
    std::signal(SIGPIPE, SIG_IGN);
    std::array<int, 2> up{};
    std::array<int, 2> down{};
    if (::pipe2(up.data(), O_CLOEXEC) != 0 || ::pipe2(down.data(), O_CLOEXEC) != 0)
        throw io::systemError("make a pipe");
    const auto end = [](int descriptor) { return wire::Pipe(io::Descriptor(descriptor)); };
    return {{end(down[0]), end(up[1])}, {end(up[0]), end(down[1])}};
}

} // namespace tl::test
