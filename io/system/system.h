#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <ctime>
#include <string>
#include <sys/stat.h>

/// All that the programs need of an operating system beyond POSIX. A port implements this in one file beside
/// `linux.cpp`. It includes nothing of ours, so every folder may use it.
///
/// A function that returns false or -1 has set `errno`.
namespace tl::os {

timespec modificationTime(const struct stat& status);
/// Of the content or the inode. Nobody can set it back.
timespec changeTime(const struct stat& status);

// A system that lacks one of these five may always fail it, and the callers then take a portable way.

/// A file for writing that vanishes with its descriptor, unless it gets a name.
int openNamelessFile(const std::string& folder, mode_t permissions);
bool nameFile(int namelessFile, const std::string& path);
bool renameWithoutReplacing(const std::string& from, const std::string& to);
bool reserveSpace(int file, std::uint64_t bytes);
/// Without bringing the bytes into this process. False unless all were copied.
bool copyBetweenFiles(int from, std::uint64_t fromOffset, int to, std::uint64_t toOffset, std::size_t bytes);

/// The reading end and the writing end, neither of which a child inherits. Both are -1 after a failure.
std::array<int, 2> makePipe();
/// The cores that this process may run on.
unsigned usableCores();
/// How often this thread has given up its core to wait.
long sleepsOfThisThread();

bool hasNvidiaDriver();
/// Whether a program that was built here runs with that version of glibc. The text is empty for another C library.
bool runsWithGlibc(const std::string& version);

// These only make the work faster, and may do nothing.

void startWritingBack(int file, std::uint64_t offset, std::uint64_t bytes);
void preferHugePages(void* data, std::size_t bytes);
/// The heap keeps this much when it could shrink.
void keepSpareHeap(int bytes);
/// This thread, and those that it starts, give way to the others of the process.
void lowerThreadPriority();
/// When this thread wakes it waits its turn, and pushes no other off its core.
void markAsBatchThread();

} // namespace tl::os
