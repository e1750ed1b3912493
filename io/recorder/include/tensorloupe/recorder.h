// Records tensors to safetensors files that Tensorloupe, or any other reader, opens. C++17, MIT licence.
#pragma once

#include <algorithm>
#include <array>
#include <cerrno>
#include <cfloat>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <random>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#if __has_include(<unistd.h>)
#include <fcntl.h>
#include <unistd.h>
#endif

namespace tensorloupe {

/// In the order in which safetensors lays them out. Elements are little-endian.
enum class DType { U64, I64, F64, C64, F32, U32, I32, BF16, F16, U16, I16, F8E4M3, F8E5M2, I8, U8, Bool };

using Shape = std::vector<std::int64_t>;

/// A tensor in host memory, which is copied before the call that takes it returns.
struct TensorView {
    std::string name;
    const void* data = nullptr;
    DType dtype = DType::F32;
    Shape shape;
    /// In elements. Empty means row-major.
    Shape strides = {};
};

namespace detail {

inline constexpr std::array<const char*, 16> dtypeNames{"U64",     "I64",  "F64", "C64", "F32", "U32",
                                                        "I32",     "BF16", "F16", "U16", "I16", "F8_E4M3",
                                                        "F8_E5M2", "I8",   "U8",  "BOOL"};

inline bool isFloat(DType dtype)
{
    return dtype == DType::F64 || dtype == DType::F32 || dtype == DType::BF16 || dtype == DType::F16 ||
           dtype == DType::F8E4M3 || dtype == DType::F8E5M2;
}

/// For floats of up to 16 bits.
inline int mantissaBitsOf(DType dtype)
{
    if (dtype == DType::BF16 || dtype == DType::F16)
        return dtype == DType::BF16 ? 7 : 10;
    return dtype == DType::F8E4M3 ? 3 : 2;
}

inline std::size_t widthOf(DType dtype)
{
    if (dtype <= DType::I32)
        return dtype <= DType::C64 ? 8 : 4;
    return dtype <= DType::I16 ? 2 : 1;
}

inline std::string quoted(const std::string& text)
{
    std::string json = "\"";
    for (const char c : text) {
        const std::size_t known = std::string("\"\\\b\f\n\r\t").find(c);
        if (known != std::string::npos)
            json += {'\\', "\"\\bfnrt"[known]};
        else if (static_cast<unsigned char>(c) < ' ')
            json += {'\\', 'u', '0', '0', static_cast<char>('0' + c / 16), "0123456789abcdef"[c % 16]};
        else
            json += c;
    }
    return json + '"';
}

template <class T>
T loaded(const char* element)
{
    T value{};
    std::memcpy(&value, element, sizeof value);
    return value;
}

inline double toDouble(DType dtype, const char* element)
{
    if (dtype == DType::F64 || dtype == DType::F32)
        return dtype == DType::F64 ? loaded<double>(element) : loaded<float>(element);
    std::uint16_t bits = 0;
    std::memcpy(&bits, element, widthOf(dtype));
    const int signBit = widthOf(dtype) == 2 ? 0x8000 : 0x80;
    const int mantissaBits = mantissaBitsOf(dtype);
    const int highest = (signBit - 1) >> mantissaBits;
    const int exponent = (bits & (signBit - 1)) >> mantissaBits;
    const int mantissa = bits % (1 << mantissaBits);
    const bool isSpecial = exponent == highest && (dtype != DType::F8E4M3 || mantissa == 7);
    const int significand = mantissa + (exponent == 0 ? 0 : 1 << mantissaBits);
    float size = std::ldexp(static_cast<float>(significand), std::max(exponent, 1) - highest / 2 - mantissaBits);
    if (isSpecial)
        size = mantissa == 0 ? INFINITY : NAN;
    return (bits & signBit) != 0 ? -size : size;
}

inline std::uint64_t elementCount(const TensorView& tensor)
{
    std::uint64_t count = 1;
    for (const std::int64_t size : tensor.shape) {
        if (size < 0 || (size != 0 && count > (std::uint64_t{1} << 56) / static_cast<std::uint64_t>(size)))
            throw std::invalid_argument("tensorloupe: '" + tensor.name + "' has a negative or impossible size");
        count *= static_cast<std::uint64_t>(size);
    }
    if ((tensor.data == nullptr && count != 0) ||
        (!tensor.strides.empty() && tensor.strides.size() != tensor.shape.size()))
        throw std::invalid_argument("tensorloupe: '" + tensor.name +
                                    "' needs data, and a stride for each axis or none");
    if (tensor.name == "__metadata__")
        throw std::invalid_argument("tensorloupe: safetensors reserves the name __metadata__");
    return count;
}

/// Advances a row-major index, and returns how many elements further on its value lies.
inline std::int64_t stepToNext(const TensorView& tensor, Shape& index)
{
    std::int64_t step = tensor.strides.empty() ? 1 : 0;
    for (std::size_t axis = tensor.strides.size(); axis-- > 0;) {
        if (++index[axis] < tensor.shape[axis])
            return step + tensor.strides[axis];
        step -= tensor.strides[axis] * (tensor.shape[axis] - 1);
        index[axis] = 0;
    }
    return step;
}

inline std::filesystem::path hiddenFileIn(const std::filesystem::path& folder)
{
    std::random_device random;
    return folder / (".tensorloupe-" + std::to_string(random()) + std::to_string(random()) + ".partial");
}

[[noreturn]] inline void failToWrite(const std::filesystem::path& path, const std::string& reason)
{
    throw std::runtime_error("tensorloupe: cannot write " + path.string() + ": " + reason);
}

/// Returns the file that `path` means once links are followed, which need not exist. Throws if it may not be replaced.
inline std::filesystem::path replaceableFileAt(const std::filesystem::path& path)
{
    namespace fs = std::filesystem;
    // A loop of links makes `exists` throw.
    if (fs::exists(path) && !fs::is_regular_file(path))
        failToWrite(path, "it exists and is not a regular file");
    fs::path file = fs::absolute(path);
    while (fs::is_symlink(file))
        file = file.parent_path() / fs::read_symlink(file);
    file = fs::weakly_canonical(file);
    // Hugging Face names a blob by its content, and links to it from every snapshot that has that content.
    for (fs::path folder = file.parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
        const std::string owner = folder.parent_path().filename().string();
        const std::string kind = owner.substr(0, owner.find("s--"));
        const bool isInRepository = kind != owner && (kind == "model" || kind == "dataset" || kind == "space");
        if (folder.filename() == "blobs" && (isInRepository || fs::exists(folder / ".huggingface-shared-blobs")))
            failToWrite(path, "it is in the Hugging Face cache");
    }
    return file;
}

/// Gives a file a name that must be free. Of two writers that want one name, exactly one gets it.
inline void moveToNewName(const std::filesystem::path& file, const std::filesystem::path& path)
{
    std::error_code error;
    std::filesystem::create_hard_link(file, path, error);
    if (!error) {
        std::filesystem::remove(file, error);
        return;
    }
    // A file system without hard links lets an empty file claim the name.
    std::FILE* claim = std::fopen(path.string().c_str(), "wx");
    if (claim == nullptr)
        failToWrite(path, errno == EEXIST ? "it already exists" : std::strerror(errno));
    std::fclose(claim);
    std::filesystem::rename(file, path);
}

inline long processId()
{
#if __has_include(<unistd.h>)
    return ::getpid();
#else
    return 0;
#endif
}

enum class Existing { Replace, Refuse };

struct Entry {
    DType dtype = DType::F32;
    Shape shape;
    /// Offsets and sizes in the spool.
    std::vector<std::pair<std::uint64_t, std::uint64_t>> parts;
};

/// Holds tensors in a temporary file until they are written out.
class Spool {
public:
    explicit Spool(const std::filesystem::path& folder) : m_path(hiddenFileIn(folder))
    {
        m_file.rdbuf()->pubsetbuf(nullptr, 0); // A forked process would write its copy of a buffer a second time.
        m_file.open(m_path, std::ios::in | std::ios::out | std::ios::trunc | std::ios::binary);
        check(m_file, m_path);
        std::error_code ignored;
        std::filesystem::remove(m_path, ignored); // Where an open file can be removed, even a crash leaves nothing.
    }
    Spool(const Spool&) = delete;
    Spool& operator=(const Spool&) = delete;
    ~Spool()
    {
        m_file.close();
        std::error_code ignored;
        std::filesystem::remove(m_path, ignored);
    }

    bool isInForkedProcess() const { return processId() != m_process; }

    /// Every use holds this lock. A forked process is refused, since it would overwrite its parent's tensors.
    std::unique_lock<std::mutex> lock() const
    {
        if (isInForkedProcess())
            throw std::runtime_error("tensorloupe: a forked process needs a recorder or a writer of its own");
        return std::unique_lock(m_mutex);
    }

    /// Returns the offset and size of what it wrote.
    std::pair<std::uint64_t, std::uint64_t> append(const TensorView& tensor, bool toFloat32)
    {
        const std::uint64_t count = elementCount(tensor);
        const std::size_t width = widthOf(tensor.dtype);
        const char* element = static_cast<const char*>(tensor.data);
        m_file.clear();
        m_file.seekp(static_cast<std::streamoff>(m_size));
        const bool isVerbatim = tensor.strides.empty() && !toFloat32;
        if (isVerbatim && count != 0)
            m_file.write(element, static_cast<std::streamsize>(count * width));
        std::string piece;
        Shape index(tensor.shape.size());
        for (std::uint64_t i = 0; i < count && !isVerbatim; ++i) {
            const float converted = toFloat32 ? static_cast<float>(toDouble(tensor.dtype, element)) : 0;
            piece.append(toFloat32 ? reinterpret_cast<const char*>(&converted) : element,
                         toFloat32 ? sizeof converted : width);
            if (piece.size() >= pieceBytes || i + 1 == count) {
                m_file << piece;
                piece.clear();
            }
            element += stepToNext(tensor, index) * static_cast<std::int64_t>(width);
        }
        check(m_file.flush(), m_path);
        const std::uint64_t size = count * (toFloat32 ? sizeof(float) : width);
        m_size += size;
        return {m_size - size, size};
    }

    void clear() { m_size = 0; }

    /// The file appears whole or not at all. `metadata` is the inside of a JSON object.
    void save(const std::filesystem::path& path, const std::map<std::string, Entry>& entries,
              const std::string& metadata, Existing existing)
    {
        std::vector<const std::pair<const std::string, Entry>*> order;
        order.reserve(entries.size());
        for (const auto& entry : entries)
            order.push_back(&entry);
        std::stable_sort(order.begin(), order.end(),
                         [](const auto* a, const auto* b) { return a->second.dtype < b->second.dtype; });

        const std::filesystem::path partial = hiddenFileIn(path.parent_path());
        try {
            std::ofstream out(partial, std::ios::binary);
            check(out, path);
            // The mode is set first, so that a private file's new data is never readable by others.
            if (existing == Existing::Replace && std::filesystem::exists(path))
                std::filesystem::permissions(partial, std::filesystem::status(path).permissions());
            out << headerOf(order, metadata);
            for (const auto* entry : order) {
                for (const auto& [offset, size] : entry->second.parts)
                    copyTo(out, offset, size);
            }
            out.close();
            check(out, path);
            if (!syncFile(partial))
                failToWrite(path, std::strerror(errno));
            if (existing == Existing::Replace)
                std::filesystem::rename(partial, path);
            else
                moveToNewName(partial, path);
        } catch (...) {
            std::error_code ignored;
            std::filesystem::remove(partial, ignored);
            throw;
        }
    }

private:
    static constexpr std::size_t pieceBytes = 1 << 20;

    static void check(const std::ios& stream, const std::filesystem::path& path)
    {
        if (!stream)
            failToWrite(path, std::strerror(errno));
    }

    /// Some file systems report a full disk only here.
    static bool syncFile([[maybe_unused]] const std::filesystem::path& path)
    {
#if __has_include(<unistd.h>)
        if (const int file = ::open(path.c_str(), O_RDONLY); file >= 0) {
            const bool isSynced = ::fsync(file) == 0 || errno == EINVAL;
            ::close(file);
            return isSynced;
        }
#endif
        return true;
    }

    static std::string headerOf(const std::vector<const std::pair<const std::string, Entry>*>& order,
                                const std::string& metadata)
    {
        std::string json = metadata.empty() ? "{" : "{\"__metadata__\":{" + metadata + "}";
        std::uint64_t end = 0;
        for (const auto* named : order) {
            const Entry& entry = named->second;
            json += (json.size() > 1 ? "," : "") + quoted(named->first) + R"(:{"dtype":")" +
                    dtypeNames[static_cast<std::size_t>(entry.dtype)] + R"(","shape":[)";
            for (std::size_t axis = 0; axis < entry.shape.size(); ++axis)
                json += (axis == 0 ? "" : ",") + std::to_string(entry.shape[axis]);
            json += "],\"data_offsets\":[" + std::to_string(end);
            for (const auto& part : entry.parts)
                end += part.second;
            json += "," + std::to_string(end) + "]}";
        }
        json += '}';
        json.append((8 - json.size() % 8) % 8, ' ');
        const std::uint64_t length = json.size();
        return std::string(reinterpret_cast<const char*>(&length), sizeof length) + json;
    }

    void copyTo(std::ofstream& out, std::uint64_t offset, std::uint64_t size)
    {
        std::string piece;
        m_file.clear();
        m_file.seekg(static_cast<std::streamoff>(offset));
        for (; size > 0; size -= piece.size()) {
            piece.resize(std::min<std::uint64_t>(size, pieceBytes));
            check(m_file.read(piece.data(), static_cast<std::streamsize>(piece.size())), m_path);
            out << piece;
        }
    }

    std::filesystem::path m_path;
    std::fstream m_file;
    std::uint64_t m_size = 0;
    long m_process = processId();
    mutable std::mutex m_mutex;
};

// Following: reading the reference's dump, and putting its values in the caller's buffer.

/// Rounds to nearest, ties to even. A finite value stays finite, or a mask's lowest F32 would end as NaN.
inline void storeFloat(double value, DType dtype, char* element)
{
    if (dtype == DType::F64) {
        std::memcpy(element, &value, sizeof value);
        return;
    }
    if (dtype == DType::F32) {
        const auto narrow =
            static_cast<float>(std::isinf(value) ? value : std::clamp<double>(value, -FLT_MAX, FLT_MAX));
        std::memcpy(element, &narrow, sizeof narrow);
        return;
    }
    const int signBit = widthOf(dtype) == 2 ? 0x8000 : 0x80;
    const int mantissaBits = mantissaBitsOf(dtype);
    const int highest = (signBit - 1) >> mantissaBits;
    // E4M3 has no infinity, and only its last pattern is NaN.
    const int firstSpecial = dtype == DType::F8E4M3 ? signBit - 1 : highest << mantissaBits;
    int bits = std::isnan(value) ? signBit - 1 : firstSpecial;
    if (std::isfinite(value)) {
        const int lowestExponent = 1 - highest / 2;
        const int exponent = value == 0 ? lowestExponent : std::max(std::ilogb(value), lowestExponent);
        const auto significand = static_cast<int>(std::nearbyint(std::ldexp(std::abs(value), mantissaBits - exponent)));
        bits = std::min(((exponent - lowestExponent) << mantissaBits) + significand, firstSpecial - 1);
    }
    const auto pattern = static_cast<std::uint16_t>(bits | (std::signbit(value) ? signBit : 0));
    std::memcpy(element, &pattern, widthOf(dtype));
}

/// An integer of any dtype, as its low 64 bits and whether it is negative.
inline std::pair<std::uint64_t, bool> toInteger(DType dtype, const char* element)
{
    const std::size_t width = widthOf(dtype);
    const bool isSigned = dtype == DType::I64 || dtype == DType::I32 || dtype == DType::I16 || dtype == DType::I8;
    const bool isNegative = isSigned && static_cast<signed char>(element[width - 1]) < 0;
    std::uint64_t bits = isNegative ? ~std::uint64_t{0} : 0;
    std::memcpy(&bits, element, width);
    return {bits, isNegative};
}

/// Elements of one dtype in another of the same kind. Nothing if an integer does not fit.
inline std::optional<std::string> converted(std::string bytes, DType from, DType to)
{
    if (from == to)
        return bytes;
    std::string result(bytes.size() / widthOf(from) * widthOf(to), '\0');
    for (std::size_t i = 0; i < bytes.size() / widthOf(from); ++i) {
        const char* source = &bytes[i * widthOf(from)];
        char* target = &result[i * widthOf(to)];
        if (isFloat(to)) {
            storeFloat(toDouble(from, source), to, target);
            continue;
        }
        const auto value = toInteger(from, source);
        std::memcpy(target, &value.first, widthOf(to));
        if (toInteger(to, target) != value || (to == DType::Bool && value.first > 1))
            return std::nullopt;
    }
    return result;
}

/// Reads JSON piece by piece, and throws `std::runtime_error` at the first fault.
class JsonCursor {
public:
    explicit JsonCursor(std::string_view text) : m_text(text) {}

    /// Calls `readValue(key)` for each member.
    template <class Read>
    void object(Read readValue)
    {
        std::set<std::string> keys;
        items('{', '}', [&] {
            const auto [key, isNew] = keys.insert(string());
            if (!isNew)
                throw std::runtime_error("it has " + quoted(*key) + " twice");
            require(takes(':'));
            readValue(*key);
        });
    }

    Shape sizes()
    {
        constexpr std::size_t mostAxes = 64;
        Shape sizes;
        items('[', ']', [&] {
            const std::string_view digits = word();
            const auto [end, error] =
                std::from_chars(digits.data(), digits.data() + digits.size(), sizes.emplace_back());
            if (error != std::errc() || end != digits.data() + digits.size() || sizes.back() < 0 ||
                sizes.size() > mostAxes)
                throw std::runtime_error("its shape or its offsets are impossible");
        });
        return sizes;
    }

    std::string string()
    {
        require(takes('"'));
        std::string text;
        for (char c = next(); c != '"'; c = next()) {
            if (c != '\\') {
                text += c;
            } else if (const char escape = next(); escape == 'u') {
                appendCodePoint(text);
            } else {
                const std::size_t known = std::string_view("\"\\/bfnrt").find(escape);
                require(known != std::string_view::npos);
                text += "\"\\/\b\f\n\r\t"[known];
            }
        }
        return text;
    }

    void skipValue(int depthLeft = 64)
    {
        require(depthLeft != 0);
        if (peek() == '{')
            object([&](const std::string&) { skipValue(depthLeft - 1); });
        else if (peek() == '[')
            items('[', ']', [&] { skipValue(depthLeft - 1); });
        else if (peek() == '"')
            string();
        else
            require(!word().empty());
    }

    void requireEnd() { require(peek() == '\0' && m_at == m_text.size()); }

private:
    void require(bool holds) const
    {
        if (!holds)
            throw std::runtime_error("its header is damaged at byte " + std::to_string(m_at));
    }

    char peek()
    {
        m_at = std::min(m_text.find_first_not_of(" \t\r\n", m_at), m_text.size());
        return m_at < m_text.size() ? m_text[m_at] : '\0';
    }

    char next()
    {
        require(m_at < m_text.size());
        return m_text[m_at++];
    }

    bool takes(char c) { return peek() == c && next() == c; }

    /// A number, `true`, `false` or `null`.
    std::string_view word()
    {
        peek();
        const std::size_t begin = m_at;
        m_at = std::min(m_text.find_first_not_of("+-.0123456789Eaeflnrstu", m_at), m_text.size());
        return m_text.substr(begin, m_at - begin);
    }

    template <class Read>
    void items(char opening, char closing, Read readItem)
    {
        require(takes(opening));
        for (bool isFirst = true; !takes(closing); isFirst = false) {
            require(isFirst || takes(','));
            readItem();
        }
    }

    unsigned utf16Unit()
    {
        const std::array<char, 4> digits{next(), next(), next(), next()};
        unsigned unit = 0;
        require(std::from_chars(digits.data(), digits.data() + 4, unit, 16).ptr == digits.data() + 4);
        return unit;
    }

    void appendCodePoint(std::string& text)
    {
        unsigned point = utf16Unit();
        if (point >> 10 == 0x36) { // This is the first half of a surrogate pair.
            require(next() == '\\' && next() == 'u');
            point = 0x10000 + ((point & 0x3FF) << 10) + (utf16Unit() & 0x3FF);
        }
        const int more =
            static_cast<int>(point >= 0x80) + static_cast<int>(point >= 0x800) + static_cast<int>(point >= 0x10000);
        text += static_cast<char>(more == 0 ? point : (0xFF80U >> more) | (point >> (6 * more)));
        for (int left = more; left-- > 0;)
            text += static_cast<char>(0x80 | ((point >> (6 * left)) & 0x3F));
    }

    std::string_view m_text;
    std::size_t m_at = 0;
};

/// A safetensors file whose whole header has been checked.
class Reference {
public:
    /// `name` is for messages.
    Reference(std::unique_ptr<std::istream> file, std::string name) : m_file(std::move(file)), m_name(std::move(name))
    {
        try {
            readHeader();
        } catch (const std::runtime_error& error) {
            fail(m_name, error.what());
        }
    }

    /// The file stays open, so replacing it during the run changes nothing.
    static Reference open(const std::filesystem::path& path)
    {
        // Opening a pipe would wait for ever.
        if (std::filesystem::exists(path) && !std::filesystem::is_regular_file(path))
            fail(path.string(), "it must be one safetensors file");
        auto file = std::make_unique<std::ifstream>(path, std::ios::binary);
        if (!*file)
            fail(path.string(), std::strerror(errno));
        return {std::move(file), path.string()};
    }

    /// Overwrites `data`, which `tensor` describes. If it leaves that as it is, it returns the reason.
    std::optional<std::string> overwrite(const TensorView& tensor, void* data)
    {
        const auto found = m_tensors.find(tensor.name);
        if (found == m_tensors.end())
            return "the reference has no such name";
        const Stored& stored = found->second;
        if (withoutUnitAxes(stored.shape) != withoutUnitAxes(tensor.shape))
            return "the reference has them in another shape";
        if (!stored.dtype || isFloat(*stored.dtype) != isFloat(tensor.dtype) ||
            (stored.dtype == DType::C64) != (tensor.dtype == DType::C64))
            return "the reference has them in another kind of dtype";
        std::string bytes(stored.end - stored.begin, '\0');
        if (!read(m_dataStart + stored.begin, bytes))
            fail(m_name, quoted(tensor.name) + ": the file was cut short during the run");
        const std::optional<std::string> values = converted(std::move(bytes), *stored.dtype, tensor.dtype);
        if (!values)
            return "their dtype cannot hold the reference's integers";
        const std::size_t width = widthOf(tensor.dtype);
        char* element = static_cast<char*>(data);
        Shape index(tensor.shape.size());
        for (std::size_t done = 0; done < values->size(); done += width) {
            std::memcpy(element, values->data() + done, width);
            element += stepToNext(tensor, index) * static_cast<std::int64_t>(width);
        }
        return std::nullopt;
    }

private:
    struct Stored {
        /// Absent for one that this header does not know.
        std::optional<DType> dtype;
        Shape shape;
        std::uint64_t begin = 0;
        std::uint64_t end = 0;
    };

    [[noreturn]] static void fail(const std::string& name, const std::string& reason)
    {
        throw std::runtime_error("tensorloupe: cannot follow " + name + ": " + reason);
    }

    static Shape withoutUnitAxes(const Shape& shape)
    {
        Shape axes;
        for (const std::int64_t size : shape) {
            if (size != 1)
                axes.push_back(size);
        }
        return axes;
    }

    static Stored readEntry(JsonCursor& json, std::uint64_t dataBytes)
    {
        std::string dtype;
        std::optional<Shape> shape;
        Shape offsets;
        json.object([&](const std::string& key) {
            if (key == "dtype")
                dtype = json.string();
            else if (key == "shape")
                shape = json.sizes();
            else if (key == "data_offsets")
                offsets = json.sizes();
            else
                json.skipValue();
        });
        if (dtype.empty() || !shape || offsets.size() != 2)
            throw std::runtime_error("it lacks a dtype, a shape or offsets");
        Stored stored{std::nullopt, *shape, static_cast<std::uint64_t>(offsets[0]),
                      static_cast<std::uint64_t>(offsets[1])};
        if (stored.begin > stored.end || stored.end > dataBytes)
            throw std::runtime_error("its data lies outside the file, which may be cut short");
        const auto known = std::find(dtypeNames.begin(), dtypeNames.end(), dtype) - dtypeNames.begin();
        if (static_cast<std::size_t>(known) == dtypeNames.size())
            return stored;
        stored.dtype = static_cast<DType>(known);
        std::uint64_t bytes = widthOf(*stored.dtype);
        // A size beyond the file's counts as one byte more than the file, so that nothing overflows.
        for (const std::uint64_t size : stored.shape)
            bytes = size != 0 && bytes > dataBytes / size ? dataBytes + 1 : bytes * size;
        if (bytes != stored.end - stored.begin)
            throw std::runtime_error("its data is not as long as its shape and dtype need");
        return stored;
    }

    bool read(std::uint64_t offset, std::string& bytes)
    {
        m_file->clear();
        m_file->seekg(static_cast<std::streamoff>(offset));
        return !m_file->read(bytes.data(), static_cast<std::streamsize>(bytes.size())).fail();
    }

    void readHeader()
    {
        constexpr std::uint64_t longestHeader = 100'000'000;
        const auto fileBytes = static_cast<std::uint64_t>(m_file->seekg(0, std::ios::end).tellg());
        std::string text(sizeof(std::uint64_t), '\0');
        const std::uint64_t length = read(0, text) ? loaded<std::uint64_t>(text.data()) : UINT64_MAX;
        m_dataStart = text.size() + length;
        if (length > longestHeader || m_dataStart > fileBytes || !read(sizeof length, text.assign(length, '\0')))
            throw std::runtime_error(
                "it is cut short, or is not safetensors; `tensorloupe-cli export` converts other formats");
        JsonCursor json(text);
        json.object([&](const std::string& name) {
            try {
                if (name == "__metadata__")
                    json.skipValue();
                else
                    m_tensors[name] = readEntry(json, fileBytes - m_dataStart);
            } catch (const std::runtime_error& error) {
                throw std::runtime_error(quoted(name) + ": " + error.what());
            }
        });
        json.requireEnd();
        refuseOverlaps();
    }

    void refuseOverlaps() const
    {
        std::multimap<std::uint64_t, const std::pair<const std::string, Stored>*> byBegin;
        for (const auto& named : m_tensors)
            byBegin.emplace(named.second.begin, &named);
        std::uint64_t end = 0;
        for (const auto& [begin, named] : byBegin) {
            if (begin < std::min(end, named->second.end))
                throw std::runtime_error(quoted(named->first) + ": its data overlaps another tensor's");
            end = std::max(end, named->second.end);
        }
    }

    std::unique_ptr<std::istream> m_file;
    std::string m_name;
    std::uint64_t m_dataStart = 0;
    std::map<std::string, Stored> m_tensors;
};

} // namespace detail

struct RecorderOptions {
    /// Saves every float as F32.
    bool toFloat32 = false;
    /// What the values were computed in, if their dtype does not tell: "f32", "tf32", "f16" or "bf16".
    std::string precision = {};
    /// Where tensors wait until they are written.
    std::filesystem::path spoolFolder = std::filesystem::temp_directory_path();
    /// The reference's dump, whose values `HookRecorder::follow` hands to the caller. Empty for a plain run.
    std::filesystem::path follow = {};
};

/// Collects tensors in the order in which they are computed. Safe to share between threads. Failures throw.
class HookRecorder {
public:
    explicit HookRecorder(RecorderOptions options = {}) : m_options(std::move(options)), m_spool(m_options.spoolFolder)
    {
        if (m_options.follow.empty())
            return;
        m_reference = detail::Reference::open(m_options.follow);
        m_options.follow = std::filesystem::absolute(m_options.follow); // The working folder may change.
    }

    /// A name may be used once.
    void record(const std::string& name, const void* data, DType dtype, const Shape& shape, const Shape& strides = {})
    {
        const auto lock = m_spool.lock();
        add({name, data, dtype, shape, strides});
    }

    /// Records the values, and then overwrites them with the reference's, so that the next layer is judged alone.
    /// Returns false if they stay as they are: in a plain run, or for a reason that the dump notes.
    bool follow(const std::string& name, void* data, DType dtype, const Shape& shape, const Shape& strides = {})
    {
        const TensorView tensor{name, data, dtype, shape, strides};
        const auto lock = m_spool.lock();
        add(tensor);
        if (!m_reference)
            return false;
        if (const std::optional<std::string> reason = m_reference->overwrite(tensor, data)) {
            m_namesByReason[*reason].push_back(name);
            return false;
        }
        m_followed.insert(name);
        return true;
    }

    std::size_t size() const
    {
        const auto lock = m_spool.lock();
        return m_entries.size();
    }

    bool empty() const { return size() == 0; }

    /// Writes all that has been recorded so far, replacing the file that is at `path` or that it links to.
    void write(const std::filesystem::path& path)
    {
        const auto lock = m_spool.lock();
        std::error_code ignored;
        if (m_reference && std::filesystem::equivalent(path, m_options.follow, ignored))
            detail::failToWrite(path, "it is the reference that this recorder follows");
        std::map<std::string, std::string> metadata{{"order", jsonList(m_order)}, {"version", "1"}};
        if (!m_options.precision.empty())
            metadata["precision"] = m_options.precision;
        if (m_reference)
            noteFollowing(metadata);
        std::string members;
        for (const auto& [key, text] : metadata)
            members += (members.empty() ? "\"tensorloupe." : ",\"tensorloupe.") + key + "\":" + detail::quoted(text);
        m_spool.save(detail::replaceableFileAt(path), m_entries, members, detail::Existing::Replace);
    }

private:
    static std::string jsonList(const std::vector<std::string>& texts)
    {
        std::string json = "[";
        for (const std::string& text : texts)
            json += (json.size() == 1 ? "" : ",") + detail::quoted(text);
        return json + ']';
    }

    void add(const TensorView& tensor)
    {
        const bool converts = m_options.toFloat32 && detail::isFloat(tensor.dtype) && tensor.dtype != DType::F32;
        if (m_entries.find(tensor.name) != m_entries.end()) // NOLINT(readability-container-contains): this is C++17.
            throw std::invalid_argument("tensorloupe: '" + tensor.name + "' has already been recorded");
        const auto part = m_spool.append(tensor, converts);
        m_entries[tensor.name] = {converts ? DType::F32 : tensor.dtype, tensor.shape, {part}};
        m_order.push_back(tensor.name);
    }

    void noteFollowing(std::map<std::string, std::string>& metadata) const
    {
        std::vector<std::string> unfollowed;
        for (const std::string& name : m_order) {
            if (m_followed.find(name) == m_followed.end()) // NOLINT(readability-container-contains): this is C++17.
                unfollowed.push_back(name);
        }
        std::vector<std::string> sentences;
        for (const auto& [reason, names] : m_namesByReason) {
            std::string sentence = "Some tensors kept their own values, since " + reason + ": " + names.front();
            if (names.size() > 1)
                sentence += " and " + std::to_string(names.size() - 1) + " more";
            sentences.push_back(sentence + '.');
        }
        if (m_followed.empty())
            sentences.emplace_back(
                "Nothing followed the reference; call follow instead of record, and for other names or "
                "layouts follow the file that `tensorloupe-cli export --like` writes.");
        metadata["follow"] = "1";
        metadata["unfollowed"] = jsonList(unfollowed);
        if (!sentences.empty())
            metadata["unseen"] = jsonList(sentences);
    }

    RecorderOptions m_options;
    detail::Spool m_spool;
    std::map<std::string, detail::Entry> m_entries;
    std::vector<std::string> m_order;
    std::optional<detail::Reference> m_reference;
    std::set<std::string> m_followed;
    /// Those that `follow` left as they were.
    std::map<std::string, std::vector<std::string>> m_namesByReason;
};

/// Stacks the samples of a dataset along a new first axis, in `000000.safetensors`, `000001.safetensors` and so on.
/// Safe to share between threads. Failures throw, and no existing file is replaced.
class ChunkWriter {
public:
    /// A chunk holds at most `maxBytes` of tensor data, or one sample.
    explicit ChunkWriter(const std::filesystem::path& folder, std::uint64_t maxBytes = std::uint64_t{256} << 20)
        : m_folder(created(folder)), m_maxBytes(maxBytes), m_spool(m_folder)
    {
    }
    ChunkWriter(const ChunkWriter&) = delete;
    ChunkWriter& operator=(const ChunkWriter&) = delete;

    /// Call `flush` first to hear of a failure by an exception.
    ~ChunkWriter()
    {
        try {
            if (!m_spool.isInForkedProcess()) // The waiting samples are the parent's to write.
                flush();
        } catch (const std::exception& error) {
            std::fprintf(stderr, "%s; samples lost: %s\n", error.what(), std::to_string(m_samples).c_str());
        }
    }

    /// Every sample has the names, dtypes and shapes of the first.
    void add(const std::vector<TensorView>& sample)
    {
        const auto lock = m_spool.lock();
        Layout layout;
        std::uint64_t bytes = 0;
        for (const TensorView& tensor : sample) {
            bytes += detail::elementCount(tensor) * detail::widthOf(tensor.dtype);
            layout[tensor.name] = {tensor.dtype, tensor.shape};
        }
        if (sample.empty() || layout.size() != sample.size() || (!m_layout.empty() && layout != m_layout))
            throw std::invalid_argument(
                "tensorloupe: a sample needs distinct names, and the names, dtypes and shapes of the first");
        m_layout = layout;
        if ((m_samples + 1) * bytes > m_maxBytes)
            writeChunk();
        std::vector<std::pair<std::uint64_t, std::uint64_t>> parts;
        parts.reserve(sample.size());
        for (const TensorView& tensor : sample)
            parts.push_back(m_spool.append(tensor, false));
        for (std::size_t i = 0; i < sample.size(); ++i)
            m_entries[sample[i].name].parts.push_back(parts[i]);
        ++m_samples;
    }

    /// Writes the samples that are waiting, if any, as a chunk.
    void flush()
    {
        const auto lock = m_spool.lock();
        writeChunk();
    }

private:
    using Layout = std::map<std::string, std::pair<DType, Shape>>;

    static std::filesystem::path created(const std::filesystem::path& folder)
    {
        std::filesystem::create_directories(folder);
        return std::filesystem::absolute(folder); // The working folder may change before a chunk is written.
    }

    void writeChunk()
    {
        if (m_samples == 0)
            return;
        for (auto& [name, entry] : m_entries) {
            std::tie(entry.dtype, entry.shape) = m_layout.at(name);
            entry.shape.insert(entry.shape.begin(), static_cast<std::int64_t>(m_samples));
        }
        const std::string number = std::to_string(m_chunks);
        const std::filesystem::path path =
            m_folder / (std::string(6 - std::min<std::size_t>(number.size(), 6), '0') + number + ".safetensors");
        m_spool.save(path, m_entries, {}, detail::Existing::Refuse);
        m_spool.clear();
        m_entries.clear();
        m_samples = 0;
        ++m_chunks;
    }

    std::filesystem::path m_folder;
    std::uint64_t m_maxBytes;
    detail::Spool m_spool;
    Layout m_layout;
    std::map<std::string, detail::Entry> m_entries;
    std::uint64_t m_samples = 0;
    std::uint64_t m_chunks = 0;
};

} // namespace tensorloupe
