#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

/// A pickle as inert data. Values point at nodes that a `Pickle` owns, so sharing and cycles cost nothing and are
/// never copied.
namespace tl::io::pickle {

/// A `str` as UTF-8, not checked; or a Python 2 `str`, which may be any bytes.
struct Text {
    std::string content;
    bool isRaw = false;
};

/// `bytes` or `bytearray`, left where they lie in the pickle's source: they may be a whole tensor.
struct Bytes {
    std::uint64_t offset;
    std::uint64_t size;
};

/// An integer beyond 64 signed bits, in decimal if it is of a sane length.
struct BigInt {
    std::string digits;
};

/// A class or function, as `module.name` in Python 3's spelling.
struct Global {
    std::string name;
    /// Where the module ends in `name`. A nested class has dots after that too.
    std::size_t moduleLength = 0;
};

struct Sequence;
struct Dict;
struct Object;
struct Persistent;

class Value {
public:
    /// `None`.
    Value() = default;
    template <class T>
    explicit Value(T content) : m_content(content)
    {
    }

    bool isNone() const { return m_content.index() == 0; }

    /// The node, or null if this is something else.
    template <class Node>
    Node* as() const
    {
        Node* const* node = std::get_if<Node*>(&m_content);
        return node != nullptr ? *node : nullptr;
    }

    /// For `bool`, `std::int64_t` and `double`.
    template <class T>
    std::optional<T> scalar() const
    {
        const T* value = std::get_if<T>(&m_content);
        return value != nullptr ? std::optional(*value) : std::nullopt;
    }

    /// The node's address, or null for a scalar.
    const void* identity() const;
    /// Each of these is empty if the value is of another kind.
    std::string_view text() const;
    std::string_view globalName() const;
    std::span<const Value> items() const;
    /// The value under a string key, if this is a dict or an object that holds entries; else `None`.
    Value get(std::string_view key) const;

private:
    std::variant<std::monostate, bool, std::int64_t, double, Text*, Bytes*, BigInt*, Global*, Sequence*, Dict*, Object*,
                 Persistent*>
        m_content;
};

struct Entry {
    Value key;
    Value value;
};

struct Sequence {
    enum class Kind : std::uint8_t { Tuple, List, Set };
    Kind kind;
    std::vector<Value> items;
};

struct Dict {
    std::vector<Entry> entries;
};

/// A call that was never made, with all that the pickle went on to do to its result.
struct Object {
    Value callee;
    Value arguments;
    Value state;
    std::vector<Value> items;
    std::vector<Entry> entries;
    /// How Python would make it: by calling `callee`, by its `__new__`, or in a way that only old pickles have.
    enum class Made : std::uint8_t { ByCall, ByNew, Otherwise } made = Made::ByCall;
    /// Set once it has been read as a tensor or a part of one, so that what no path leads to can be found.
    bool isTaken = false;

    std::string_view className() const { return callee.globalName(); }
    /// `None` if there are fewer.
    Value argument(std::size_t index) const;
};

/// A reference to data outside the pickle. PyTorch's storages are these.
struct Persistent {
    Value id;
    /// As for an `Object`.
    bool isTaken = false;
};

/// The entries of a dict or of an object that acts as one, including those passed to a standard dict class.
std::vector<Entry> entriesOf(const Value& value);
/// What an object's state has under a name. `None` if it has nothing, or if the value is no object.
Value attributeOf(const Value& object, std::string_view name);
bool isStandardDict(std::string_view className);
/// The one argument of such an object is its data: bytes, or a pickled array of objects.
bool isJoblibArray(std::string_view className);

} // namespace tl::io::pickle
