// Reads files and does nothing with them, on every core: the time that no scan of them can beat.

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <span>
#include <thread>
#include <vector>

namespace {

constexpr off_t bytesAtOnce = 256 << 10;
constexpr off_t bytesInTurn = 4 << 20;

void readTurns(int file, std::atomic<off_t>& next)
{
    struct alignas(4096) Page {
        std::byte first;
    };
    std::vector<Page> buffer(bytesAtOnce / sizeof(Page));
    for (;;) {
        const off_t begin = next.fetch_add(bytesInTurn);
        for (off_t offset = begin; offset < begin + bytesInTurn; offset += bytesAtOnce) {
            if (::pread(file, buffer.data(), bytesAtOnce, offset) <= 0)
                return;
        }
    }
}

} // namespace

int main(int argc, char** argv)
{
    cpu_set_t cores;
    ::sched_getaffinity(0, sizeof cores, &cores);
    for (const char* path : std::span(argv + 1, argv + argc)) {
        const int file = ::open(path, O_RDONLY);
        if (file < 0) {
            std::perror(path);
            return 2;
        }
        std::atomic<off_t> next = 0;
        std::vector<std::jthread> threads(static_cast<std::size_t>(CPU_COUNT(&cores)));
        for (std::jthread& thread : threads)
            thread = std::jthread(readTurns, file, std::ref(next));
    }
}
