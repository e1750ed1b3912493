#include "io/base/file/atomic_file.h"

#include "io/system/system.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <filesystem>
#include <random>

namespace tl::io {
namespace {

namespace fs = std::filesystem;

std::string folderOf(const std::string& path)
{
    const fs::path folder = fs::path(path).parent_path();
    return folder.empty() ? "." : folder.string();
}

bool hasRoomFor(const Descriptor& file, std::uint64_t size)
{
    // Asked first, since a reservation that fails may take all the space there is on its way.
    struct statvfs disk{};
    if (::fstatvfs(file.get(), &disk) == 0 && disk.f_blocks != 0 && size / disk.f_frsize > disk.f_bfree) {
        errno = ENOSPC;
        return false;
    }
    return os::reserveSpace(file.get(), size) || (errno != ENOSPC && errno != EDQUOT && errno != EFBIG);
}

} // namespace

AtomicFile::AtomicFile(std::string path, std::uint64_t size, Overwrite overwrite)
    : m_path(std::move(path)),
      m_destination(destinationOf(m_path, overwrite)),
      m_overwrite(overwrite),
      m_folder(folderOf(m_destination)),
      m_temporaryPath(fmt::format("{}/.tensorloupe-{:08x}.partial", m_folder, std::random_device()()))
{
    const mode_t permissions = ::access(m_destination.c_str(), F_OK) == 0 ? 0600 : 0666;
    m_file = Descriptor(os::openNamelessFile(m_folder, permissions));
    if (!m_file) {
        m_file = Descriptor(::open(m_temporaryPath.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, permissions));
        if (!m_file)
            throw systemError("create").within(m_path);
        m_isNamed = true;
    }
    takeAccessFrom(m_destination);
    if (!hasRoomFor(m_file, size)) {
        const int reason = errno;
        ::unlink(m_temporaryPath.c_str());
        errno = reason;
        throw systemError("write").within(m_path);
    }
}

AtomicFile::~AtomicFile()
{
    if (m_isNamed)
        ::unlink(m_temporaryPath.c_str());
}

void AtomicFile::takeAccessFrom(const std::string& path) const
{
    struct stat status{};
    if (::stat(path.c_str(), &status) != 0)
        return;
    // Only root may give a file away, and some file systems have no modes, so a failure here stops nothing.
    if (::fchown(m_file.get(), status.st_uid, status.st_gid) != 0)
        std::ignore = ::fchown(m_file.get(), static_cast<uid_t>(-1), status.st_gid);
    ::fchmod(m_file.get(), status.st_mode & ACCESSPERMS);
}

void AtomicFile::write(std::uint64_t offset, std::span<const std::byte> bytes) const
try {
    m_file.write(offset, bytes);
} catch (const Error& error) {
    throw error.within(m_path);
}

void AtomicFile::startFlushing(std::uint64_t offset, std::uint64_t size) const
{
    constexpr std::uint64_t smallestWorthwhile = 512 << 10;
    if (size >= smallestWorthwhile)
        os::startWritingBack(m_file.get(), offset, size);
}

void AtomicFile::sync() const
{
    if (m_file && ::fsync(m_file.get()) != 0)
        throw systemError("write").within(m_path);
}

void AtomicFile::close()
{
    sync();
    if (!m_isNamed && !os::nameFile(m_file.get(), m_temporaryPath))
        throw systemError("create").within(m_path);
    m_isNamed = true;
    m_file = Descriptor();
}

void AtomicFile::commit()
{
    close();
    const bool refuses = m_overwrite == Overwrite::Refuse;
    if (!refuses || !os::renameWithoutReplacing(m_temporaryPath, m_destination)) {
        // Network file systems cannot refuse by themselves, and get the next best thing.
        if (refuses)
            destinationOf(m_path, m_overwrite);
        if (::rename(m_temporaryPath.c_str(), m_destination.c_str()) != 0)
            throw systemError("create").within(m_path);
    }
    m_isNamed = false;
    if (const Descriptor folder(::open(m_folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)); folder)
        ::fsync(folder.get());
}

void writeWholeFile(const std::string& path, const std::string& content, Overwrite overwrite)
{
    AtomicFile file(path, content.size(), overwrite);
    file.write(0, std::as_bytes(std::span(content)));
    file.commit();
}

} // namespace tl::io
