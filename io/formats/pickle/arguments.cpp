#include "io/formats/pickle/arguments.h"

#include "io/formats/pickle/literals.h"
#include "model/core/limits.h"

namespace tl::io::pickle {
namespace {

const Object* callOf(const Value& value, std::string_view name)
{
    const Object* object = value.as<Object>();
    return object != nullptr && object->className() == name ? object : nullptr;
}

} // namespace

std::uint64_t sizeFrom(const Value& value, const std::string& what)
{
    const auto size = value.scalar<std::int64_t>();
    if (!size || *size < 0)
        throw Error::mismatch(what, "a size", size ? std::to_string(*size) : describeKind(value));
    return static_cast<std::uint64_t>(*size);
}

double numberFrom(const Value& value, const std::string& what)
{
    if (const auto integer = value.scalar<std::int64_t>())
        return static_cast<double>(*integer);
    if (const auto number = value.scalar<double>())
        return *number;
    throw Error::mismatch(what, "a number", describeKind(value));
}

Shape shapeFrom(const Value& value, const std::string& what)
{
    const Object* size = callOf(value, "torch.Size");
    const Value list = size != nullptr ? size->argument(0) : value;
    if (list.as<Sequence>() == nullptr)
        throw Error::mismatch(what, "a tuple", describeKind(list));
    if (list.items().size() > limits::rank)
        limits::refuse("axes (rank)", limits::rank);
    Shape shape;
    shape.reserve(list.items().size());
    for (const Value& item : list.items())
        shape.push_back(sizeFrom(item, what));
    return shape;
}

std::string describeKind(const Value& value)
{
    if (const Object* object = value.as<Object>())
        return object->className().empty() ? "an object" : "an object of class " + std::string(object->className());
    if (value.as<Global>() != nullptr)
        return std::string(value.globalName());
    if (value.as<Text>() != nullptr || value.as<Bytes>() != nullptr)
        return "a string";
    if (value.as<Sequence>() != nullptr || value.as<Dict>() != nullptr)
        return "a container";
    if (value.as<Persistent>() != nullptr)
        return "a reference to outside data";
    if (value.isNone())
        return "None";
    return value.as<BigInt>() != nullptr ? "an integer that is too large" : "a number";
}

SourcePtr ByteStrings::sourceOf(Value value)
{
    for (const char* wrapper : {"builtins.bytearray", "builtins.bytes"}) {
        if (const Object* call = callOf(value, wrapper); call != nullptr && call->arguments.items().empty())
            return sliceOf(m_pickleSource, 0, 0);
        else if (call != nullptr)
            value = call->argument(0);
    }
    if (const Bytes* bytes = value.as<Bytes>()) {
        SourcePtr& known = m_known[bytes];
        return known ? known : known = sliceOf(m_pickleSource, bytes->offset, bytes->size);
    }
    const Object* encoded = callOf(value, "_codecs.encode");
    const Text* text = (encoded != nullptr ? encoded->argument(0) : value).as<Text>();
    if (text == nullptr)
        return nullptr;
    SourcePtr& known = m_known[text];
    if (!known)
        known = memorySource(text->isRaw ? text->content : latin1OfUtf8(text->content), m_pickleSource->file());
    return known;
}

} // namespace tl::io::pickle
