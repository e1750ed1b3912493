#include "app/engine/mirror.h"

#include "io/containers/compression/spill.h"
#include "model/core/arithmetic.h"

#include <condition_variable>
#include <filesystem>
#include <set>

namespace tl {
namespace {

/// Long enough to keep a slow link busy, and short enough that cancelling does not wait for it.
constexpr std::uint64_t fetchedBlockBytes = 1 << 20;

/// The dense bytes of all the tensors of a checkpoint, one after another.
class FetchedBytes {
public:
    FetchedBytes(EnginePtr engine, CheckpointPtr original, std::uint64_t size)
        : m_engine(std::move(engine)), m_original(std::move(original)), m_spill(size)
    {
    }

    /// `start` is where the tensor begins among all.
    void read(std::size_t tensor, std::uint64_t start, std::uint64_t offset, std::span<std::byte> out)
    {
        const std::uint64_t size = m_original->tensors[tensor].byteCount();
        for (std::uint64_t block = offset - offset % fetchedBlockBytes; block < offset + out.size();
             block += fetchedBlockBytes)
            fetch({{m_original, tensor}, block, std::min(fetchedBlockBytes, size - block)}, start + block);
        m_spill.read(start + offset, out);
    }

    std::uint64_t bytesMissing(std::size_t tensor, std::uint64_t start)
    {
        const std::uint64_t size = m_original->tensors[tensor].byteCount();
        std::uint64_t missing = size;
        const std::scoped_lock lock(m_mutex);
        for (auto place = m_fetched.lower_bound(start); place != m_fetched.end() && *place < start + size; ++place)
            missing -= std::min(fetchedBlockBytes, start + size - *place);
        return missing;
    }

private:
    void fetch(const requests::ReadBytes& request, std::uint64_t place)
    {
        std::unique_lock lock(m_mutex);
        m_changed.wait(lock, [&] { return !m_underWay.contains(place); });
        if (m_fetched.contains(place))
            return;
        m_underWay.insert(place);
        lock.unlock();
        std::exception_ptr failure;
        try {
            Progress unwatched;
            const std::string bytes = m_engine->ask(request, {currentStop(), unwatched, Priority::Background});
            keep(place, bytes);
        } catch (const EngineLost& loss) {
            failure = std::make_exception_ptr(MirrorCutOff(loss.cause()));
        } catch (...) {
            failure = std::current_exception();
        }
        lock.lock();
        m_underWay.erase(place);
        m_changed.notify_all();
        if (failure)
            std::rethrow_exception(failure);
        m_fetched.insert(place);
    }

    void keep(std::uint64_t place, const std::string& bytes)
    try {
        m_spill.write(place, std::as_bytes(std::span(bytes)));
    } catch (const Error& error) {
        // An `Error` would pass for damage in one tensor, and the rest would be fetched in vain.
        throw std::runtime_error(error.cause() + ", so the fetched values cannot be kept");
    }

    EnginePtr m_engine;
    CheckpointPtr m_original;
    io::Spill m_spill;
    std::mutex m_mutex;
    std::condition_variable m_changed;
    std::set<std::uint64_t> m_underWay;
    std::set<std::uint64_t> m_fetched;
};

class FetchingReader final : public ByteReader {
public:
    FetchingReader(std::shared_ptr<FetchedBytes> bytes, std::size_t tensor, std::uint64_t start)
        : m_bytes(std::move(bytes)), m_tensor(tensor), m_start(start)
    {
    }

    void read(std::uint64_t offset, std::span<std::byte> out) const override
    {
        m_bytes->read(m_tensor, m_start, offset, out);
    }

    std::uint64_t bytesMissing() const { return m_bytes->bytesMissing(m_tensor, m_start); }

private:
    std::shared_ptr<FetchedBytes> m_bytes;
    std::size_t m_tensor;
    std::uint64_t m_start;
};

class FetchingSource final : public ByteSource {
public:
    FetchingSource(std::shared_ptr<const FetchingReader> reader, const Tensor& original)
        : m_reader(std::move(reader)), m_size(original.byteCount()), m_file(original.source->file())
    {
    }

    std::uint64_t size() const override { return m_size; }
    const std::string& file() const override { return m_file; }
    std::shared_ptr<const ByteReader> open() const override { return m_reader; }
    std::uint64_t bytesMissing() const { return m_reader->bytesMissing(); }

private:
    std::shared_ptr<const FetchingReader> m_reader;
    std::uint64_t m_size;
    std::string m_file;
};

} // namespace

CheckpointPtr mirrorCheckpoint(const EnginePtr& engine, const CheckpointPtr& original, std::string path)
{
    auto mirror = std::make_shared<Checkpoint>(*original);
    mirror->path = std::move(path);
    // Its `files` stay, since a shared disk may show them here too, where an output could replace one.
    mirror->cache = std::make_shared<CacheScope>();

    std::uint64_t size = 0;
    for (Tensor& tensor : mirror->tensors) {
        tensor.update = nullptr; // Its factors stay with the engine.
        if (!tensor.source && tensor.unavailable.empty())
            tensor.markDamaged("its engine has named no file for it");
        size = checkedSum(size, tensor.unavailable.empty() ? tensor.byteCount() : 0);
    }
    const auto bytes = std::make_shared<FetchedBytes>(engine, original, size);
    std::uint64_t start = 0;
    for (Tensor& tensor : mirror->tensors) {
        if (!tensor.unavailable.empty())
            continue;
        const std::size_t index = mirror->indexOf(tensor);
        const auto tie = mirror->ties.find(index);
        const Tensor* first = tie != mirror->ties.end() ? &mirror->tensors[tie->second] : nullptr;
        const bool sharesBytes =
            first != nullptr && first->unavailable.empty() && first->byteCount() == tensor.byteCount();
        tensor.strides.clear();
        tensor.source =
            sharesBytes
                ? first->source
                : std::make_shared<FetchingSource>(std::make_shared<FetchingReader>(bytes, index, start), tensor);
        start += tensor.byteCount();
    }
    return mirror;
}

std::uint64_t bytesToFetch(const TensorList& tensors)
{
    std::set<const ByteSource*> counted;
    std::uint64_t bytes = 0;
    for (const Tensor* tensor : tensors) {
        const auto* source = dynamic_cast<const FetchingSource*>(tensor->source.get());
        if (source != nullptr && counted.insert(source).second)
            bytes += source->bytesMissing();
    }
    return bytes;
}

RoomForFetching roomForFetching()
{
    const std::string folder = io::temporaryFolder();
    std::error_code ignored;
    return {folder, std::filesystem::space(folder, ignored).available};
}

} // namespace tl
