#include "io/formats/pickle/value.h"

namespace tl::io::pickle {

const void* Value::identity() const
{
    return std::visit(
        []<class T>(T content) -> const void* {
            if constexpr (std::is_pointer_v<T>)
                return content;
            else
                return nullptr;
        },
        m_content);
}

std::string_view Value::text() const
{
    return as<Text>() != nullptr ? as<Text>()->content : std::string_view();
}

std::string_view Value::globalName() const
{
    return as<Global>() != nullptr ? as<Global>()->name : std::string_view();
}

std::span<const Value> Value::items() const
{
    return as<Sequence>() != nullptr ? as<Sequence>()->items : std::span<const Value>();
}

Value Value::get(std::string_view key) const
{
    Value found;
    for (const Entry& entry : entriesOf(*this)) {
        if (entry.key.text() == key)
            found = entry.value;
    }
    return found;
}

Value Object::argument(std::size_t index) const
{
    return index < arguments.items().size() ? arguments.items()[index] : Value();
}

std::vector<Entry> entriesOf(const Value& value)
{
    if (const Dict* dict = value.as<Dict>())
        return dict->entries;
    const Object* object = value.as<Object>();
    if (object == nullptr)
        return {};
    std::vector<Entry> entries;
    if (isStandardDict(object->className())) {
        if (const Dict* given = object->argument(0).as<Dict>())
            entries = given->entries;
        for (const Value& pair : object->argument(0).items()) { // Python 2 passes the items like this.
            if (pair.items().size() == 2)
                entries.push_back({pair.items()[0], pair.items()[1]});
        }
    }
    entries.insert(entries.end(), object->entries.begin(), object->entries.end());
    return entries;
}

Value attributeOf(const Value& object, std::string_view name)
{
    if (object.as<Object>() == nullptr)
        return {};
    const Value& state = object.as<Object>()->state;
    // A class with slots has a pair of dicts.
    if (const auto parts = state.items(); parts.size() == 2)
        return parts[1].get(name).isNone() ? parts[0].get(name) : parts[1].get(name);
    return state.get(name);
}

bool isJoblibArray(std::string_view className)
{
    return className.ends_with("joblib.numpy_pickle.NumpyArrayWrapper");
}

bool isStandardDict(std::string_view className)
{
    return className == "collections.OrderedDict" || className == "collections.defaultdict" ||
           className == "collections.Counter" || className == "builtins.dict";
}

} // namespace tl::io::pickle
