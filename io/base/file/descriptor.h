#pragma once

#include "model/core/error.h"

#include <cstdint>
#include <span>
#include <string_view>

namespace tl::io {

/// An open file, read and written by offset and so safe to share between threads.
class Descriptor {
public:
    explicit Descriptor(int descriptor = -1) : m_descriptor(descriptor) {}
    Descriptor(Descriptor&& other) noexcept : m_descriptor(std::exchange(other.m_descriptor, -1)) {}
    Descriptor& operator=(Descriptor&& other) noexcept;
    ~Descriptor();

    explicit operator bool() const { return m_descriptor >= 0; }
    int get() const { return m_descriptor; }

    /// Returns how many bytes there were before the end of the file.
    std::size_t read(std::uint64_t offset, std::span<std::byte> out) const;
    void write(std::uint64_t offset, std::span<const std::byte> bytes) const;

private:
    int m_descriptor;
};

struct PipeEnds {
    Descriptor reading;
    Descriptor writing;
};

/// A child process inherits neither end.
PipeEnds makePipeEnds();

/// "cannot <action>: <what errno says>"
Error systemError(std::string_view action);

} // namespace tl::io
