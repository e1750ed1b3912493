#include "io/safetensors/writer.h"

#include "io/json/json_writer.h"
#include "io/safetensors/header.h"
#include "model/core/arithmetic.h"
#include "model/core/limits.h"
#include "model/runtime/scheduler.h"
#include "model/runtime/scratch.h"
#include "model/tensor/tensor_reader.h"

#include <filesystem>

namespace tl::io {
namespace {

using Escaping = JsonWriter::Escaping;
using StringMap = std::map<std::string, std::string>;

/// safetensors holds strings only, so other values go in as JSON.
StringMap metadataOf(const ExportPlan& plan)
{
    StringMap metadata;
    for (const MetadataNode& entry : plan.source->metadata.children)
        metadata[entry.key] = entry.isContainer() ? JsonWriter(Escaping::Minimal).value(entry).take() : entry.text;
    if (plan.source->format.find("pytorch") != std::string::npos)
        metadata.emplace("format", "pt"); // transformers asks for it.
    if (const auto order = metadata.find(std::string(orderKey));
        order != metadata.end() && plan.source->orderIsRecorded) {
        JsonWriter names(Escaping::Minimal);
        names.beginArray();
        for (const Tensor* tensor : plan.tensors)
            names.value(tensor->name);
        order->second = names.endArray().take();
    }
    return metadata;
}

void requireStorable(const Tensor& tensor)
{
    if (tensor.dtype > DType::Bool)
        throw tensor.blame(Error("safetensors has no " + std::string(info(tensor.dtype).name) +
                                 " dtype; leave it out to export the rest"));
    if (tensor.name == safetensorsMetadataKey)
        throw tensor.blame(Error("safetensors reserves this name; leave it out to export the rest"));
}

std::string framed(std::string json)
{
    json.append((8 - json.size() % 8) % 8, ' ');
    if (json.size() > limits::headerBytes)
        limits::refuse("bytes of header", limits::headerBytes);
    const std::uint64_t length = json.size();
    return std::string(reinterpret_cast<const char*>(&length), sizeof length) + json;
}

} // namespace

SafetensorsWriter::SafetensorsWriter(ExportPlan plan, std::string path, Overwrite overwrite)
    : m_plan(std::move(plan)),
      m_path(std::move(path)),
      m_overwrite(overwrite),
      m_fileOrder(m_plan.tensors),
      m_offsets{0}
{
    requireNotAnInput(m_path, m_plan.source->files);
    requireWritable(m_path, overwrite);
    std::ranges::sort(m_fileOrder, {}, [](const Tensor* tensor) { return std::tie(tensor->dtype, tensor->name); });

    JsonWriter json(Escaping::Minimal);
    json.beginObject();
    if (const StringMap metadata = metadataOf(m_plan); !metadata.empty()) {
        json.key(safetensorsMetadataKey).beginObject();
        for (const auto& [key, text] : metadata)
            json.field(key, text);
        json.endObject();
    }
    for (const Tensor* tensor : m_fileOrder) {
        requireStorable(*tensor);
        const Shape range{m_offsets.back(), checkedSum(m_offsets.back(), tensor->byteCount())};
        json.key(tensor->name).beginObject().field("dtype", info(tensor->dtype).name);
        json.field("shape", tensor->shape).field("data_offsets", range).endObject();
        m_offsets.push_back(range[1]);
    }
    m_header = framed(json.endObject().take());
    for (std::uint64_t& offset : m_offsets)
        offset = checkedSum(offset, m_header.size());
}

void SafetensorsWriter::write(Progress& progress, const std::stop_token& stop) const
{
    AtomicFile file(m_path, fileSize(), m_overwrite);
    file.write(0, std::as_bytes(std::span(m_header)));
    progress.expect(fileSize() - m_header.size());
    parallelFor(m_fileOrder.size(), stop, [&](std::uint64_t index) {
        const Tensor& tensor = *m_fileOrder[index];
        // Strided tensors need large reads to be read in whole tiles.
        const std::uint64_t step = tensor.isContiguous() ? 1 << 20 : 8 << 20;
        try {
            const TensorReader reader(tensor);
            parallelFor(divideRoundingUp(tensor.byteCount(), step), stop, [&](std::uint64_t part) {
                thread_local Scratch scratch;
                const std::size_t size = std::min(step, tensor.byteCount() - part * step);
                const std::span bytes(scratch.take(size), size);
                reader.readDense(part * step, bytes);
                file.write(m_offsets[index] + part * step, bytes);
                progress.advance(size);
            });
        } catch (const Error& error) {
            throw tensor.blame(error);
        }
    });
    throwIfStopped(stop);
    file.commit();
}

} // namespace tl::io
