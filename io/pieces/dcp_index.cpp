#include "io/pieces/dcp_index.h"

#include "io/formats/pickle/arguments.h"
#include "io/formats/torch/torch_types.h"
#include "model/core/limits.h"
#include "model/core/text.h"

#include <map>

namespace tl::io {
namespace {

using pickle::attributeOf;
using pickle::Value;

DcpRange dcpRangeOf(const Value& storage)
{
    DcpRange range{std::string(attributeOf(storage, "relative_path").text()),
                   pickle::sizeFrom(attributeOf(storage, "offset"), "offset"),
                   pickle::sizeFrom(attributeOf(storage, "length"), "length")};
    for (const Value& transform : attributeOf(storage, "transform_descriptors").items()) {
        if (transform.text() != "stream.zstd/1" || range.isCompressed)
            throw Error("its chunks are encoded with '" + elided(transform.text(), 60) + "', which cannot be undone");
        range.isCompressed = true;
    }
    return range;
}

DType dcpDtypeOf(const Value& properties)
{
    const pickle::Object* object = properties.as<pickle::Object>();
    // Since PyTorch 2.2 the state is a tuple that starts with the dtype.
    const bool isTuple = object != nullptr && !object->state.items().empty();
    const Value dtype = isTuple ? object->state.items().front() : attributeOf(properties, "dtype");
    const std::optional<TorchType> type = typeOfDtype(dtype.globalName());
    return type && !type->quantized && type->valuesPerByte == 1 ? type->dtype : DType::Unknown;
}

} // namespace

std::vector<DcpEntry> readDcpIndex(const SourcePtr& file, const std::stop_token& stop)
{
    const pickle::Pickle content(file, 0, stop);
    const Value described = attributeOf(content.root(), "state_dict_metadata");
    if (described.isNone())
        throw Error("it is not the metadata of a distributed checkpoint");

    // A pickle can refer to one long name or list many times over.
    std::size_t chunkCount = 0;
    std::size_t nameBytes = 0;
    const auto charge = [&](std::size_t bytes) {
        if (++chunkCount > limits::tensors)
            limits::refuse("chunks", limits::tensors);
        nameBytes += bytes;
        if (nameBytes > limits::nameBytes)
            limits::refuse("bytes of names", limits::nameBytes);
    };
    std::map<std::pair<std::string_view, Shape>, DcpRange> ranges;
    for (const auto& [index, storage] : pickle::entriesOf(attributeOf(content.root(), "storage_data"))) {
        const Value origin = attributeOf(index, "offset");
        const std::string_view name = attributeOf(index, "fqn").text();
        DcpRange range = dcpRangeOf(storage);
        charge(name.size() + range.file.size());
        ranges.try_emplace({name, origin.isNone() ? Shape() : pickle::shapeFrom(origin, "offset")}, std::move(range));
    }

    std::vector<DcpEntry> entries;
    for (const auto& [key, description] : pickle::entriesOf(described)) {
        charge(key.text().size());
        const Value size = attributeOf(description, "size");
        DcpEntry& entry = entries.emplace_back(DcpEntry{std::string(key.text()), !size.isNone()});
        const auto addChunk = [&, name = key.text()](Shape origin, Shape shape) {
            const auto found = ranges.find({name, origin});
            const auto range = found != ranges.end() ? std::optional(found->second) : std::nullopt;
            charge(name.size() + (range ? range->file.size() : 0));
            entry.chunks.push_back({std::move(origin), std::move(shape), range});
        };
        if (!entry.isTensor) {
            addChunk({}, {});
            continue;
        }
        entry.dtype = dcpDtypeOf(attributeOf(description, "properties"));
        entry.shape = pickle::shapeFrom(size, "shape");
        for (const Value& chunk : attributeOf(description, "chunks").items())
            addChunk(pickle::shapeFrom(attributeOf(chunk, "offsets"), "offsets"),
                     pickle::shapeFrom(attributeOf(chunk, "sizes"), "sizes"));
    }
    return entries;
}

} // namespace tl::io
