#include "io/formats/torch/leaf_values.h"

#include "io/formats/ndarray/pickled_array.h"
#include "model/core/display.h"
#include "model/core/text.h"
#include "model/tensor/tensor_reader.h"

#include <fmt/core.h>

#include <cmath>

namespace tl::io {
namespace {

using Kind = MetadataNode::Kind;
using pickle::Object;
using pickle::Value;

MetadataNode leaf(Kind kind, std::string text)
{
    return {{}, kind, validUtf8(std::move(text)), {}};
}

template <class Float>
MetadataNode floatLeaf(Float number)
{
    std::string text = fmt::format("{}", number);
    if (!std::isfinite(number))
        return leaf(Kind::Other, text);
    return leaf(Kind::Number, text.find_first_of(".e") == std::string::npos ? text + ".0" : text);
}

MetadataNode bytesLeaf(const ByteSource& bytes)
{
    constexpr std::uint64_t longestShown = 64;
    if (bytes.size() > longestShown)
        return leaf(Kind::Other, "<" + counted(bytes.size(), "byte") + ">");
    return leaf(Kind::Other, "b'" + printable(bytes.readText(0, bytes.size())) + "'");
}

MetadataNode scalarLeaf(const Tensor& scalar)
{
    const TensorReader reader(scalar);
    const std::vector<double> parts = reader.readValues(0, 1);
    if (scalar.dtype == DType::I64 || scalar.dtype == DType::U64) {
        std::uint64_t bits = 0;
        reader.read(0, 1, &bits);
        return leaf(Kind::Number, scalar.dtype == DType::U64 ? std::to_string(bits)
                                                             : std::to_string(static_cast<std::int64_t>(bits)));
    }
    if (scalar.dtype == DType::Bool)
        return leaf(Kind::Boolean, parts[0] != 0 ? "true" : "false");
    if (isComplex(scalar.dtype))
        return leaf(Kind::Other, fmt::format("({}{:+}j)", parts[0], parts[1]));
    if (isInteger(scalar.dtype))
        return leaf(Kind::Number, std::to_string(static_cast<std::int64_t>(parts[0])));
    return scalar.dtype == DType::F64 ? floatLeaf(parts[0]) : floatLeaf(static_cast<float>(parts[0]));
}

std::optional<MetadataNode> numpyLeaf(const Value& value, pickle::ByteStrings& byteStrings)
{
    if (const auto descr = pickledDescr(*value.as<Object>()))
        return leaf(Kind::Other, "numpy.dtype('" + *descr + "')");
    const auto array = pickledArray(value);
    if (!array || array->layout.holdsObjects())
        return std::nullopt;
    if (const SourcePtr data = array->isScalar ? byteStrings.sourceOf(array->data) : nullptr) {
        if (const Tensor scalar = arrayTensor(array->layout, data, 0); scalar.source && !scalar.isExtra)
            return scalarLeaf(scalar);
    }
    return leaf(Kind::Other,
                fmt::format("<NumPy array of '{}' {}>", array->layout.descr, displayList(array->layout.shape)));
}

std::optional<MetadataNode> objectLeaf(const Value& value, pickle::ByteStrings& byteStrings)
{
    const Object& object = *value.as<Object>();
    const std::string_view name = object.className();
    if (name == "torch.device" || name == "torch.serialization._get_layout") {
        const auto index = object.argument(1).scalar<std::int64_t>();
        return leaf(Kind::Other, elided(object.argument(0).text(), 80) + (index ? ":" + std::to_string(*index) : ""));
    }
    if (name == "builtins.complex") {
        return leaf(Kind::Other, fmt::format("({}{:+}j)", pickle::numberFrom(object.argument(0), "real part"),
                                             pickle::numberFrom(object.argument(1), "imaginary part")));
    }
    if (const SourcePtr bytes = byteStrings.sourceOf(value))
        return bytesLeaf(*bytes);
    return numpyLeaf(value, byteStrings);
}

std::string nestedKeyText(const Value& key, pickle::ByteStrings& byteStrings, int depth)
{
    constexpr std::size_t longestPart = 200;
    if (key.as<pickle::Text>() != nullptr)
        return depth == 0 ? std::string(key.text()) : "'" + elided(key.text(), longestPart) + "'";
    if (const auto flag = key.scalar<bool>())
        return *flag ? "True" : "False";
    if (key.isNone())
        return "None";
    if (auto simple = leafOf(key, byteStrings))
        return std::move(simple->text);
    if (const Object* object = key.as<Object>()) // An enum member is its class called with its value.
        return std::string(object->className()) + (depth < 2 && !object->arguments.items().empty()
                                                       ? nestedKeyText(object->arguments, byteStrings, depth + 1)
                                                       : "");
    std::string text = "(";
    for (const Value& item : key.items()) {
        if (depth > 3 || text.size() > longestPart)
            return text + "…)";
        text += (text.size() > 1 ? ", " : "") + nestedKeyText(item, byteStrings, depth + 1);
    }
    return text + (key.items().size() == 1 && depth == 0 ? ",)" : ")");
}

} // namespace

std::optional<MetadataNode> leafOf(const Value& value, pickle::ByteStrings& byteStrings)
{
    if (value.isNone())
        return leaf(Kind::Null, "null");
    if (const auto flag = value.scalar<bool>())
        return leaf(Kind::Boolean, *flag ? "true" : "false");
    if (const auto integer = value.scalar<std::int64_t>())
        return leaf(Kind::Number, std::to_string(*integer));
    if (const auto number = value.scalar<double>())
        return floatLeaf(*number);
    if (const auto* big = value.as<pickle::BigInt>())
        return leaf(Kind::Other, big->digits);
    if (value.as<pickle::Text>() != nullptr)
        return leaf(Kind::String, std::string(value.text()));
    if (value.as<pickle::Global>() != nullptr)
        return leaf(Kind::Other, std::string(value.globalName()));
    if (value.as<pickle::Persistent>() != nullptr)
        return leaf(Kind::Other, "<" + pickle::describeKind(value) + ">");
    try {
        if (value.as<pickle::Bytes>() != nullptr)
            return bytesLeaf(*byteStrings.sourceOf(value));
        return value.as<Object>() != nullptr ? objectLeaf(value, byteStrings) : std::nullopt;
    } catch (const Error& error) {
        return leaf(Kind::Other, "<unreadable: " + error.cause() + ">");
    }
}

std::string keyText(const Value& key, pickle::ByteStrings& byteStrings)
{
    return nestedKeyText(key, byteStrings, 0);
}

} // namespace tl::io
