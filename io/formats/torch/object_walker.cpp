#include "io/formats/torch/object_walker.h"

#include "io/formats/torch/embedded_bytes.h"
#include "io/formats/torch/leaf_values.h"
#include "io/formats/torch/local_shards.h"
#include "io/formats/torch/members.h"
#include "io/formats/torch/rebuilder.h"
#include "model/core/display.h"
#include "model/core/limits.h"
#include "model/core/text.h"
#include "model/tensor/naming.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <unordered_set>

namespace tl::io {
namespace {

using Kind = MetadataNode::Kind;
using pickle::Value;

MetadataNode remark(const std::string& text)
{
    return {{}, Kind::Other, validUtf8("<" + text + ">"), {}};
}

class Walker {
public:
    Walker(const pickle::Pickle& pickle, const PickleContext& context, const Input& input, Checkpoint& checkpoint)
        : m_pickle(pickle),
          m_context(context),
          m_rebuilder(pickle, context.storages, input.stop),
          m_input(input),
          m_checkpoint(checkpoint),
          m_path(context.prefix),
          m_hasPath(!context.prefix.empty())
    {
    }

    void walk()
    {
        const std::string& prefix = m_context.prefix;
        std::optional<MetadataNode> node = visit(m_pickle.root(), true);
        addExtras();
        addUnreached();
        MetadataNode& metadata = m_checkpoint.metadata;
        if (node && prefix.empty() && node->isContainer()) {
            metadata.text = std::move(node->text);
            std::ranges::move(node->children, std::back_inserter(metadata.children));
        } else if (node) {
            metadata.children.emplace_back(std::move(*node)).key = prefix.empty() ? "value" : validUtf8(prefix);
        }
        if (isMetadataFull())
            m_checkpoint.warnings.emplace_back(
                "there are too many values besides the tensors to show them all as metadata");
    }

private:
    /// What became of a container the first time that it was reached.
    struct FirstVisit {
        bool isOpen = true;
        bool isWorthRepeating = false;
    };

    /// Returns what there is to say about the value as metadata.
    std::optional<MetadataNode> visit(Value value, bool isInStateDict, const Members* siblings = nullptr)
    {
        // Each value takes at least a byte, so visits beyond that many come from sharing too.
        if (++m_visits > m_pickle.size() || m_repeating > 0)
            countRepeatedPaths(1);
        if (m_visits % 4096 == 0)
            throwIfStopped(m_input.stop);
        const Value wrapper = std::exchange(value, unwrapped(value));
        if (wrapper.identity() != value.identity() && !m_containers.contains(value.identity()) &&
            isArrayOfPlainNumbers(wrapper))
            m_checkpoint.unread.push_back(
                {Unread::Kind::Array, currentName(), "it is an array of objects, whose numbers are only metadata"});
        if (std::optional<Rebuilt> rebuilt = m_rebuilder.rebuild(value))
            return visitTensor(value, std::move(*rebuilt), isInStateDict);
        if (isMetadataFull() && value.as<pickle::Text>() != nullptr)
            return std::nullopt;
        if (std::optional<MetadataNode> leaf = leafOf(value, m_rebuilder.byteStrings())) {
            visitOpaque(value, siblings);
            return leaf;
        }
        return visitContainer(value, value.identity(), isInStateDict);
    }

    std::optional<MetadataNode> visitTensor(const Value& value, Rebuilt rebuilt, bool isInStateDict)
    {
        ++m_tensorsSeen;
        if (m_input.placesShards && listShards(value, rebuilt))
            return std::nullopt;
        const std::string& name = currentName();
        for (std::size_t i = 0; i < rebuilt.tensors.size(); ++i) {
            Tensor& tensor = rebuilt.tensors[i];
            const std::string part = rebuilt.isNested ? std::to_string(i) : tensor.name;
            tensor.name = joinedName(name, part);
            tensor.accessor = m_accessor;
            if (!part.empty())
                tensor.accessor += rebuilt.isNested ? "[" + part + "]" : "." + part;
        }
        if (isInStateDict) {
            if (!m_tensors.insert(value.identity()).second || rebuilt.isNested)
                countRepeatedPaths(rebuilt.tensors.size());
            list(value, std::move(rebuilt.tensors));
        } else if (m_extraTensors.insert(value.identity()).second) {
            countRepeatedPaths(rebuilt.isNested ? rebuilt.tensors.size() : 0);
            countPathBytes(name.size() + m_accessor.size());
            m_extras.emplace_back(value, std::move(rebuilt.tensors));
        }
        std::optional<MetadataNode> node;
        if (!rebuilt.attributes.isNone()) {
            pickle::Object holder{.state = rebuilt.attributes};
            node = visitContainer(Value(&holder), value.identity(), isInStateDict);
        }
        if (node && node->isContainer() && !node->children.empty())
            node->text = validUtf8(rebuilt.className);
        else
            node = rebuilt.className.empty() ? std::nullopt : std::optional(remark(rebuilt.className));
        return node;
    }

    /// False if it is no distributed tensor.
    bool listShards(const Value& value, const Rebuilt& wrapper)
    {
        std::vector<LocalShard> shards = localShardsOf(wrapper, m_rebuilder);
        if (!shards.empty() && !m_tensors.insert(value.identity()).second)
            countRepeatedPaths(shards.size());
        for (auto& [values, place] : shards) {
            values.name = currentName();
            m_checkpoint.shardPlaces.emplace(m_checkpoint.tensors.size(), std::move(place));
            m_checkpoint.add(std::move(values));
        }
        return !shards.empty();
    }

    void list(const Value& value, std::vector<Tensor> tensors)
    {
        if (m_context.onListed)
            m_context.onListed(value, m_checkpoint.tensors.size(), tensors.size());
        for (Tensor& tensor : tensors)
            m_checkpoint.add(std::move(tensor));
    }

    /// An RNN, for one, keeps a list of its weights beside the weights themselves.
    void addExtras()
    {
        for (auto& [value, tensors] : std::exchange(m_extras, {})) {
            if (m_tensors.contains(value.identity()))
                continue;
            for (Tensor& tensor : tensors)
                tensor.isExtra = true;
            list(value, std::move(tensors));
        }
    }

    /// Lists the tensors that no path leads to, such as the keys of a dict and what hooks hold. An object is made after
    /// its parts, so going backwards takes each tensor whole.
    void addUnreached()
    {
        std::size_t count = 0;
        const auto add = [&](const Value& value) {
            std::optional<Rebuilt> rebuilt = m_rebuilder.rebuild(value);
            if (!rebuilt)
                return;
            countRepeatedPaths(rebuilt->tensors.size());
            for (Tensor& tensor : rebuilt->tensors) {
                tensor.name = joinedName(m_context.prefix, "unnamed." + std::to_string(count++));
                tensor.isExtra = tensor.isBuried = true;
            }
            list(value, std::move(rebuilt->tensors));
        };
        for (pickle::Object& object : m_pickle.all<pickle::Object>() | std::views::reverse) {
            if (!object.isTaken && !pickle::isStandardDict(object.className()))
                add(Value(&object));
        }
        for (pickle::Persistent& reference : m_pickle.all<pickle::Persistent>()) {
            if (!reference.isTaken)
                add(Value(&reference));
        }
    }

    /// Bytes may be a whole file, and a reference may stand for an array that lies elsewhere.
    void visitOpaque(const Value& value, const Members* siblings)
    {
        if (const auto* reference = value.as<pickle::Persistent>()) {
            const auto parts = reference->id.items();
            if (parts.empty() || parts[0].text() != "module")
                m_checkpoint.unread.push_back(
                    {Unread::Kind::Array, currentName(), "it refers to data outside the file"});
            return;
        }
        if (value.as<pickle::Bytes>() == nullptr && value.as<pickle::Object>() == nullptr)
            return;
        SourcePtr bytes;
        try {
            bytes = m_rebuilder.byteStrings().sourceOf(value);
        } catch (const Error& error) {
            m_checkpoint.unread.push_back({Unread::Kind::Array, currentName(), error.cause()});
        }
        // An object that holds an array has few members. Asking a long list each time would be slow.
        constexpr std::size_t mostSiblings = 32;
        const bool isDescribed =
            bytes && siblings != nullptr && siblings->list.size() <= mostSiblings && namesADtype(*siblings);
        if (bytes && m_byteStrings.insert(bytes.get()).second)
            addEmbeddedBytes(m_input, bytes, currentName(), isDescribed, m_checkpoint);
    }

    const std::string& currentName() const { return m_hasPath ? m_path : m_input.bareName; }

    /// A container may be reached by many paths. It is expanded again only if that names more tensors or is
    /// cheap, and never within itself.
    std::optional<MetadataNode> visitContainer(const Value& value, const void* identity, bool isInStateDict)
    {
        const auto [entry, isFirst] = m_containers.try_emplace(identity);
        FirstVisit& first = entry->second;
        if (!isFirst && first.isOpen) {
            ++m_cycles;
            return remark("an object that contains this one");
        }
        if (!isFirst && !first.isWorthRepeating)
            return remark("the same object as one above");

        const auto before = std::tuple(m_visits, m_tensorsSeen, m_cycles);
        const Members members = membersOf(value, m_rebuilder.byteStrings());
        if (members.className == "array.array")
            m_checkpoint.unread.push_back({Unread::Kind::Array, currentName(), "it is an array of Python's own"});
        first.isOpen = true;
        m_repeating += isFirst ? 0 : 1;
        std::optional<MetadataNode> node = visitMembers(members, isInStateDict);
        m_repeating -= isFirst ? 0 : 1;
        first.isOpen = false;
        if (isFirst) {
            // Every order of visiting objects that refer to each other would be another path.
            constexpr std::size_t cheapVisits = 32;
            const bool isEntangled =
                m_cycles != std::get<2>(before) && !members.className.empty() && !members.isModule && isInStateDict;
            const bool isCheap =
                m_visits - std::get<0>(before) <= cheapVisits && m_repeatedPaths < limits::repeatedPaths / 2;
            first.isWorthRepeating = !isEntangled && (m_tensorsSeen != std::get<1>(before) || isCheap);
        }
        return node;
    }

    std::optional<MetadataNode> visitMembers(const Members& members, bool isInStateDict)
    {
        if (++m_depth > limits::nesting)
            limits::refuse("levels of nesting", limits::nesting);
        MetadataNode node{.text = validUtf8(members.className)};
        const std::size_t pathLength = m_path.size();
        const std::size_t accessorLength = m_accessor.size();
        addModuleVersions(members.moduleVersions);
        const bool hadPath = std::exchange(m_hasPath, true);
        for (const Member& member : members.list) {
            countPathBytes(member.key.size());
            m_path.append(hadPath ? "." : "").append(member.key);
            m_accessor += accessorOf(member);
            if (auto child = visit(member.value, isInStateDict && belongsToStateDict(members, member), &members);
                child && !isMetadataFull()) {
                ++m_metadataValues;
                m_metadataBytes += member.key.size() + child->text.size();
                node.children.emplace_back(std::move(*child)).key = validUtf8(member.key);
            }
            m_path.resize(pathLength);
            m_accessor.resize(accessorLength);
        }
        m_hasPath = hadPath;
        --m_depth;
        if (node.children.empty() && !members.list.empty() && node.text.empty())
            return std::nullopt; // It holds nothing but tensors.
        if (members.isList && node.children.size() == members.list.size())
            node.kind = Kind::List;
        return node;
    }

    bool belongsToStateDict(const Members& holder, const Member& member) const
    {
        if (!m_context.isPlainScriptAttribute || !holder.className.starts_with("__torch__."))
            return member.isInStateDict;
        const pickle::Object* object = member.value.as<pickle::Object>();
        const bool isSubmodule = object != nullptr && object->className().starts_with("__torch__.");
        return isSubmodule || !m_context.isPlainScriptAttribute(holder.className, member.key);
    }

    void addModuleVersions(const Value& versions)
    {
        const std::vector<pickle::Entry> modules = pickle::entriesOf(versions);
        if (m_repeating > 0)
            countRepeatedPaths(modules.size());
        for (const auto& [module, facts] : modules) {
            constexpr std::size_t mostFacts = 8;
            const pickle::Dict* entries = facts.as<pickle::Dict>();
            if (entries == nullptr || entries->entries.size() > mostFacts || isMetadataFull())
                continue;
            MetadataNode node{.key = validUtf8(joinedName(m_path, std::string(module.text())))};
            for (const auto& [key, value] : entries->entries) {
                if (value.identity() != nullptr)
                    continue;
                node.children.emplace_back(leafOf(value, m_rebuilder.byteStrings()).value_or(MetadataNode{})).key =
                    validUtf8(elided(key.text(), 200));
            }
            ++m_metadataValues;
            m_metadataBytes += node.key.size();
            m_checkpoint.moduleVersions.push_back(std::move(node));
        }
    }

    void countPathBytes(std::size_t count)
    {
        m_pathBytes += count;
        if (m_pathBytes > limits::nameBytes)
            limits::refuse("bytes of names", limits::nameBytes);
    }

    void countRepeatedPaths(std::size_t count)
    {
        m_repeatedPaths += count;
        if (m_repeatedPaths > limits::repeatedPaths)
            limits::refuse("paths expanded from shared references", limits::repeatedPaths);
    }

    bool isMetadataFull() const
    {
        return m_metadataValues >= limits::metadataValues || m_metadataBytes >= limits::metadataBytes;
    }

    const pickle::Pickle& m_pickle;
    const PickleContext& m_context;
    Rebuilder m_rebuilder;
    const Input& m_input;
    Checkpoint& m_checkpoint;
    std::unordered_map<const void*, FirstVisit> m_containers;
    std::unordered_set<const void*> m_tensors;
    std::unordered_set<const void*> m_byteStrings;
    /// Tensors outside a state dict. They wait until it is known which of them a state dict holds too.
    std::vector<std::pair<Value, std::vector<Tensor>>> m_extras;
    std::unordered_set<const void*> m_extraTensors;
    std::string m_path;
    std::string m_accessor;
    bool m_hasPath;
    std::size_t m_depth = 0;
    /// How many of the open containers are being expanded for a second time.
    std::size_t m_repeating = 0;
    std::size_t m_visits = 0;
    std::size_t m_repeatedPaths = 0;
    std::size_t m_tensorsSeen = 0;
    std::size_t m_cycles = 0;
    std::size_t m_pathBytes = 0;
    std::size_t m_metadataValues = 0;
    std::size_t m_metadataBytes = 0;
};

} // namespace

void addPickleContent(const pickle::Pickle& pickle, const PickleContext& context, const Input& input,
                      Checkpoint& checkpoint)
{
    for (const pickle::Global& global : pickle.all<pickle::Global>())
        checkpoint.globals.insert({validUtf8(global.name), isAllowedWithWeightsOnly(global.name)});
    Walker(pickle, context, input, checkpoint).walk();
}

} // namespace tl::io
