#pragma once

#include "model/tensor/checkpoint.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <optional>
#include <utility>

namespace tl::io {

/// Entries on disk, each under a text that says what it was made from. One that is missing, damaged or of another
/// version is a miss, and a failure to write is ignored.
class CacheFolder {
public:
    /// `$XDG_CACHE_HOME/tensorloupe/surveys`
    static std::filesystem::path defaultFolder();

    explicit CacheFolder(std::filesystem::path folder = defaultFolder(), std::uint64_t mostBytes = 256 << 20);

    /// An empty identity is always a miss, and is never stored.
    std::optional<std::string> recall(const std::string& identity) const;
    void store(const std::string& identity, const std::string& content) const;

private:
    std::filesystem::path pathOf(const std::string& identity) const;
    void evict() const;

    std::filesystem::path m_folder;
    std::uint64_t m_mostBytes;
};

/// Of these tensors in their files as they were opened, whatever lies under those names by now. Empty if they are in no
/// file.
std::string identityOfTensors(const TensorList& tensors);

/// Plain values as they lie in memory, since an entry never leaves the machine and the build that wrote it.
class EntryWriter {
public:
    template <class T>
    void operator()(const T& value)
    {
        if constexpr (std::is_trivially_copyable_v<T>) {
            bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
        } else {
            (*this)(value.size());
            bytes.append(reinterpret_cast<const char*>(value.data()), value.size() * sizeof(value[0]));
        }
    }

    std::string bytes;
};

class EntryReader {
public:
    explicit EntryReader(std::string_view bytes) : m_rest(bytes) {}

    template <class T>
    T next()
    {
        T value{};
        if constexpr (std::is_trivially_copyable_v<T>) {
            std::memcpy(static_cast<void*>(&value), take(sizeof value), sizeof value);
        } else {
            const auto count = next<std::size_t>();
            const char* first = take(std::min(count, m_rest.size() + 1) * sizeof(value[0]));
            value.resize(count);
            std::copy_n(first, count * sizeof(value[0]), reinterpret_cast<char*>(value.data()));
        }
        return value;
    }

private:
    const char* take(std::size_t count)
    {
        if (count > m_rest.size())
            throw Error("the entry is cut short");
        return std::exchange(m_rest, m_rest.substr(count)).data();
    }

    std::string_view m_rest;
};

} // namespace tl::io
