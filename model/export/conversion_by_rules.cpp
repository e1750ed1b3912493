#include "model/compare/layout_rules.h"
#include "model/core/display.h"
#include "model/export/conversion.h"
#include "model/tensor/naming.h"
#include <algorithm>
#include <fmt/format.h>
#include <unordered_map>

namespace tl {
namespace {

struct RuledSupply {
    Supply supply;
    /// Null for a tensor that is passed on as it is.
    const LayoutRule* rule = nullptr;
};

struct NamedTarget {
    std::string name;
    std::vector<RuledSupply> parts;
    /// With those that earlier ones overrule.
    std::set<const LayoutRule*> rules;
};

/// The shape that a rule states, with its open size worked out from the values that one part supplies.
std::optional<Shape> statedShape(const std::vector<std::int64_t>& sizes, const Steps& steps, const Shape& supplied)
{
    Shape shape(sizes.begin(), sizes.end());
    const auto open = std::ranges::find(sizes, -1) - sizes.begin();
    if (open == std::ssize(sizes))
        return shape;
    if (std::ranges::count(sizes, -1) > 1)
        return std::nullopt;
    // Any whole number of the supplied values fits the steps, and what they take of that gives the proportion.
    const std::uint64_t count = elementsOf(supplied);
    shape[open] = count;
    Tensor{.shape = shape}.validateLayout();
    const std::optional<Shape> taken = shapeAfter(shape, steps);
    if (count == 0 || !taken || elementsOf(*taken) < count || elementsOf(*taken) % count != 0)
        return std::nullopt;
    shape[open] = count / (elementsOf(*taken) / count);
    return shape;
}

class RuleConverter {
public:
    RuleConverter(CheckpointPtr source, const CompareOptions& options)
        : m_options(options),
          m_side(sideOf(*source, options.rootA)),
          m_names(nameIndexOf(m_side)),
          m_conversion{.source = std::move(source), .selection = options.selection},
          m_isAccepted(options.accepted.size())
    {
    }

    Conversion convert()
    {
        std::vector<std::vector<std::pair<std::string, const LayoutRule*>>> partners(m_side.size());
        for (const LayoutRule& rule : m_options.layouts)
            findPartners(rule, partners);
        std::vector<std::size_t> renameCounts(m_options.renames.size());
        for (std::size_t i = 0; i < m_side.size(); ++i) {
            const NamedTensor& entry = m_side[i];
            const auto namesIt = [&](const NamePattern& pattern) { return pattern.match(m_names[i]).has_value(); };
            if (entry.droppedName.empty() &&
                (std::ranges::any_of(m_options.onlyInA, namesIt) || (entry.tensor->isExtra && partners[i].empty()))) {
                if (m_options.selection.matches(entry.tensor->name))
                    m_conversion.unused.push_back(entry.tensor->name);
                continue;
            }
            if (partners[i].empty() && entry.droppedName.empty())
                partners[i].emplace_back(joinedName(m_options.rootB, renamedAndCounted(entry.name, renameCounts)),
                                         nullptr);
            for (const auto& [name, rule] : partners[i])
                add(entry, name, rule);
        }
        for (const NamedTarget& target : m_targets)
            settle(target);
        for (const NamePattern& pattern : m_options.onlyInB) {
            if (m_options.selection.matches(pattern.text()))
                m_conversion.missing.push_back(pattern.text() + " (the rules list it under only_b)");
        }
        warnOfIdleRules(renameCounts);
        m_conversion.inputFiles = m_conversion.source->files;
        if (!m_options.ruleFile.empty())
            m_conversion.inputFiles.push_back(m_options.ruleFile);
        return std::move(m_conversion);
    }

private:
    void findPartners(const LayoutRule& rule,
                      std::vector<std::vector<std::pair<std::string, const LayoutRule*>>>& partners)
    try {
        bool matches = false;
        std::set<std::int64_t> layers;
        for (const std::size_t i : rule.names.a.candidatesIn(m_names)) {
            if (const std::optional<std::string> name = rule.names.partnerOf(m_names[i])) {
                partners[i].emplace_back(*name, &rule);
                matches = true;
                if (!m_names[i].numbers.empty())
                    layers.insert(m_names[i].numbers.front().value);
            }
        }
        warnOfSkippedLayers(rule, layers);
        if (!matches)
            m_conversion.warnings.push_back(
                fmt::format("the layout rule '{}' matches nothing, so nothing is written for it", rule.text()));
    } catch (const Error& error) {
        throw Error(fmt::format("the layout rule '{}' needs the other checkpoint: {}", rule.text(), error.cause()));
    }

    std::string renamedAndCounted(std::string_view original, std::vector<std::size_t>& counts) const
    {
        std::string name(original);
        for (std::size_t i = 0; i < counts.size(); ++i) {
            const std::string before = std::exchange(name, m_options.renames[i].apply(name));
            counts[i] += before != name ? 1 : 0;
        }
        for (const auto& [a, b] : m_options.manualPairs)
            name = a == joinedName(m_options.rootA, std::string(original))
                       ? std::string(relativeName(b, m_options.rootB))
                       : name;
        return name;
    }

    void add(const NamedTensor& entry, const std::string& name, const LayoutRule* rule)
    {
        const std::string nameA(entry.wholeName());
        m_namesSeen.push_back(name);
        if (!m_options.selection.matchesPair(nameA, name))
            return;
        RuledSupply part{{entry.tensor, rule != nullptr ? rule->layout : Layout()}, rule};
        part.supply.layout.accepted = acceptedStepsFor(m_options.accepted, {nameA, name}, m_isAccepted);
        const auto [position, isNew] = m_positions.emplace(name, m_targets.size());
        if (isNew)
            m_targets.push_back({name});
        m_targets[position->second].rules.insert(rule);
        std::vector<RuledSupply>& parts = m_targets[position->second].parts;
        if (!isNew && (rule == nullptr || parts.front().rule == nullptr))
            throw Error(fmt::format("the names clash: '{}' and '{}' would both be '{}'",
                                    parts.front().supply.source->name, nameA, name),
                        m_conversion.source->path);
        const auto overrules = [&](const RuledSupply& earlier) {
            return earlier.supply.source == entry.tensor &&
                   !pairDifferentParts(earlier.supply.layout, part.supply.layout);
        };
        if (std::ranges::none_of(parts, overrules))
            parts.push_back(std::move(part));
    }

    [[noreturn]] void refuse(const RuledSupply& part, const NamedTarget& target, const std::string& shape) const
    {
        const Tensor& source = *part.supply.source;
        const std::string rule =
            part.rule != nullptr ? fmt::format("the layout rule '{}'", part.rule->text()) : "what is accepted";
        throw Error(fmt::format("{} does not fit: A's tensor is {}, and '{}' {}", rule, displayList(source.shape),
                                target.name, shape),
                    m_conversion.source->path, source.name);
    }

    Shape shapeOf(const NamedTarget& target) const
    {
        Shape least;
        for (const RuledSupply& part : target.parts) {
            const Layout& layout = part.supply.layout;
            const std::optional<Shape> supplied = shapeAfter(part.supply.source->shape, layout.a);
            if (!supplied)
                refuse(part, target, "needs a part that it lacks");
            const bool isStated = part.rule != nullptr && part.rule->stored.shape;
            const std::optional<Shape> shape = isStated ? statedShape(*part.rule->stored.shape, layout.b, *supplied)
                                                        : shapeBefore(*supplied, layout.b);
            if (!shape)
                refuse(part, target,
                       "has no shape that follows from it; add '| stored as [SHAPE]', with -1 for one size at most");
            if (isStated)
                return *shape;
            least.resize(shape->size());
            std::ranges::transform(least, *shape, least.begin(), std::ranges::max);
        }
        return least;
    }

    /// A rule that is to fill a part of the target, but found no tensor. Without it the target would come out short.
    const LayoutRule* ruleLackingFor(const NamedTarget& target) const
    {
        if (!hasStep<SliceStep>(target.parts.front().supply.layout.b))
            return nullptr;
        const NumberedName name = NumberedName::of(target.name);
        const auto lacking = std::ranges::find_if(m_options.layouts, [&](const LayoutRule& rule) {
            return hasStep<SliceStep>(rule.layout.b) && rule.names.b.skeleton == name.skeleton &&
                   !target.rules.contains(&rule) && rule.names.namesInB(name);
        });
        return lacking == m_options.layouts.end() ? nullptr : &*lacking;
    }

    void settle(const NamedTarget& target)
    {
        if (const LayoutRule* rule = ruleLackingFor(target))
            return m_conversion.missing.push_back(
                fmt::format("{} (no tensor is there for '{}')", target.name, rule->text()));
        ConvertedTensor tensor{target.name, target.parts.front().supply.source->dtype, shapeOf(target)};
        Tensor{.shape = tensor.shape}.validateLayout();
        for (const RuledSupply& part : target.parts) {
            if (part.rule != nullptr && part.rule->certainty == Certainty::ByShape)
                return m_conversion.missing.push_back(
                    target.name + " (its rule is marked as guessed; remove that mark to vouch for it)");
            if (!part.supply.layout.commonShape(part.supply.source->shape, tensor.shape))
                refuse(part, target, "would be " + displayList(tensor.shape));
            if (part.rule != nullptr && part.rule->stored.dtype)
                tensor.dtype = *part.rule->stored.dtype;
            tensor.supplies.push_back(part.supply);
        }
        m_conversion.tensors.push_back(std::move(tensor));
    }

    void warnOfRulesByOrder()
    {
        std::vector<std::string> names;
        for (const LayoutRule& rule : m_options.layouts) {
            if (rule.certainty == Certainty::ByOrder)
                names.push_back(rule.names.b.text());
        }
        if (constexpr std::size_t mostNamed = 5; !names.empty())
            m_conversion.warnings.push_back("only the order chose the partners of " + displayNames(names, mostNamed) +
                                            "; check those rules, and remove their mark 'by order'");
    }

    /// A module that most layers have and one lacks has probably gone missing from the source.
    void warnOfSkippedLayers(const LayoutRule& rule, const std::set<std::int64_t>& layers)
    {
        if (layers.size() < 2 || rule.names.a.numberSlots.front().isFixed())
            return;
        const std::int64_t span = *layers.rbegin() - *layers.begin() + 1;
        if (span > std::ssize(layers) && 3 * std::ssize(layers) >= 2 * span)
            m_conversion.warnings.push_back(
                fmt::format("the layout rule '{}' finds no tensor in {} of the layers {} to {}", rule.text(),
                            span - std::ssize(layers), *layers.begin(), *layers.rbegin()));
    }

    void warnOfIdleRules(const std::vector<std::size_t>& renameCounts)
    {
        std::vector<std::string>& warnings = m_conversion.warnings;
        for (std::size_t i = 0; i < renameCounts.size(); ++i) {
            if (renameCounts[i] == 0)
                warnings.push_back(fmt::format(
                    "the rename rule '{}' changes no name of A; without B, it must be written for A's names",
                    m_options.renames[i].text()));
        }
        Checkpoint written;
        for (const std::string& name : m_namesSeen)
            written.tensors.push_back({.name = name});
        std::ranges::move(m_options.selection.warningsOfIdlePatterns({m_conversion.source.get(), &written}),
                          std::back_inserter(warnings));
        warnOfRulesByOrder();
        warnOfIdleAcceptances(m_options.accepted, m_isAccepted, warnings);
    }

    const CompareOptions& m_options;
    Side m_side;
    NameIndex m_names;
    Conversion m_conversion;
    std::vector<bool> m_isAccepted;
    /// With those that the selection leaves out.
    std::vector<std::string> m_namesSeen;
    std::vector<NamedTarget> m_targets;
    std::unordered_map<std::string, std::size_t> m_positions;
};

} // namespace

Conversion conversionByRules(CheckpointPtr source, const CompareOptions& rules)
{
    if (rules.matchValues)
        throw Error("matching by values needs the other checkpoint; give it with --like, or save what a comparison "
                    "finds with --save-rules",
                    rules.ruleFile);
    return RuleConverter(std::move(source), rules).convert();
}

} // namespace tl
