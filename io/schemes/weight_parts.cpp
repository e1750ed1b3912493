#include "io/schemes/weight_parts.h"

#include "io/base/json/json_events.h"
#include "model/core/display.h"
#include "model/core/limits.h"
#include "model/tensor/tensor_reader.h"

#include <fmt/format.h>

namespace tl::io {
namespace {

bool isAddedToName(std::string_view key)
{
    return key.empty() || key.front() == '_' || key.front() == '.';
}

} // namespace

std::string nameOfPart(std::string_view weight, std::string_view key)
{
    return std::string(isAddedToName(key) ? weight : weight.substr(0, weight.rfind('.') + 1)).append(key);
}

bool isNamedWeight(std::string_view name)
{
    return name.substr(name.rfind('.') + 1) == "weight";
}

std::optional<std::string> weightWithPart(std::string_view name, std::string_view key)
{
    if (!name.ends_with(key))
        return std::nullopt;
    name.remove_suffix(key.size());
    if (isAddedToName(key))
        return std::string(name);
    return name.empty() || name.back() == '.' ? std::optional(std::string(name) + "weight") : std::nullopt;
}

std::string WeightParts::module() const
{
    const std::size_t lastDot = m_name.rfind('.');
    return lastDot == std::string::npos ? "" : m_name.substr(0, lastDot);
}

const Tensor* WeightParts::find(std::string_view key) const
{
    if (key.empty())
        return m_own;
    if (!m_context.tensorsByName.mayEndWith(key))
        return nullptr;
    // The other parts of a module belong to its weight, and not to any other tensor of it.
    if (!isAddedToName(key) && !isNamedWeight(m_name))
        return nullptr;
    return m_context.tensorsByName.find(nameOfPart(m_name, key));
}

const Tensor& WeightParts::get(std::string_view key) const
{
    const Tensor* part = find(key);
    if (part == nullptr)
        throw Error("its part '" + nameOfPart(m_name, key) + "' is missing");
    if (!part->unavailable.empty())
        throw Error("its part '" + part->name + "' cannot be read: " + part->unavailable);
    if (part->elementCount() == 0)
        refusePart(*part, "some values");
    // Views that repeat their values could make a small file cost any amount of work.
    if (part->storedValues || part->byteCount() > part->byteSpan())
        refusePart(*part, "a dense tensor");
    m_context.usedParts.insert(part);
    return *part;
}

const Tensor& WeightParts::get(std::string_view key, DType dtype) const
{
    const Tensor& part = get(key);
    if (part.dtype != dtype)
        refusePart(part, std::string(info(dtype).name));
    return part;
}

const Tensor& WeightParts::floats(std::string_view key) const
{
    const Tensor& part = get(key);
    if (!isFloat(part.dtype) || isPacked(part.dtype))
        refusePart(part, "floats");
    return part;
}

const Tensor& WeightParts::integers(std::string_view key) const
{
    const Tensor& part = get(key);
    if (!isInteger(part.dtype))
        refusePart(part, "integers");
    return part;
}

double WeightParts::number(std::string_view key) const
{
    const Tensor& part = has(key, isInteger) ? integers(key) : floats(key);
    return TensorReader(requireCount(part, 1)).readValues(0, 1).front();
}

MetadataNode WeightParts::json(std::string_view key) const
{
    const Tensor& part = get(key, DType::U8);
    if (part.elementCount() > limits::quantizerStateBytes)
        limits::refuse("bytes of a weight's JSON settings", limits::quantizerStateBytes);
    std::string text(part.elementCount(), '\0');
    TensorReader(part).read(0, text.size(), text.data());
    try {
        return parseJsonTree(text, limits::metadataValues);
    } catch (const Error& error) {
        throw Error("its part '" + part.name + "' is not JSON: " + error.cause());
    }
}

void refusePart(const Tensor& part, const std::string& expected)
{
    throw Error::mismatch("its part '" + part.name + "'", expected,
                          fmt::format("{} {}", part.typeName(), displayList(part.shape)));
}

const Tensor& requireShape(const Tensor& part, const Shape& shape)
{
    if (part.shape != shape)
        refusePart(part, "the shape " + displayList(shape));
    return part;
}

const Tensor& requireCount(const Tensor& part, std::uint64_t count)
{
    if (part.elementCount() != count)
        refusePart(part, counted(count, "value"));
    return part;
}

const Tensor& requireRank(const Tensor& part, std::size_t least, std::size_t most)
{
    if (part.shape.size() < least || part.shape.size() > most)
        refusePart(part, fmt::format("{}{} axes", least == most ? "" : "at least ", least));
    return part;
}

bool isFp8(DType dtype)
{
    return isFloat(dtype) && info(dtype).bits == 8 && dtype != DType::F8E8M0;
}

} // namespace tl::io
