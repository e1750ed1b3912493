#include "model/compare/found_rules.h"

#include "model/compare/layout_rules.h"
#include "model/compare/rules.h"
#include "model/core/display.h"
#include "model/layout/analogy.h"
#include "model/tensor/naming.h"
#include <algorithm>
#include <unordered_map>

namespace tl {
namespace {

bool needsStoredShape(const TensorPair& pair, const std::vector<const TensorPair*>& pairsOfB)
{
    Shape least;
    for (const TensorPair* part : pairsOfB) {
        const std::optional<Shape> shape = shapeBefore(part->comparedShape(), part->layout.b);
        if (!shape || (part != pairsOfB.front() && shape->size() != least.size()))
            return true;
        least.resize(shape->size());
        std::ranges::transform(least, *shape, least.begin(), std::ranges::max);
    }
    return least != pair.b->shape;
}

class RuleWriter {
public:
    RuleWriter(const Comparison& comparison, std::span<const TensorPair> pairs)
        : m_comparison(comparison),
          m_holdsWeights(holdsWeights(comparison)),
          m_sides{sideOf(*comparison.a, comparison.options.rootA), sideOf(*comparison.b, comparison.options.rootB)},
          m_names{nameIndexOf(m_sides[0]), nameIndexOf(m_sides[1])}
    {
        std::array<std::unordered_map<std::string_view, std::size_t>, 2> positions;
        for (const std::size_t side : {0, 1}) {
            for (std::size_t i = 0; i < m_sides[side].size(); ++i)
                positions[side].emplace(m_sides[side][i].wholeName(), i);
        }
        for (const TensorPair& pair : comparison.pairs) {
            m_pairsOfB[pair.nameB()].push_back(&pair);
            m_inPlay[0].insert(pair.nameA());
            m_inPlay[1].insert(pair.nameB());
        }
        for (const std::size_t side : {0, 1}) {
            for (const Tensor* tensor : side == 0 ? comparison.onlyA : comparison.onlyB)
                m_inPlay[side].insert(tensor->name);
        }
        for (const TensorPair& pair : pairs) {
            const ExamplePair example{positions[0].at(pair.nameA()), positions[1].at(pair.nameB()), kindOf(pair)};
            m_examplesOf.emplace(std::pair(example.a, example.b), m_examples.size());
            m_examples.push_back(example);
            m_pairs.push_back(&pair);
            m_states.push_back(needsRule(pair) ? State::NeedsRule : State::NeedsNoRule);
        }
    }

    std::vector<LayoutRule> write()
    {
        // An export needs every number of a weight's name. A dump's running numbers change with each edit of the port.
        AnalogyFinder finder(m_names[0], m_names[1], !m_holdsWeights);
        const AnalogyClient client{[&](std::size_t example) { return isOpen(m_states[example]); },
                                   std::bind_front(&RuleWriter::weigh, this),
                                   std::bind_front(&RuleWriter::adopt, this)};
        // A rule may open a pair that has been passed over.
        while (std::ranges::any_of(m_states, isOpen))
            finder.generalize(m_examples, client, {});
        // An exception must come before the rule that it is an exception to.
        std::ranges::reverse(m_exceptions);
        std::ranges::stable_sort(m_rules, {}, [](const auto& entry) { return entry.first; });
        for (auto& [position, rule] : m_rules)
            m_exceptions.push_back(std::move(rule));
        return std::move(m_exceptions);
    }

private:
    enum class State : std::uint8_t {
        NeedsNoRule,
        NeedsRule,
        /// A rule for the other layers would give it the wrong layout, so one of its own must come first.
        NeedsException,
        Written
    };

    static bool isOpen(State state) { return state == State::NeedsRule || state == State::NeedsException; }
    bool isWritten(std::size_t example) const { return m_states[example] == State::Written; }

    static std::optional<DType> storedDtypeOf(const TensorPair& pair)
    {
        return pair.a->dtype == pair.b->dtype || pair.b->dtype == DType::Unknown ? std::nullopt
                                                                                 : std::optional(pair.b->dtype);
    }

    static LayoutRule ruleFor(const TensorPair& pair, const PartnerPatterns& names)
    {
        return {names, {pair.layout.a, pair.layout.b}, {storedDtypeOf(pair)}, pair.certainty};
    }

    bool statesShapeOf(const TensorPair& pair) const
    {
        return m_comparison.verdict && needsStoredShape(pair, m_pairsOfB.at(pair.nameB()));
    }

    /// Pairs of one kind can share a rule. An export must be able to work out each weight's shape from that.
    std::string kindOf(const TensorPair& pair) const
    {
        const bool needsExactShape = m_holdsWeights && statesShapeOf(pair);
        return ruleFor(pair, {}).text() + '/' +
               (needsExactShape ? displayList(pair.b->shape) : std::to_string(pair.b->shape.size()));
    }

    bool needsRule(const TensorPair& pair) const
    {
        const bool isShared = !pair.nameOfPart.empty() || m_pairsOfB.at(pair.nameB()).size() > 1;
        const bool isOnlyTiedInA = !pair.droppedNameA.empty() && pair.droppedNameB.empty();
        return pair.nameA() != pair.nameB() || pair.a->shape != pair.b->shape || isShared || isOnlyTiedInA ||
               ruleFor(pair, {}) != LayoutRule();
    }

    std::optional<std::size_t> exampleLike(std::size_t example, std::size_t a, std::size_t b) const
    {
        const auto [first, last] = m_examplesOf.equal_range({a, b});
        const auto same = std::find_if(
            first, last, [&](const auto& entry) { return m_examples[entry.second].kind == m_examples[example].kind; });
        return same == last ? std::nullopt : std::optional(same->second);
    }

    Evidence weigh(std::size_t example, std::size_t a, std::size_t b) const
    {
        if (const auto same = exampleLike(example, a, b))
            return isWritten(*same) ? Evidence::Forbids : Evidence::Supports;
        const auto [first, last] = m_examplesOf.equal_range({a, b});
        if (first == last) {
            const bool areIgnored =
                !m_inPlay[0].contains(m_sides[0][a].wholeName()) && !m_inPlay[1].contains(m_sides[1][b].wholeName());
            return areIgnored ? Evidence::Neutral : Evidence::Forbids;
        }
        // These two have another layout, which a rule of their own will put first.
        const bool canBeExcepted = std::all_of(first, last, [&](const auto& entry) {
            return !isWritten(entry.second) &&
                   !pairDifferentParts(m_pairs[entry.second]->layout, m_pairs[example]->layout);
        });
        return canBeExcepted ? Evidence::Contradicts : Evidence::Forbids;
    }

    void adopt(std::size_t example, const PartnerPatterns& names, const PartnerPatterns::Partners& partners)
    {
        LayoutRule rule = ruleFor(*m_pairs[example], names);
        const Shape& shape = m_pairs[example]->b->shape;
        std::vector<std::int64_t> sizes(shape.begin(), shape.end());
        bool needsShape = false;
        bool isException = false;
        for (const auto& [a, b] : partners) {
            const std::optional<std::size_t> same = exampleLike(example, a, b);
            const auto [first, last] = m_examplesOf.equal_range({a, b});
            for (auto other = first; !same && other != last; ++other)
                m_states[other->second] = State::NeedsException;
            if (!same)
                continue;
            isException |= std::exchange(m_states[*same], State::Written) == State::NeedsException;
            const TensorPair& pair = *m_pairs[*same];
            needsShape |= statesShapeOf(pair);
            for (std::size_t axis = 0; axis < sizes.size(); ++axis)
                sizes[axis] = pair.b->shape[axis] == shape[axis] ? sizes[axis] : -1;
        }
        if (needsShape)
            rule.stored.shape = sizes;
        if (isException)
            m_exceptions.push_back(std::move(rule));
        else
            m_rules.emplace_back(example, std::move(rule));
    }

    const Comparison& m_comparison;
    bool m_holdsWeights;
    std::array<Side, 2> m_sides;
    std::array<NameIndex, 2> m_names;
    /// The names that the selection has not left out.
    std::array<std::unordered_set<std::string_view>, 2> m_inPlay;
    std::unordered_map<std::string_view, std::vector<const TensorPair*>> m_pairsOfB;

    // These three have an entry for each pair.
    std::vector<const TensorPair*> m_pairs;
    std::vector<ExamplePair> m_examples;
    std::vector<State> m_states;

    std::multimap<std::pair<std::size_t, std::size_t>, std::size_t> m_examplesOf;
    std::vector<std::pair<std::size_t, LayoutRule>> m_rules;
    std::vector<LayoutRule> m_exceptions;
};

/// A pattern for each module whose layers are all among the names, and otherwise one for each name.
std::vector<NamePattern> patternsOfExactly(const std::vector<std::string_view>& names, const Checkpoint& checkpoint)
{
    std::vector<std::string_view> all;
    all.reserve(checkpoint.tensors.size());
    for (const Tensor& tensor : checkpoint.tensors)
        all.emplace_back(tensor.name);
    const NameIndex index(all);
    const std::unordered_set<std::string_view> wanted(names.begin(), names.end());
    std::map<std::string, bool> isExactByText;
    std::vector<NamePattern> patterns;
    for (const std::string_view name : names) {
        const NamePattern wide = NamePattern::forAllLayersOf(name);
        const auto [known, isNew] = isExactByText.emplace(wide.text(), false);
        if (isNew)
            known->second = std::ranges::all_of(index.withSkeleton(wide.skeleton), [&](std::size_t i) {
                return !wide.match(index[i]) || wanted.contains(all[i]);
            });
        if (!known->second)
            patterns.push_back(NamePattern::exactly(NumberedName::of(name)));
        else if (isNew)
            patterns.push_back(wide);
    }
    return patterns;
}

/// A pair is ignored if either name is. Without the rules that made that pair, the other name needs ignoring too.
void ignoreLostPartners(const Comparison& judged, Selection& selection)
{
    for (const std::size_t side : {0, 1}) {
        const TensorList& unpaired = side == 0 ? judged.onlyA : judged.onlyB;
        std::unordered_set<const Tensor*> inPlay(unpaired.begin(), unpaired.end());
        const TensorList& incidental = side == 0 ? judged.incidentalA : judged.incidentalB;
        inPlay.insert(incidental.begin(), incidental.end());
        for (const TensorPair& pair : judged.pairs)
            inPlay.insert(side == 0 ? pair.a : pair.b);
        for (const Tensor& tensor : (side == 0 ? judged.a : judged.b)->tensors) {
            if (isInGroup(tensor.name, side == 0 ? judged.options.rootA : judged.options.rootB) &&
                !inPlay.contains(&tensor) && judged.options.selection.matches(tensor.name))
                selection.exclude.push_back(literalGlob(tensor.name));
        }
    }
}

} // namespace

std::vector<LayoutRule> layoutRulesOf(const Comparison& comparison, std::span<const TensorPair> pairs)
{
    return RuleWriter(comparison, pairs).write();
}

CompareOptions optionsAsFound(const Comparison& judged)
{
    CompareOptions options = judged.options;
    options.manualPairs.clear();
    options.renames.clear();
    options.matchValues = false;
    Comparison withAllParts = judged;
    std::ranges::copy(judged.ignoredParts, std::back_inserter(withAllParts.pairs));
    options.layouts = layoutRulesOf(withAllParts, withAllParts.pairs);
    ignoreLostPartners(judged, options.selection);

    std::array<std::vector<std::string_view>, 2> unpaired;
    for (const std::size_t side : {0, 1}) {
        for (const Tensor* tensor : side == 0 ? judged.onlyA : judged.onlyB)
            unpaired[side].emplace_back(tensor->name);
        for (const Tensor* tensor : side == 0 ? judged.incidentalA : judged.incidentalB)
            unpaired[side].emplace_back(tensor->name);
    }
    // B does not store the names that it has dropped as tied.
    for (const TensorPair& pair : judged.pairs) {
        if (pair.droppedNameA.empty() && !pair.droppedNameB.empty())
            unpaired[0].emplace_back(pair.a->name);
    }
    options.onlyInA = patternsOfExactly(unpaired[0], *judged.a);
    options.onlyInB = patternsOfExactly(unpaired[1], *judged.b);
    return options;
}

} // namespace tl
