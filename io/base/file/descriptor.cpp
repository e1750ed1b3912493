#include "io/base/file/descriptor.h"

#include "io/system/system.h"

#include <unistd.h>

#include <system_error>

namespace tl::io {

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept
{
    std::swap(m_descriptor, other.m_descriptor);
    return *this;
}

Descriptor::~Descriptor()
{
    if (m_descriptor >= 0)
        ::close(m_descriptor);
}

std::size_t Descriptor::read(std::uint64_t offset, std::span<std::byte> out) const
{
    std::size_t done = 0;
    while (done < out.size()) {
        const ssize_t count = ::pread(m_descriptor, &out[done], out.size() - done, static_cast<off_t>(offset + done));
        if (count == 0)
            break;
        if (count > 0)
            done += static_cast<std::size_t>(count);
        else if (errno != EINTR)
            throw systemError("read");
    }
    return done;
}

void Descriptor::write(std::uint64_t offset, std::span<const std::byte> bytes) const
{
    for (std::size_t done = 0; done < bytes.size();) {
        const ssize_t count =
            ::pwrite(m_descriptor, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
        if (count >= 0)
            done += static_cast<std::size_t>(count);
        else if (errno != EINTR)
            throw systemError("write");
    }
}

PipeEnds makePipeEnds()
{
    const auto [reading, writing] = os::makePipe();
    if (reading < 0)
        throw systemError("make a pipe");
    return {Descriptor(reading), Descriptor(writing)};
}

Error systemError(std::string_view action)
{
    const std::string reason = std::generic_category().message(errno);
    return Error("cannot " + std::string(action) + ": " + reason);
}

} // namespace tl::io
