#pragma once

#include "io/wire/limits.h"
#include "io/wire/messages.h"
#include "io/wire/value_checks.h"

#include <bit>
#include <cereal/cereal.hpp>

namespace tl::wire {

// Archives for cereal. Its own binary ones trust the sizes, enums and booleans that they read.

static_assert(std::endian::native == std::endian::little && sizeof(std::size_t) == 8,
              "numbers travel as they lie in memory");

/// The checkpoints that the tensor pointers of a message point into. Both ends know them from the request.
using Sides = std::array<CheckpointPtr, 2>;

class Encoder : public cereal::OutputArchive<Encoder, cereal::AllowEmptyClassElision> {
public:
    Encoder() : OutputArchive(this) {}

    std::string bytes;
    Sides sides;
    /// Set on the engine's side, as `link` is on the window's.
    KeepHandle keep;
    ReleaseHandle link;
};

class Decoder : public cereal::InputArchive<Decoder, cereal::AllowEmptyClassElision> {
public:
    explicit Decoder(std::string_view body) : InputArchive(this), rest(body) {}

    std::string_view take(std::size_t count)
    {
        require(count <= rest.size(), "size");
        return std::exchange(rest, rest.substr(count)).substr(0, count);
    }

    /// For memory that is about to be taken.
    void charge(std::size_t count)
    {
        require(count <= m_memoryLeft, "size");
        m_memoryLeft -= count;
    }

    std::string_view rest;
    Sides sides;
    /// Set on the engine's side, as `link` is on the window's.
    FindHandle find;
    ReleaseHandle link;
    std::size_t depth = 0;
    /// By file name, for tensors to share.
    std::map<std::string, SourcePtr> sources;

private:
    std::size_t m_memoryLeft = limits::decodedBytes;
};

template <class Number>
    requires std::is_arithmetic_v<Number>
void save(Encoder& out, const Number& number)
{
    out.bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
}

template <class Number>
    requires std::is_arithmetic_v<Number>
void load(Decoder& in, Number& number)
{
    const std::string_view bytes = in.take(sizeof number);
    if constexpr (std::is_same_v<Number, bool>)
        require(bytes[0] == 0 || bytes[0] == 1, "boolean");
    bytes.copy(reinterpret_cast<char*>(&number), sizeof number);
}

template <class Archive, class T>
void serialize(Archive& archive, cereal::NameValuePair<T>& named)
{
    archive(named.value);
}

template <class T>
void save(Encoder& out, const cereal::SizeTag<T>& tag)
{
    out(tag.size);
}

/// Each item takes at least a byte.
template <class T>
void load(Decoder& in, cereal::SizeTag<T>& tag)
{
    in(tag.size);
    require(tag.size <= in.rest.size(), "size");
}

template <class T>
void save(Encoder& out, const cereal::BinaryData<T>& data)
{
    out.bytes.append(reinterpret_cast<const char*>(data.data), data.size);
}

template <class T>
void load(Decoder& in, cereal::BinaryData<T>& data)
{
    std::ranges::copy(in.take(data.size), reinterpret_cast<char*>(data.data));
}

template <class T>
void save(Encoder& out, const std::vector<T>& items)
{
    out(cereal::make_size_tag(items.size()));
    for (const T& item : items)
        out(item);
}

/// It grows as the items arrive, since an item can be far larger in memory than the byte that its count vouches for.
template <class T>
void load(Decoder& in, std::vector<T>& items)
{
    std::size_t count = 0;
    in(cereal::make_size_tag(count));
    items.clear();
    for (; count > 0; --count) {
        in.charge(sizeof(T));
        in(items.emplace_back());
    }
}

} // namespace tl::wire

CEREAL_SETUP_ARCHIVE_TRAITS(tl::wire::Decoder, tl::wire::Encoder)
