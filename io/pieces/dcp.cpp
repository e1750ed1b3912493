// torch.distributed.checkpoint: an index, and `.distcp` files that hold one small file for each chunk, end to end.

#include "io/base/file_names.h"
#include "io/base/member_merging.h"
#include "io/pieces/dcp_index.h"
#include "io/pieces/rank_files.h"
#include "model/core/display.h"
#include "model/core/text.h"
#include "model/runtime/scheduler.h"
#include "model/tensor/computed_source.h"
#include "model/tensor/rearrange.h"
#include "model/tensor/tensor_reader.h"

#include <fmt/core.h>

namespace tl::io {
namespace {

constexpr const char* dcpIndexName = ".metadata";
constexpr std::string_view rankIndexPattern = "__#.metadata";

Checkpoint readChunkFile(const NestedReader& reader, const SourcePtr& bytes)
{
    return reader.read(Input{.nested = reader, .stop = currentStop()}.inner(bytes));
}

void requireChunkFits(const Tensor& stored, DType dtype, const Shape& shape)
{
    if (!stored.source)
        throw Error(stored.unavailable);
    if (stored.dtype != dtype || withoutUnitAxes(stored.shape) != withoutUnitAxes(shape))
        throw Error::mismatch("chunk", typeAndShapeOf(dtype, shape), typeAndShapeOf(stored.dtype, stored.shape));
}

/// The chunk's own file is opened only when its values are read, so that listing a checkpoint takes its index alone.
Tensor chunkInOwnFile(const NestedReader& reader, const SourcePtr& bytes, DType dtype, const Shape& shape)
{
    const auto find = [&reader, bytes, dtype, shape] {
        try {
            Checkpoint content = readChunkFile(reader, bytes);
            if (!content.damage.empty())
                throw Error(content.damage.front());
            if (content.tensors.size() != 1)
                throw Error::mismatch("chunk", "1 tensor", groupDigits(content.tensors.size()));
            requireChunkFits(content.tensors.front(), dtype, shape);
            return std::make_shared<Tensor>(std::move(content.tensors.front()));
        } catch (const Error& error) {
            throw Error("one of its chunks is corrupt: " + error.cause(), bytes->file());
        }
    };
    return computedTensor(dtype, shape, {bytes}, [find](const CacheScope& cache) -> ElementFiller {
        constexpr std::size_t cost = 2048;
        const auto stored = cache.get<Tensor>({CacheKind::Chunk}, find, [](const Tensor&) { return cost; });
        return std::bind_front(&TensorReader::read, TensorReader(*stored));
    });
}

ChecksummedPart checksumOfChunk(const NestedReader& reader, const SourcePtr& bytes, std::string name)
{
    return {std::move(name), bytes, [&reader, bytes](const ByteSource&, const std::stop_token& stop) {
                const Checkpoint content = readChunkFile(reader, bytes);
                return std::ranges::all_of(
                    content.checksums, [&](const ChecksummedPart& part) { return part.isIntact(*part.bytes, stop); });
            }};
}

class DcpReader {
public:
    explicit DcpReader(const PieceFiles& files) : m_files(files), m_joiner(files, "pytorch-dcp")
    {
        m_joiner.result.orderIsRecorded = false;
    }

    Checkpoint read()
    {
        const std::map<std::size_t, std::string> indexes = indexNames();
        for (const auto& [rank, name] : indexes) {
            for (const DcpEntry& entry : readIndex(name, indexes.size() == 1))
                entry.isTensor ? addTensor(entry) : addPlainValue(entry);
        }
        accountForFiles();
        return m_joiner.finish();
    }

private:
    struct DataFile {
        /// Where the last range that the index names ends.
        std::uint64_t usedBytes = 0;
        /// By offset, the safetensors files that lie in it.
        std::map<std::uint64_t, std::map<std::string, Tensor>> images;
    };

    /// By rank. A save that the ranks did not coordinate has an index for each.
    std::map<std::size_t, std::string> indexNames()
    {
        if (m_files.entries.contains(dcpIndexName))
            return {{0, dcpIndexName}};
        std::map<std::size_t, std::string> names;
        std::size_t worldSize = 0;
        for (const auto& [name, entry] : m_files.entries) {
            const auto numbers = numbersInName("__#*", name);
            worldSize = std::max(worldSize, numbers ? numbers->front() + 1 : 0);
            if (numbers && numbersInName(rankIndexPattern, name))
                names.emplace(numbers->front(), name);
        }
        if (names.empty())
            throw Error("this distributed checkpoint has no .metadata, so its save never finished or that hidden file "
                        "was not copied");
        m_joiner.requireRanks(names, worldSize, [](std::size_t rank) { return fmt::format("__{}.metadata", rank); });
        m_joiner.warnOfUnrecordedWorldSize(worldSize);
        return names;
    }

    std::vector<DcpEntry> readIndex(const std::string& name, bool isOnlyOne)
    try {
        const ArchiveEntry& entry = *m_files.entries.at(name);
        if (!entry.bytes)
            throw Error(entry.fault);
        return readDcpIndex(entry.bytes, m_files.set.stop);
    } catch (const Error& error) {
        if (isOnlyOne)
            throw Error(name + ": " + error.cause());
        m_joiner.addLoss(name + " cannot be read: " + error.cause());
        return {};
    }

    /// The file's bytes from the start of the range on, which has been checked to lie within them.
    SourcePtr bytesFrom(const DcpChunk& chunk)
    {
        if (!chunk.range)
            throw Error("the index does not say where its chunk at " + displayList(chunk.origin) + " is stored");
        const auto& [name, offset, length, isCompressed] = *chunk.range;
        std::uint64_t& used = m_dataFiles[name].usedBytes;
        used = std::max(used, offset + length);
        const auto found = m_files.entries.find(name);
        if (found == m_files.entries.end())
            throw Error(name + " is missing");
        const SourcePtr& file = found->second->bytes;
        if (!file)
            throw Error(name + " cannot be read: " + found->second->fault);
        if (offset > file->size() || length > file->size() - offset)
            throw Error(name + " is truncated before the end of the chunk");
        return sliceOf(file, offset, file->size() - offset);
    }

    Tensor chunkInImage(const DcpEntry& entry, const DcpChunk& chunk, const DcpRange& range, const SourcePtr& bytes)
    {
        DataFile& file = m_dataFiles.at(range.file);
        file.usedBytes = std::max(file.usedBytes, range.offset + bytes->size());
        const auto [image, isNew] = file.images.try_emplace(range.offset);
        if (isNew) {
            Checkpoint content = readChunkFile(m_files.set.nested, bytes);
            for (Tensor& tensor : content.tensors)
                image->second.emplace(tensor.name, std::move(tensor));
            content.path = m_joiner.result.path;
            adoptReports(content, {.label = range.file}, m_joiner.result);
        }
        const auto found = image->second.find(entry.name);
        if (found == image->second.end())
            throw Error(range.file + " does not hold its chunk");
        requireChunkFits(found->second, entry.dtype, chunk.shape);
        return found->second;
    }

    Tensor valuesOf(const DcpEntry& entry, const DcpChunk& chunk)
    {
        Tensor values{.dtype = entry.dtype, .shape = chunk.shape};
        try {
            values.validateLayout();
            const SourcePtr rest = bytesFrom(chunk);
            const DcpRange range = chunk.range.value_or(DcpRange());
            if (entry.dtype == DType::Unknown)
                throw Error("its dtype is unknown");
            // A zip is longer than its values. A range that is not starts a safetensors file, which runs to the end.
            if (!range.isCompressed && range.length <= values.byteCount())
                return chunkInImage(entry, chunk, range, rest);
            const SourcePtr bytes = sliceOf(rest, 0, range.length);
            m_joiner.result.checksums.push_back(
                checksumOfChunk(m_files.set.nested, bytes, range.file + ": " + entry.name));
            return chunkInOwnFile(m_files.set.nested, bytes, entry.dtype, chunk.shape);
        } catch (const Error& error) {
            values.markDamaged(error.cause());
            return values;
        }
    }

    void addTensor(const DcpEntry& entry)
    {
        throwIfStopped(m_files.set.stop);
        WholeTensors::Whole& whole = m_joiner.wholes.declare(entry.name, entry.dtype, entry.shape);
        for (const DcpChunk& chunk : entry.chunks) {
            PlacedBox& box = whole.boxes.emplace_back(PlacedBox{valuesOf(entry, chunk), chunk.origin, chunk.shape});
            box.values.name = (chunk.range ? chunk.range->file + "." : "") + entry.name;
        }
    }

    /// Any Python value, which may hold tensors of its own. Where each rank has saved one, the first counts.
    void addPlainValue(const DcpEntry& entry)
    try {
        throwIfStopped(m_files.set.stop);
        const DcpChunk& chunk = entry.chunks.front();
        const SourcePtr rest = bytesFrom(chunk);
        Checkpoint content =
            readChunkFile(m_files.set.nested, sliceOf(rest, 0, chunk.range.value_or(DcpRange()).length));
        if (!m_plainNames.insert(entry.name).second)
            content.metadata = {};
        content.path = m_joiner.result.path;
        for (Tensor& tensor : content.tensors)
            tensor.isBuried = true;
        if (auto& values = content.metadata.children; values.size() == 1 && values.front().key == "value") {
            m_joiner.result.metadata.children.emplace_back(std::move(values.front())).key = validUtf8(entry.name);
            values.clear();
        }
        addMember(content, {entry.name, entry.name}, m_joiner.result);
    } catch (const Error& error) {
        m_joiner.result.unread.push_back({Unread::Kind::Part, entry.name, error.cause()});
    }

    void accountForFiles()
    {
        Checkpoint& result = m_joiner.result;
        for (const auto& [name, file] : m_dataFiles) {
            const auto found = m_files.entries.find(name);
            if (found == m_files.entries.end())
                m_joiner.addLoss(name + " is missing");
            else if (!found->second->bytes)
                m_joiner.addLoss(name + " cannot be read: " + found->second->fault);
            else if (const std::uint64_t size = found->second->bytes->size(); size < file.usedBytes)
                m_joiner.addLoss(
                    fmt::format("{} is truncated: {} missing", name, counted(file.usedBytes - size, "byte")));
        }
        for (const auto& [name, entry] : m_files.entries) {
            if (entry->bytes && !m_files.set.bytes)
                result.files.push_back(entry->bytes->file());
            const std::uint64_t used = m_dataFiles.contains(name) ? m_dataFiles.at(name).usedBytes : 0;
            if (entry->bytes && isDistributedPiece(name) && entry->bytes->size() > used)
                result.unread.push_back({Unread::Kind::Part, name,
                                         "the index does not refer to its last " +
                                             counted(entry->bytes->size() - used, "byte") +
                                             ", which may be from another save"});
        }
    }

    const PieceFiles& m_files;
    RankJoiner m_joiner;
    std::map<std::string, DataFile> m_dataFiles;
    std::set<std::string> m_plainNames;
};

Checkpoint joinDcp(const PieceFiles& files)
{
    return DcpReader(files).read();
}

bool isDcpFile(const std::string& name, const ArchiveEntry& /*entry*/)
{
    return name == dcpIndexName || isDistributedPiece(name) || numbersInName(rankIndexPattern, name);
}

/// Other programs leave a `.metadata` too.
bool isDcpDataOrIndex(const std::string& name, const ArchiveEntry& entry)
{
    return isDistributedPiece(name) || startMentions(entry, headBytes, {"torch.distributed"});
}

} // namespace

const PieceLayout dcpLayout{"distributed", true, isDcpFile, isDcpDataOrIndex, joinDcp};

} // namespace tl::io
