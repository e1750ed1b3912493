#include "io/torch/object_walker.h"

#include "io/python_line.h"
#include "io/torch/leaf_values.h"
#include "io/torch/members.h"
#include "io/torch/rebuilder.h"
#include "model/core/display.h"
#include "model/core/limits.h"
#include "model/core/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

namespace tl::io {
namespace {

using Kind = MetadataNode::Kind;
using pickle::Value;

MetadataNode remark(const std::string& text)
{
    return {{}, Kind::Other, validUtf8("<" + text + ">"), {}};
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

class Walker {
public:
    Walker(const pickle::Pickle& pickle, const StorageFinder& storages, const Input& input, Checkpoint& checkpoint)
        : m_rebuilder(pickle, storages, input.stop),
          m_input(input),
          m_checkpoint(checkpoint),
          m_pickleBytes(pickle.size())
    {
    }

    void walk(const Value& root, const std::string& prefix)
    {
        m_path = prefix;
        m_hasPath = !prefix.empty();
        std::optional<MetadataNode> node = visit(root, true);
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
    std::optional<MetadataNode> visit(Value value, bool listsTensors)
    {
        // Each value takes at least a byte, so visits beyond that many come from sharing too.
        if (++m_visits > m_pickleBytes || m_repeating > 0)
            countRepeatedPaths(1);
        if (m_visits % 4096 == 0)
            throwIfStopped(m_input.stop);
        value = unwrapped(value);
        if (std::optional<Rebuilt> rebuilt = m_rebuilder.rebuild(value))
            return visitTensor(value, std::move(*rebuilt), listsTensors);
        if (isMetadataFull() && value.as<pickle::Text>() != nullptr)
            return std::nullopt;
        if (std::optional<MetadataNode> leaf = leafOf(value, m_rebuilder.byteStrings()))
            return leaf;
        return visitContainer(value, value.identity(), listsTensors);
    }

    std::optional<MetadataNode> visitTensor(const Value& value, Rebuilt rebuilt, bool listsTensors)
    {
        ++m_tensorsSeen;
        if (!listsTensors)
            return remark("a tensor that is not in the state_dict");
        if (!m_tensors.insert(value.identity()).second || rebuilt.isNested)
            countRepeatedPaths(rebuilt.tensors.size());
        const std::string& name = m_hasPath ? m_path : m_input.bareName;
        for (std::size_t i = 0; i < rebuilt.tensors.size(); ++i) {
            rebuilt.tensors[i].name = rebuilt.isNested ? fmt::format("{}{}{}", name, name.empty() ? "" : ".", i) : name;
            rebuilt.tensors[i].accessor = m_accessor + (rebuilt.isNested ? fmt::format("[{}]", i) : "");
            m_checkpoint.add(std::move(rebuilt.tensors[i]));
        }
        std::optional<MetadataNode> node;
        if (!rebuilt.attributes.isNone()) {
            pickle::Object holder{.state = rebuilt.attributes};
            node = visitContainer(Value(&holder), value.identity(), true);
        }
        if (node && node->isContainer() && !node->children.empty())
            node->text = validUtf8(rebuilt.className);
        else
            node = rebuilt.className.empty() ? std::nullopt : std::optional(remark(rebuilt.className));
        return node;
    }

    /// A container may be reached by many paths. It is expanded again only if that names more tensors or is
    /// cheap, and never within itself.
    std::optional<MetadataNode> visitContainer(const Value& value, const void* identity, bool listsTensors)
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
        first.isOpen = true;
        m_repeating += isFirst ? 0 : 1;
        std::optional<MetadataNode> node = visitMembers(members, listsTensors);
        m_repeating -= isFirst ? 0 : 1;
        first.isOpen = false;
        if (isFirst) {
            // Every order of visiting objects that refer to each other would be another path.
            constexpr std::size_t cheapVisits = 32;
            const bool isEntangled =
                m_cycles != std::get<2>(before) && !members.className.empty() && !members.isModule && listsTensors;
            const bool isCheap =
                m_visits - std::get<0>(before) <= cheapVisits && m_repeatedPaths < limits::repeatedPaths / 2;
            first.isWorthRepeating = !isEntangled && (m_tensorsSeen != std::get<1>(before) || isCheap);
        }
        return node;
    }

    std::optional<MetadataNode> visitMembers(const Members& members, bool listsTensors)
    {
        if (++m_depth > limits::nesting)
            limits::refuse("levels of nesting", limits::nesting);
        MetadataNode node{.text = validUtf8(members.className)};
        const std::size_t pathLength = m_path.size();
        const std::size_t accessorLength = m_accessor.size();
        const bool hadPath = std::exchange(m_hasPath, true);
        for (const Member& member : members.list) {
            m_pathBytes += member.key.size();
            if (m_pathBytes > limits::nameBytes)
                limits::refuse("bytes of names", limits::nameBytes);
            m_path.append(hadPath ? "." : "").append(member.key);
            m_accessor += accessorOf(member);
            if (auto child = visit(member.value, listsTensors && member.listsTensors); child && !isMetadataFull()) {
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

    Rebuilder m_rebuilder;
    const Input& m_input;
    Checkpoint& m_checkpoint;
    std::uint64_t m_pickleBytes;
    std::unordered_map<const void*, FirstVisit> m_containers;
    std::unordered_set<const void*> m_tensors;
    std::string m_path;
    std::string m_accessor;
    bool m_hasPath = false;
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

void addPickleContent(const pickle::Pickle& pickle, const StorageFinder& storages, const std::string& prefix,
                      const Input& input, Checkpoint& checkpoint)
{
    for (const pickle::Global& global : pickle.all<pickle::Global>())
        checkpoint.globals.insert({validUtf8(global.name), isAllowedWithWeightsOnly(global.name)});
    Walker(pickle, storages, input, checkpoint).walk(pickle.root(), prefix);
}

} // namespace tl::io
