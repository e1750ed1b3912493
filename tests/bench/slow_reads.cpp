// Loaded with LD_PRELOAD, it makes each read of a file wait 5 ms first, as on a busy network file system.

#include <sys/syscall.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's names are reserved ones.
extern "C" ssize_t pread(int file, void* out, size_t count, off_t offset)
{
    usleep(5000);
    return syscall(SYS_pread64, file, out, count, offset);
}
