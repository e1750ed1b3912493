#include "io/formats/torch/members.h"

#include "io/base/python_line.h"
#include "io/formats/ndarray/pickled_array.h"
#include "io/formats/torch/leaf_values.h"
#include "model/core/limits.h"

#include <algorithm>
#include <unordered_set>

namespace tl::io {
namespace {

using pickle::Entry;
using pickle::Object;
using pickle::Value;

/// The list inside a NumPy array of objects.
std::optional<PickledArray> objectArray(const Value& value)
try {
    auto array = pickledArray(value);
    return array && array->layout.holdsObjects() ? array : std::nullopt;
} catch (const Error&) {
    return std::nullopt; // It shows as the plain object that it is.
}

std::string classNameOf(const Object& object)
{
    // The legacy format stores a module's class with its source: ('module', class, file, source).
    const auto* reference = object.callee.as<pickle::Persistent>();
    const auto parts = reference != nullptr ? reference->id.items() : std::span<const Value>();
    const std::string_view name = parts.size() > 1 ? parts[1].globalName() : object.className();
    return std::string(name.empty() ? "object" : name);
}

bool isMapping(const Value& value)
{
    return value.as<pickle::Dict>() != nullptr ||
           (value.as<Object>() != nullptr && pickle::isStandardDict(value.as<Object>()->className()));
}

/// The `__dict__` of a module, wherever its class has put it: in the state, as the argument (torch.fx), or in a dict
/// that describes the class (StyleGAN). `None` if the object is no module.
Value moduleStateOf(const Object& object)
{
    const auto isModuleState = [](const Value& state) {
        return isMapping(state.get("_parameters")) && isMapping(state.get("_modules"));
    };
    if (isModuleState(object.state))
        return object.state;
    if (object.argument(0).as<pickle::Dict>() == nullptr)
        return {};
    for (const Value& candidate : {object.argument(0), object.argument(0).get("state")}) {
        if (isModuleState(candidate))
            return candidate;
    }
    return {};
}

class Collector {
public:
    explicit Collector(pickle::ByteStrings& byteStrings) : m_byteStrings(byteStrings) {}

    Members collect(const Value& value)
    {
        if (const Object* object = value.as<Object>()) {
            addObject(value, *object);
        } else {
            m_members.isList = value.as<pickle::Sequence>() != nullptr;
            addItems(value.items());
            addEntries(value);
        }
        return std::move(m_members);
    }

private:
    void add(std::string key, const Value& value, bool isInStateDict = true,
             Member::Access access = Member::Access::Attribute)
    {
        m_keyBytes += key.size();
        if (m_keyBytes > limits::nameBytes)
            limits::refuse("bytes of names", limits::nameBytes);
        if (!m_alreadyListed.contains(value.identity()))
            m_members.list.push_back({std::move(key), value, isInStateDict, access});
    }

    void addItems(std::span<const Value> items)
    {
        for (std::size_t i = 0; i < items.size(); ++i)
            add(std::to_string(i), items[i], true, Member::Access::Literal);
    }

    void addEntries(const Value& mapping)
    {
        for (const Entry& entry : entriesOf(mapping))
            add(keyText(entry.key, m_byteStrings), entry.value, true,
                entry.key.as<pickle::Text>() != nullptr ? Member::Access::Text : Member::Access::Literal);
    }

    void addAttributes(const Value& mapping)
    {
        for (const Entry& entry : entriesOf(mapping))
            add(keyText(entry.key, m_byteStrings), entry.value);
    }

    void addObject(const Value& value, const Object& object)
    {
        if (pickle::isStandardDict(object.className())) {
            addEntries(value);
            addState(object.state);
            m_members.moduleVersions = object.state.get("_metadata");
            // A state_dict's version numbers are not items of it, and say nothing to a reader.
            std::erase_if(m_members.list, [&, hidden = m_members.moduleVersions.identity()](const Member& member) {
                return hidden != nullptr && member.value.identity() == hidden;
            });
            return;
        }
        m_members.className = classNameOf(object);
        if (const Value state = moduleStateOf(object); !state.isNone())
            return addModule(state);
        if (object.className() == "torch._dynamo.eval_frame.OptimizedModule") {
            m_members.isModule = true;
            return add("_orig_mod", object.argument(0));
        }

        addItems(object.items);
        addEntries(value);
        // A dict subclass such as ModelOutput repeats its entries as arguments and attributes.
        for (const Entry& entry : object.entries) {
            if (entry.value.identity() != nullptr)
                m_alreadyListed.insert(entry.value.identity());
        }
        const bool hasContent = !object.items.empty() || !object.entries.empty();
        if (!hasContent)
            addItems(object.arguments.items());
        for (std::size_t i = 0; hasContent && i < object.arguments.items().size(); ++i) {
            if (const Value argument = object.argument(i); !argument.isNone())
                add("argument " + std::to_string(i), argument);
        }
        addState(object.state);
    }

    void addState(const Value& state)
    {
        const auto parts = state.items();
        const bool hasSlots = parts.size() == 2 && (parts[0].isNone() || isMapping(parts[0])) && isMapping(parts[1]);
        if (hasSlots) {
            addAttributes(parts[0]);
            addAttributes(parts[1]);
        } else if (isMapping(state)) {
            addAttributes(state);
        } else if (!parts.empty() && m_members.list.empty()) {
            addItems(parts);
        } else if (!state.isNone()) {
            add("state", state);
        }
    }

    void addModule(const Value& state)
    {
        m_members.isModule = true;
        std::unordered_set<std::string_view> transient;
        for (const Value& name : unwrapped(state.get("_non_persistent_buffers_set")).items())
            transient.insert(name.text());
        for (const std::string_view group : {"_parameters", "_buffers", "_modules"}) {
            for (const Entry& entry : entriesOf(state.get(group))) {
                if (!entry.value.isNone())
                    add(keyText(entry.key, m_byteStrings), entry.value,
                        group != "_buffers" || !transient.contains(entry.key.text()));
            }
        }
        for (const Entry& entry : entriesOf(state)) {
            const std::string_view name = entry.key.text();
            const bool isMachinery = name == "_parameters" || name == "_buffers" || name == "_modules" ||
                                     name == "_non_persistent_buffers_set" ||
                                     (name.starts_with('_') && name.find("hook") != std::string_view::npos);
            if (!isMachinery)
                add(keyText(entry.key, m_byteStrings), entry.value, false);
        }
    }

    pickle::ByteStrings& m_byteStrings;
    Members m_members;
    std::unordered_set<const void*> m_alreadyListed;
    std::size_t m_keyBytes = 0;
};

} // namespace

Members membersOf(const Value& value, pickle::ByteStrings& byteStrings)
{
    return Collector(byteStrings).collect(value);
}

/// Only keys that are plainly a number or a name go in unquoted.
std::string accessorOf(const Member& member)
{
    constexpr std::string_view digits = "0123456789";
    const std::string& key = member.key;
    const auto isNameCharacter = [](char c) { return c == '_' || (c >= '0' && c <= 'z' && std::isalnum(c) != 0); };
    if (member.access == Member::Access::Attribute) {
        const bool isName = !key.empty() && digits.find(key.front()) == std::string_view::npos &&
                            std::ranges::all_of(key, isNameCharacter);
        return isName ? "." + key : ".__getattr__(" + pythonString(key) + ")";
    }
    const bool isNumber =
        member.access == Member::Access::Literal && key.find_first_not_of("-0123456789") == std::string::npos;
    return "[" + (isNumber ? key : pythonString(key)) + "]";
}

bool isArrayOfPlainNumbers(const Value& value)
{
    const auto array = objectArray(value);
    if (!array || array->layout.shape.empty())
        return false;
    return std::ranges::any_of(array->data.items(), [](Value item) {
        for (std::size_t depth = 0; depth < limits::nesting && !item.items().empty(); ++depth)
            item = item.items().front();
        const Object* object = item.as<Object>();
        return item.scalar<double>() || item.scalar<std::int64_t>() ||
               (object != nullptr && object->className().ends_with(".multiarray.scalar"));
    });
}

Value unwrapped(Value value)
{
    for (std::size_t depth = 0; depth < limits::nesting && value.as<Object>() != nullptr; ++depth) {
        const Object& object = *value.as<Object>();
        const std::string_view name = object.className();
        if (name.starts_with("torch.jit._pickle.") || name == "builtins.set" || name == "builtins.frozenset" ||
            name == "torch.Size")
            value = object.argument(0);
        else if (const auto array = objectArray(value))
            value =
                array->layout.shape.empty() && array->data.items().size() == 1 ? array->data.items()[0] : array->data;
        else
            break;
    }
    return value;
}

} // namespace tl::io
