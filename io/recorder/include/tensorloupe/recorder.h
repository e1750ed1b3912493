// Records tensors to safetensors files that Tensorloupe, or any other reader, opens. C++17, MIT licence.
#pragma once

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>
#include <random>
#include <stdexcept>
#include <string>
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

inline float toFloat(DType dtype, const char* element)
{
    if (dtype == DType::F64) {
        double wide = 0;
        std::memcpy(&wide, element, sizeof wide);
        return static_cast<float>(wide);
    }
    std::uint16_t bits = 0;
    std::memcpy(&bits, element, widthOf(dtype));
    const int signBit = widthOf(dtype) == 2 ? 0x8000 : 0x80;
    int mantissaBits = dtype == DType::F8E4M3 ? 3 : 2;
    if (widthOf(dtype) == 2)
        mantissaBits = dtype == DType::BF16 ? 7 : 10;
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
            const float converted = toFloat32 ? toFloat(tensor.dtype, element) : 0;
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

    /// Advances a row-major index, and returns how many elements further on its value lies.
    static std::int64_t stepToNext(const TensorView& tensor, Shape& index)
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

    static std::string headerOf(const std::vector<const std::pair<const std::string, Entry>*>& order,
                                const std::string& metadata)
    {
        constexpr std::array<const char*, 16> names{"U64", "I64", "F64", "C64",     "F32",     "U32", "I32", "BF16",
                                                    "F16", "U16", "I16", "F8_E4M3", "F8_E5M2", "I8",  "U8",  "BOOL"};
        std::string json = metadata.empty() ? "{" : "{\"__metadata__\":{" + metadata + "}";
        std::uint64_t end = 0;
        for (const auto* named : order) {
            const Entry& entry = named->second;
            json += (json.size() > 1 ? "," : "") + quoted(named->first) + R"(:{"dtype":")" +
                    names[static_cast<std::size_t>(entry.dtype)] + R"(","shape":[)";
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

} // namespace detail

struct RecorderOptions {
    /// Saves every float as F32.
    bool toFloat32 = false;
    /// What the values were computed in, if their dtype does not tell: "f32", "tf32", "f16" or "bf16".
    std::string precision = {};
    /// Where tensors wait until they are written.
    std::filesystem::path spoolFolder = std::filesystem::temp_directory_path();
};

/// Collects tensors in the order in which they are computed. Safe to share between threads. Failures throw.
class HookRecorder {
public:
    explicit HookRecorder(RecorderOptions options = {}) : m_options(std::move(options)), m_spool(m_options.spoolFolder)
    {
    }

    /// A name may be used once.
    void record(const std::string& name, const void* data, DType dtype, const Shape& shape, const Shape& strides = {})
    {
        const bool converts =
            m_options.toFloat32 && (dtype == DType::F64 || dtype == DType::BF16 || dtype == DType::F16 ||
                                    dtype == DType::F8E4M3 || dtype == DType::F8E5M2);
        const auto lock = m_spool.lock();
        if (m_entries.find(name) != m_entries.end()) // NOLINT(readability-container-contains): this is C++17.
            throw std::invalid_argument("tensorloupe: '" + name + "' has already been recorded");
        const auto part = m_spool.append({name, data, dtype, shape, strides}, converts);
        m_entries[name] = {converts ? DType::F32 : dtype, shape, {part}};
        m_order += (m_order.empty() ? "" : ",") + detail::quoted(name);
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
        const std::string precision =
            m_options.precision.empty() ? "" : "\"tensorloupe.precision\":" + detail::quoted(m_options.precision) + ",";
        m_spool.save(detail::replaceableFileAt(path), m_entries,
                     "\"tensorloupe.order\":" + detail::quoted("[" + m_order + "]") + "," + precision +
                         R"("tensorloupe.version":"1")",
                     detail::Existing::Replace);
    }

private:
    RecorderOptions m_options;
    detail::Spool m_spool;
    std::map<std::string, detail::Entry> m_entries;
    std::string m_order;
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
