#include "io/system/system.h"

#include <fcntl.h>
#include <gnu/libc-version.h>
#include <malloc.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

namespace tl::os {

timespec modificationTime(const struct stat& status)
{
    return status.st_mtim;
}

timespec changeTime(const struct stat& status)
{
    return status.st_ctim;
}

int openNamelessFile(const std::string& folder, mode_t permissions)
{
    if (::access("/proc/self/fd", X_OK) != 0) // Naming it later goes through /proc.
        return -1;
    return ::open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, permissions);
}

bool nameFile(int namelessFile, const std::string& path)
{
    const std::string self = "/proc/self/fd/" + std::to_string(namelessFile);
    return ::linkat(AT_FDCWD, self.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

bool renameWithoutReplacing(const std::string& from, const std::string& to)
{
    return ::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0;
}

bool reserveSpace(int file, std::uint64_t bytes)
{
    return ::fallocate(file, 0, 0, static_cast<off_t>(bytes)) == 0;
}

bool copyBetweenFiles(int from, std::uint64_t fromOffset, int to, std::uint64_t toOffset, std::size_t bytes)
{
    auto source = static_cast<off_t>(fromOffset);
    auto target = static_cast<off_t>(toOffset);
    return ::copy_file_range(from, &source, to, &target, bytes, 0) == static_cast<ssize_t>(bytes);
}

std::array<int, 2> makePipe()
{
    std::array<int, 2> ends{};
    return ::pipe2(ends.data(), O_CLOEXEC) == 0 ? ends : std::array{-1, -1};
}

unsigned usableCores()
{
    cpu_set_t cores;
    return ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? static_cast<unsigned>(CPU_COUNT(&cores)) : 1;
}

long sleepsOfThisThread()
{
    rusage usage{};
    ::getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

bool hasNvidiaDriver()
{
    // The last is how the driver shows under WSL.
    return std::ranges::any_of(std::array{"/dev/nvidiactl", "/proc/driver/nvidia", "/usr/lib/wsl/lib/libcuda.so.1"},
                               [](const char* path) { return ::access(path, F_OK) == 0; });
}

bool runsWithGlibc(const std::string& version)
{
    return ::strverscmp(version.c_str(), ::gnu_get_libc_version()) >= 0;
}

void startWritingBack(int file, std::uint64_t offset, std::uint64_t bytes)
{
    ::sync_file_range(file, static_cast<off_t>(offset), static_cast<off_t>(bytes), SYNC_FILE_RANGE_WRITE);
}

void preferHugePages(void* data, std::size_t bytes)
{
    ::madvise(data, bytes, MADV_HUGEPAGE);
}

void keepSpareHeap(int bytes)
{
    ::mallopt(M_TOP_PAD, bytes);
}

void lowerThreadPriority()
{
    // Linux keeps a niceness for each thread, where POSIX has one for the process.
    constexpr int niceness = 5;
    ::setpriority(PRIO_PROCESS, 0, ::getpriority(PRIO_PROCESS, 0) + niceness);
}

void markAsBatchThread()
{
    const sched_param none{};
    ::sched_setscheduler(0, SCHED_BATCH, &none);
}

} // namespace tl::os
