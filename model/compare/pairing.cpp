#include "model/compare/pairing.h"

#include "model/compare/axis_orders.h"
#include "model/compare/converted_pairs.h"
#include "model/compare/coverage.h"
#include "model/compare/idle_options.h"
#include "model/compare/layout_rules.h"
#include "model/compare/order.h"
#include "model/compare/parts.h"
#include "model/compare/precision.h"
#include "model/compare/rules.h"
#include "model/compare/tied_pairs.h"
#include "model/compare/transposed_matrices.h"
#include "model/compare/value_matching.h"
#include "model/core/display.h"
#include "model/layout/assembly.h"
#include "model/tensor/naming.h"
#include <algorithm>
#include <fmt/core.h>
#include <unordered_map>
#include <unordered_set>

namespace tl {
namespace {

/// What to match each entry of a side by. An empty key matches nothing.
using Keys = std::vector<std::string>;

template <class KeyOf>
Keys keysOf(const Side& side, KeyOf keyOf)
{
    Keys keys;
    keys.reserve(side.size());
    for (const NamedTensor& entry : side)
        keys.push_back(keyOf(std::string(entry.name)));
    return keys;
}

/// The keys without none, one, two… of the leading parts that all of a side's stored tensors share.
std::vector<Keys> withSharedPartsDropped(Keys keys, const Side& side)
{
    constexpr std::size_t mostParts = 4;
    const std::span stored(keys.data(), std::ranges::count(side, std::string_view(), &NamedTensor::droppedName));
    std::vector<Keys> variants{keys};
    while (!stored.empty() && variants.size() <= mostParts) {
        const std::string part = keys.front().substr(0, keys.front().find('.') + 1);
        const auto hasPart = [&](const std::string& key) { return key.starts_with(part); };
        if (part.empty() || !std::ranges::all_of(stored, hasPart))
            break;
        for (std::string& key : keys)
            key.erase(0, hasPart(key) ? part.size() : 0);
        variants.push_back(keys);
    }
    return variants;
}

/// The name that PEFT would save a tensor of its model under. The trained copy of a module takes the module's name.
std::string adapterKey(const std::string& name)
{
    const std::string bare = withoutTrainingWrappers(name);
    if (!bare.starts_with("base_model.model."))
        return mentions(bare, {".modules_to_save"}) ? "" : savedAdapterName(bare).value_or("");
    return savedAdapterName(bare).value_or(bare);
}

/// Gives their number.
std::size_t dropIgnoredPairs(Comparison& comparison, const Selection& selection)
{
    const auto isIgnored = [&](const TensorPair& pair) { return !selection.matchesPair(pair.nameA(), pair.nameB()); };
    std::ranges::copy_if(comparison.pairs, std::back_inserter(comparison.ignoredParts),
                         [&](const TensorPair& pair) { return pair.layout.has<SliceStep>() && isIgnored(pair); });
    return std::erase_if(comparison.pairs, isIgnored);
}

class Pairer {
public:
    explicit Pairer(Comparison& comparison)
        : m_comparison(comparison),
          m_options(comparison.options),
          m_a(sideOf(*comparison.a, m_options.rootA)),
          m_b(sideOf(*comparison.b, m_options.rootB))
    {
        if (m_a.empty() || m_b.empty() || !storesNothing(m_a) || !storesNothing(m_b))
            return;
        comparison.warnings.push_back(
            fmt::format("neither file stores anything in the group '{}', which is taken to be tied to '{}'",
                        m_options.rootA, m_a.front().tensor->name));
    }

    void pairByHand()
    {
        if (m_options.manualPairs.empty())
            return;
        const Positions inA = positionsByName(m_a);
        const Positions inB = positionsByName(m_b);
        for (const auto& [nameA, nameB] : m_options.manualPairs) {
            std::string fault;
            if (!inA.contains(nameA))
                fault = "A has no tensor named " + nameA;
            else if (!inB.contains(nameB))
                fault = "B has no tensor named " + nameB;
            else if (m_a[inA.at(nameA)].tensor == nullptr || m_b[inB.at(nameB)].tensor == nullptr)
                fault = "one of the two is already in an earlier pair";
            else
                link({{inA.at(nameA), inB.at(nameB)}}, "paired by hand");
            if (!fault.empty())
                m_comparison.warnings.push_back(fmt::format("'{}' is not paired with '{}': {}", nameA, nameB, fault));
        }
    }

    void pairByLayoutRules()
    {
        if (m_options.layouts.empty())
            return;
        const std::array whole{sideOf(*m_comparison.a, m_options.rootA), sideOf(*m_comparison.b, m_options.rootB)};
        const auto areFree = [&](std::size_t i, std::size_t j) {
            return m_a[i].tensor != nullptr && m_b[j].tensor != nullptr;
        };
        // A saved rule that repeats a step of the architecture must be judged as that step is.
        Comparison unruled{.a = m_comparison.a, .b = m_comparison.b};
        std::map<std::pair<std::size_t, std::size_t>, ConvertedPair> converted;
        for (const ConvertedPair& pair : pairByArchitecture(whole[0], whole[1], unruled))
            converted.emplace(std::pair(pair.a, pair.b), pair);
        for (const auto& [i, j, rule] : applyLayoutRules(whole, areFree, m_comparison)) {
            // A fused tensor is in several pairs.
            m_a[i] = whole[0][i];
            m_b[j] = whole[1][j];
            link({{i, j}}, rule->certainty == Certainty::ByShape ? "paired by shape alone, as a rule says"
                                                                 : "paired by a layout rule");
            TensorPair& pair = m_comparison.pairs.back();
            pair.layout = rule->layout;
            pair.isLaidOutByPairing = !rule->layout.isEmpty();
            pair.certainty = rule->certainty;
            if (const auto same = converted.find({i, j});
                same != converted.end() && same->second.layout == rule->layout) {
                pair.isConverted = true;
                pair.dropsPadding = same->second.dropsPadding;
                m_comparison.architecture = unruled.architecture;
            }
        }
    }

    void pairAsConverted()
    {
        const std::vector<ConvertedPair> found = pairByArchitecture(m_a, m_b, m_comparison);
        const std::array unpaired{found.empty() ? Side() : m_a, found.empty() ? Side() : m_b};
        for (const ConvertedPair& converted : found) {
            // A stack of experts is in several pairs.
            m_a[converted.a] = unpaired[0][converted.a];
            m_b[converted.b] = unpaired[1][converted.b];
            link({{converted.a, converted.b}},
                 converted.dropsPadding ? "the converter drops the rows past the vocabulary" : "");
            TensorPair& pair = m_comparison.pairs.back();
            pair.layout = converted.layout;
            pair.isLaidOutByPairing = pair.isConverted = true;
            pair.dropsPadding = converted.dropsPadding;
        }
    }

    void pairByNames()
    {
        const auto rename = [&](const std::string& name) { return renamed(name, m_options.renames); };
        const auto renameIfChanged = [&](const std::string& name) {
            return rename(name) == name ? std::string() : rename(name);
        };
        const Keys plainA = keysOf(m_a, std::identity());
        const Keys plainB = keysOf(m_b, std::identity());
        if (!m_options.renames.empty()) {
            // The rules may be written for either side, or bring both to a third form.
            const Keys renamedA = keysOf(m_a, renameIfChanged);
            const Keys renamedB = keysOf(m_b, renameIfChanged);
            const Matches forA = matches(renamedA, plainB);
            const Matches forB = matches(plainA, renamedB);
            link(forA.size() > forB.size() ? forA : forB, "paired by a rename rule");
            link(matches(plainA, plainB), {});
            link(matches(renamedA, renamedB), "paired by a rename rule");
        }
        link(matches(plainA, plainB), {});
        if (std::ranges::none_of(m_a, &NamedTensor::tensor) || std::ranges::none_of(m_b, &NamedTensor::tensor))
            return;
        const auto bare = [&](const std::string& name) { return withoutWrappers(rename(withoutWrappers(name))); };
        const auto linkBy = [&](auto keyOf, const char* note) {
            link(matches(keysOf(m_a, keyOf), keysOf(m_b, keyOf)), note);
        };
        linkBy(withoutTrainingWrappers, "paired without wrapper prefixes");
        linkBy(adapterKey, "paired without the name of the adapter");
        linkBy(withoutWrappers, "paired without wrapper prefixes");
        pairWithoutSharedPrefixes(keysOf(m_a, bare), keysOf(m_b, bare));
    }

    void applySelection(const Selection& selection)
    {
        const auto isIgnored = [&](const TensorPair& pair) {
            return !selection.matchesPair(pair.nameA(), pair.nameB());
        };
        std::unordered_set<const Tensor*> leftOut;
        for (const auto& [side, rest] : {std::pair(&m_a, &m_comparison.onlyA), {&m_b, &m_comparison.onlyB}}) {
            for (const NamedTensor& entry : *side) {
                if (entry.tensor == nullptr || !entry.droppedName.empty())
                    continue;
                if (selection.matches(entry.tensor->name))
                    rest->push_back(entry.tensor);
                else
                    leftOut.insert(entry.tensor);
            }
        }
        // A name that neither file has is not counted, and cannot stand in for a tensor that is left out.
        std::erase_if(m_comparison.pairs, [&](const TensorPair& pair) {
            return isTiedOnBothSides(pair) && (isIgnored(pair) || leftOut.contains(pair.a) || leftOut.contains(pair.b));
        });
        m_comparison.ignored = leftOut.size() + dropIgnoredPairs(m_comparison, selection);
    }

private:
    using Matches = std::vector<std::pair<std::size_t, std::size_t>>;
    using Positions = std::unordered_map<std::string_view, std::size_t>;

    static Positions positionsByName(const Side& side)
    {
        Positions positions;
        for (std::size_t i = 0; i < side.size(); ++i)
            positions.emplace(side[i].wholeName(), i);
        return positions;
    }

    Matches matches(const Keys& a, const Keys& b) const
    {
        Positions free;
        for (std::size_t j = 0; j < b.size(); ++j) {
            if (m_b[j].tensor != nullptr && (!b[j].empty() || m_b[j].name.empty()))
                free.emplace(b[j], j);
        }
        Matches found;
        for (std::size_t i = 0; i < a.size() && !free.empty(); ++i) {
            if (m_a[i].tensor == nullptr || (a[i].empty() && !m_a[i].name.empty()))
                continue;
            if (const auto partner = free.extract(a[i]))
                found.emplace_back(i, partner.mapped());
        }
        return found;
    }

    void link(const Matches& found, const std::string& note)
    {
        for (const auto& [i, j] : found) {
            TensorPair& pair =
                m_comparison.pairs.emplace_back(TensorPair{.a = std::exchange(m_a[i].tensor, nullptr),
                                                           .b = std::exchange(m_b[j].tensor, nullptr),
                                                           .droppedNameA = std::string(m_a[i].droppedName),
                                                           .droppedNameB = std::string(m_b[j].droppedName)});
            if (!note.empty())
                pair.notes.push_back(note);
            if (!pair.droppedNameA.empty())
                pair.notes.push_back("tied in A to " + pair.a->name);
            if (!pair.droppedNameB.empty())
                pair.notes.push_back("tied in B to " + pair.b->name);
        }
    }

    void pairWithoutSharedPrefixes(const Keys& a, const Keys& b)
    {
        Matches best;
        const std::vector<Keys> variantsB = withSharedPartsDropped(b, m_b);
        for (const Keys& variantA : withSharedPartsDropped(a, m_a)) {
            for (const Keys& variantB : variantsB) {
                if (Matches found = matches(variantA, variantB); found.size() > best.size())
                    best = std::move(found);
            }
        }
        link(best, "paired without a prefix");
    }

    Comparison& m_comparison;
    const CompareOptions& m_options;
    Side m_a;
    Side m_b;
};

void pairTheRest(Comparison& comparison, const std::stop_token& stop)
{
    if (comparison.pairs.empty() && comparison.onlyA.size() == 1 && comparison.onlyB.size() == 1) {
        comparison.pairs.push_back({.a = std::exchange(comparison.onlyA, {}).front(),
                                    .b = std::exchange(comparison.onlyB, {}).front(),
                                    .notes = {"paired as the only tensor of each side"}});
    } else if (comparison.options.matchValues) {
        pairByValues(comparison, stop);
    }
}

/// What the pairs, all together, show of how B is laid out.
struct Structure {
    MatrixCensus matrices;
    AxisOrderCensus axisOrders;
    TensorCoverage coverage;

    void add(std::span<const TensorPair> pairs)
    {
        matrices.add(pairs);
        axisOrders.add(pairs);
        coverage.add(pairs);
    }
};

void keepIncluded(Comparison& comparison)
{
    const Selection& selection = comparison.options.selection;
    comparison.ignored += dropIgnoredPairs(comparison, selection);
    for (TensorList* unpaired :
         {&comparison.onlyA, &comparison.onlyB, &comparison.incidentalA, &comparison.incidentalB})
        comparison.ignored +=
            std::erase_if(*unpaired, [&](const Tensor* tensor) { return !selection.matches(tensor->name); });
}

/// In A's order. The parts of one tensor go in B's order if that is recorded, and otherwise as they lie.
void sortPairs(Comparison& comparison)
{
    std::ranges::stable_sort(comparison.pairs, {}, [&](const TensorPair& pair) {
        const AxisPart part = firstPartOf(pair.a->shape, pair.layout.a).value_or(AxisPart());
        return std::tuple(pair.a, std::string_view(pair.droppedNameA), comparison.b->orderIsRecorded ? 0 : part.start,
                          pair.b);
    });
}

/// Takes A's tensor of that name, or B's if A has none that can be read.
void findMask(Comparison& comparison, const std::stop_token& stop)
{
    const std::string& name = comparison.options.mask;
    if (name.empty())
        return;
    const std::array candidates{comparison.a->find(name), comparison.b->find(name)};
    if (candidates[0] == nullptr && candidates[1] == nullptr)
        throw Error("neither side has this tensor to use as the mask", comparison.a->path, name);
    for (const Tensor* tensor : candidates) {
        try {
            if (tensor != nullptr && !comparison.mask)
                comparison.mask = readMask(*tensor, stop);
        } catch (const Error& error) {
            comparison.errors.push_back(error);
        }
    }
    if (!comparison.mask)
        comparison.warnings.push_back(fmt::format("the mask '{}' cannot be read, so nothing is masked", name));
    else if (comparison.mask->isAdditive)
        comparison.warnings.push_back(fmt::format(
            "the mask '{}' is taken as additive: it leaves out its very negative places, and keeps its zeros", name));
}

void applyLimits(Comparison& comparison)
{
    for (const ErrorLimit& limit : comparison.options.limits) {
        for (TensorPair& pair : comparison.pairs) {
            if (pair.matches(limit.pattern))
                pair.limit = limit.relL2;
        }
    }
}

} // namespace

Comparison pairTensors(CheckpointPtr a, CheckpointPtr b, CompareOptions options, const std::stop_token& stop)
{
    options.validate();
    Comparison comparison{.a = std::move(a), .b = std::move(b), .options = std::move(options)};
    findMask(comparison, stop);
    Pairer pairer(comparison);
    pairer.pairByHand();
    pairer.pairByLayoutRules();
    pairer.pairAsConverted();
    pairer.pairByNames();
    // Before the selection, or a name that neither file has could stand in for the tensor that it leaves out.
    dropRepeatedTies(comparison.pairs);
    // What the pairs show of B's structure holds whichever of them are selected.
    Structure structure{MatrixCensus(comparison)};
    structure.add(comparison.pairs);
    // A tensor's partner need not be included itself, so the values must find it first.
    const Selection& selection = comparison.options.selection;
    const bool includesLater = comparison.options.matchValues && !selection.include.empty();
    pairer.applySelection(includesLater ? Selection{.exclude = selection.exclude} : selection);
    keepOneNameOfEachTie(comparison.pairs, comparison.options);
    setIncidentalTensorsAside(comparison, stop);
    const std::size_t pairedByNames = comparison.pairs.size();
    pairTheRest(comparison, stop);
    structure.add(std::span(comparison.pairs).subspan(pairedByNames));
    if (includesLater)
        keepIncluded(comparison);
    if (comparison.options.matchValues && !selection.exclude.empty() &&
        structure.matrices.lacksEvidenceFor(comparison.pairs))
        structure.matrices.add(pairsOfOtherMatrices(comparison, stop));
    structure.matrices.transposeSquareOnes(comparison);
    structure.coverage.markPartialPairs(comparison.pairs);
    comparison.usualAxisOrders = structure.axisOrders.usualOrders();
    applyAcceptances(comparison);
    if (comparison.options.matchValues)
        confirmGuesses(comparison, stop);
    sortPairs(comparison);
    nameParts(comparison.pairs);
    orderPairs(comparison);
    applyLimits(comparison);
    const bool hasTolerance = comparison.options.atol || comparison.options.rtol;
    comparison.rule = comparison.options.rule.value_or(hasTolerance ? Rule::Allclose : defaultRule(comparison));
    findWhetherFollowed(comparison);
    accountForUnread(comparison);
    warnOfIdleOptions(comparison);
    warnOfUnknownPrecisions(comparison);
    return comparison;
}

} // namespace tl
