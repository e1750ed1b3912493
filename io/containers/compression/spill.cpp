#include "io/containers/compression/spill.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace tl::io {
namespace {

constexpr std::uint64_t largestInMemory = 1 << 20;
/// Lets the cache keep only a few temporary files, whose real size may be anything.
constexpr std::size_t fileCost = 16 << 20;

Error withAdvice(const Error& error)
{
    return Error(error.cause() + " (for a temporary file in " + temporaryFolder() +
                 "; set TMPDIR to use another folder)");
}

bool isAllZero(std::span<const std::byte> bytes)
{
    return bytes.empty() ||
           (bytes[0] == std::byte{} && std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0);
}

} // namespace

std::string temporaryFolder()
{
    if (const char* chosen = std::getenv("TMPDIR"); chosen != nullptr && *chosen != '\0')
        return chosen;
    return ::access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp"; // /tmp is often memory.
}

Spill::Spill(std::uint64_t size)
{
    if (size <= largestInMemory) {
        m_memory.resize(size);
        return;
    }
    std::string path = temporaryFolder() + "/tensorloupe-XXXXXX";
    m_file = Descriptor(::mkostemp(path.data(), O_CLOEXEC));
    if (!m_file || ::unlink(path.c_str()) != 0 || ::ftruncate(m_file.get(), static_cast<off_t>(size)) != 0)
        throw withAdvice(systemError("create a file"));
}

void Spill::write(std::uint64_t offset, std::span<const std::byte> bytes)
try {
    if (!m_file)
        std::ranges::copy(bytes, m_memory.data() + offset);
    else if (!isAllZero(bytes)) // A hole reads as zeros and takes no room.
        m_file.write(offset, bytes);
} catch (const Error& error) {
    throw withAdvice(error);
}

void Spill::read(std::uint64_t offset, std::span<std::byte> out) const
{
    if (m_file)
        m_file.read(offset, out);
    else
        std::copy_n(m_memory.data() + offset, out.size(), out.begin());
}

std::size_t Spill::cost() const
{
    return m_file ? fileCost : m_memory.size();
}

} // namespace tl::io
