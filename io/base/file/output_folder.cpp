#include "io/base/file/output_folder.h"

#include <fcntl.h>
#include <sys/file.h>

#include <ranges>

namespace tl::io {

OutputFolder::OutputFolder(const std::filesystem::path& folder)
{
    try {
        makeFolder(folder);
    } catch (const Error&) {
        removeWhatWasMade();
        throw;
    }
    m_lock = Descriptor(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    // A file system without locks fails in another way, and the export goes ahead.
    if (m_lock && ::flock(m_lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        throw Error("another export is writing to this folder; wait for it, or choose another folder");
}

OutputFolder::~OutputFolder()
{
    removeWhatWasMade();
}

void OutputFolder::makeFolder(const std::filesystem::path& folder)
{
    std::filesystem::path partial;
    for (const std::filesystem::path& part : folder) {
        partial /= part;
        std::error_code failure;
        if (std::filesystem::create_directory(partial, failure))
            m_made.push_back(partial);
        else if (std::error_code ignored; !std::filesystem::is_directory(partial, ignored))
            throw Error("cannot create the folder: " + failure.message());
    }
}

void OutputFolder::removeWhatWasMade()
{
    // Only an empty folder goes, so nothing that anyone else has put there is lost.
    std::error_code ignored;
    for (const std::filesystem::path& folder : m_made | std::views::reverse)
        std::filesystem::remove(folder, ignored);
}

} // namespace tl::io
