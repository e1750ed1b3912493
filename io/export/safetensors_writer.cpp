#include "io/export/safetensors_writer.h"

#include "io/base/json/json_writer.h"
#include "io/formats/safetensors/header.h"
#include "model/core/arithmetic.h"
#include "model/core/limits.h"
#include "model/runtime/scheduler.h"

#include "io/export/formats.h"

namespace tl::io {
namespace {

using Escaping = JsonWriter::Escaping;
using StringMap = std::map<std::string, std::string>;

/// safetensors holds strings only, so other values go in as JSON.
StringMap asStrings(const MetadataNode& metadata)
{
    StringMap strings;
    for (const MetadataNode& entry : metadata.children)
        strings[entry.key] = entry.isContainer() ? JsonWriter(Escaping::Minimal).value(entry).take() : entry.text;
    return strings;
}

std::string framed(std::string json)
{
    json.append((8 - json.size() % 8) % 8, ' ');
    if (json.size() > limits::headerBytes)
        limits::refuse("bytes of header", limits::headerBytes);
    const std::uint64_t length = json.size();
    return std::string(reinterpret_cast<const char*>(&length), sizeof length) + json;
}

class SafetensorsWriter final : public Writer {
public:
    SafetensorsWriter(ExportPlan exportPlan, ExportTarget exportTarget)
        : Writer("safetensors", std::move(exportPlan), std::move(exportTarget))
    {
        requireDtypes(SafetensorsLayout::holds);
        addFile(target().path, m_layout.emplace(tensors(), plan().metadata).fileSize());
    }

private:
    void writeFiles(Progress& progress, const std::stop_token& stop) const override
    {
        AtomicFile file(target().path, m_layout->fileSize(), target().overwrite);
        m_layout->write(file, progress, stop);
        throwIfStopped(stop);
        file.commit();
    }

    std::optional<SafetensorsLayout> m_layout;
};

} // namespace

SafetensorsLayout::SafetensorsLayout(TensorList tensors, const MetadataNode& metadata)
    : m_fileOrder(std::move(tensors)), m_offsets{0}
{
    std::ranges::sort(m_fileOrder, {}, [](const Tensor* tensor) { return std::tie(tensor->dtype, tensor->name); });

    JsonWriter json(Escaping::Minimal);
    json.beginObject();
    if (!metadata.children.empty()) {
        json.key(safetensorsMetadataKey).beginObject();
        for (const auto& [key, text] : asStrings(metadata))
            json.field(key, text);
        json.endObject();
    }
    for (const Tensor* tensor : m_fileOrder) {
        if (tensor->name == safetensorsMetadataKey)
            throw tensor->blame(Error("safetensors reserves this name; rename it, or leave it out"));
        const Shape range{m_offsets.back(), checkedSum(m_offsets.back(), tensor->byteCount())};
        json.key(tensor->name).beginObject().field("dtype", info(tensor->dtype).name);
        json.field("shape", tensor->shape).field("data_offsets", range).endObject();
        m_offsets.push_back(range[1]);
    }
    m_header = framed(json.endObject().take());
    for (std::uint64_t& offset : m_offsets)
        offset = checkedSum(offset, m_header.size());
}

void SafetensorsLayout::write(const AtomicFile& file, Progress& progress, const std::stop_token& stop) const
{
    file.write(0, std::as_bytes(std::span(m_header)));
    parallelFor(m_fileOrder.size(), stop,
                [&](std::uint64_t index) { copyTensor(*m_fileOrder[index], file, m_offsets[index], progress, stop); });
}

std::unique_ptr<Writer> safetensorsWriter(ExportPlan plan, ExportTarget target)
{
    return std::make_unique<SafetensorsWriter>(std::move(plan), std::move(target));
}

} // namespace tl::io
