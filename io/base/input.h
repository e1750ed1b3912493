#pragma once

#include "model/tensor/checkpoint.h"

#include <atomic>

namespace tl::io {

struct Input;

/// Lets a format open a file that lies inside it, without knowing the other formats.
struct NestedReader {
    /// Whether these first bytes are those of a format or a container that we read.
    bool (*knows)(std::string_view head);
    Checkpoint (*read)(const Input&);
};

/// What a format's reader is given. It adds what it finds to a `Checkpoint`, and throws only if the file as a
/// whole cannot be read: a bad tensor is added too, marked as damaged.
struct Input {
    const NestedReader& nested;
    /// Null for a folder.
    SourcePtr bytes;
    /// The name for a tensor that has none in the file.
    std::string bareName;
    std::stop_token stop;
    /// How many containers lie around these bytes.
    std::size_t depth = 0;
    /// The bytes that may still be unpacked from the file on disk. All that is nested in it shares them, since each
    /// level could multiply the work.
    std::shared_ptr<std::atomic<std::int64_t>> unpackingBudget;

    QuantizedWeights weights = QuantizedWeights::Stored;
    bool consolidates = false;
    /// Whether a DTensor or ShardedTensor is listed as its local shards under its own name, with their places in
    /// `Checkpoint::shardPlaces`. Inner inputs do not inherit this.
    bool placesShards = false;

    /// The input for bytes that lie inside these. Throws at a limit.
    Input inner(SourcePtr innerBytes, std::string innerName = {}) const;
    /// Throws if the budget does not cover it.
    void chargeUnpacking(std::uint64_t count) const;
};

inline constexpr std::size_t headBytes = 1024;

/// The first bytes, which tell the format.
std::string headOf(const ByteSource& bytes);

/// The content is in no format that holds tensors.
class NotATensorFile : public Error {
public:
    enum class Content : std::uint8_t {
        /// A picture, a tokenizer, or a folder or an archive that was looked through.
        Understood,
        /// It may be empty.
        Text,
        /// Bytes that could be anything, or a pointer to data that was never fetched.
        Unknown,
    };

    explicit NotATensorFile(std::string cause, Content content = Content::Understood)
        : Error(std::move(cause)), m_content(content)
    {
    }

    Content content() const { return m_content; }

private:
    Content m_content;
};

/// The content is in a format that holds tensors, and that we do not read.
class UnsupportedFormat : public Error {
public:
    using Error::Error;
};

/// Reads an unsigned little-endian integer that fills `bytes`.
inline std::uint64_t littleEndian(std::string_view bytes)
{
    std::uint64_t value = 0;
    for (auto byte = bytes.rbegin(); byte != bytes.rend(); ++byte)
        value = value << 8 | static_cast<unsigned char>(*byte);
    return value;
}

} // namespace tl::io
