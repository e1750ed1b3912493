#include "model/compare/pairing.h"

#include "model/compare/order.h"
#include "model/compare/rules.h"
#include "model/compare/value_matching.h"
#include "model/core/display.h"
#include "model/tensor/naming.h"
#include <algorithm>
#include <unordered_map>

namespace tl {
namespace {

struct NamedTensor {
    /// Null once it has a partner.
    const Tensor* tensor;
    /// Its name within the group that is compared.
    std::string_view name;
};

using Side = std::vector<NamedTensor>;
/// What to match each entry of a side by. An empty key matches nothing.
using Keys = std::vector<std::string>;

Side sideOf(const Checkpoint& checkpoint, const std::string& root)
{
    Side side;
    for (const Tensor& tensor : checkpoint.tensors) {
        if (isInGroup(tensor.name, root))
            side.push_back({&tensor, relativeName(tensor.name, root)});
    }
    if (side.empty() && !root.empty())
        throw Error("there is no group named '" + root + "'", checkpoint.path);
    return side;
}

template <class KeyOf>
Keys keysOf(const Side& side, KeyOf keyOf)
{
    Keys keys;
    keys.reserve(side.size());
    for (const NamedTensor& entry : side)
        keys.push_back(keyOf(std::string(entry.name)));
    return keys;
}

/// The keys without none, one, two… of the leading parts that all of them share.
std::vector<Keys> withSharedPartsDropped(Keys keys)
{
    constexpr std::size_t mostParts = 4;
    std::vector<Keys> variants{keys};
    while (!keys.empty() && variants.size() <= mostParts) {
        const std::string part = keys.front().substr(0, keys.front().find('.') + 1);
        if (part.empty() || !std::ranges::all_of(keys, [&](const std::string& key) { return key.starts_with(part); }))
            break;
        for (std::string& key : keys)
            key.erase(0, part.size());
        variants.push_back(keys);
    }
    return variants;
}

class Pairer {
public:
    explicit Pairer(Comparison& comparison)
        : m_comparison(comparison),
          m_options(comparison.options),
          m_a(sideOf(*comparison.a, m_options.rootA)),
          m_b(sideOf(*comparison.b, m_options.rootB))
    {
    }

    void pairByNames()
    {
        for (const auto& [nameA, nameB] : m_options.manualPairs) {
            const auto only = [](const Side& side, const std::string& name) {
                return std::ranges::find(side, name,
                                         [](const NamedTensor& entry) {
                                             return entry.tensor != nullptr ? entry.tensor->name : std::string_view();
                                         }) -
                       side.begin();
            };
            if (const auto [i, j] = std::pair(only(m_a, nameA), only(m_b, nameB));
                i < std::ssize(m_a) && j < std::ssize(m_b))
                link({{i, j}}, "paired by hand");
        }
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
        if (m_comparison.pairs.size() == std::min(m_a.size(), m_b.size()))
            return;
        const auto bare = [&](const std::string& name) { return withoutWrappers(rename(withoutWrappers(name))); };
        link(matches(keysOf(m_a, withoutWrappers), keysOf(m_b, withoutWrappers)), "paired without wrapper prefixes");
        pairWithoutSharedPrefixes(keysOf(m_a, bare), keysOf(m_b, bare));
    }

    void applySelection()
    {
        const Selection& selection = m_options.selection;
        const Selection included{.include = selection.include};
        const Selection notExcluded{.exclude = selection.exclude};
        std::erase_if(m_comparison.pairs, [&](const TensorPair& pair) {
            return !(included.matches(pair.a->name) || included.matches(pair.b->name)) ||
                   !notExcluded.matches(pair.a->name) || !notExcluded.matches(pair.b->name);
        });
        for (const auto& [side, rest] : {std::pair(&m_a, &m_comparison.onlyA), {&m_b, &m_comparison.onlyB}}) {
            for (const NamedTensor& entry : *side) {
                if (entry.tensor != nullptr && selection.matches(entry.tensor->name))
                    rest->push_back(entry.tensor);
            }
        }
    }

private:
    using Matches = std::vector<std::pair<std::size_t, std::size_t>>;

    Matches matches(const Keys& a, const Keys& b) const
    {
        std::unordered_map<std::string_view, std::size_t> free;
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
            TensorPair& pair = m_comparison.pairs.emplace_back(
                TensorPair{std::exchange(m_a[i].tensor, nullptr), std::exchange(m_b[j].tensor, nullptr)});
            if (!note.empty())
                pair.notes.push_back(note);
        }
    }

    void pairWithoutSharedPrefixes(const Keys& a, const Keys& b)
    {
        Matches best;
        const std::vector<Keys> variantsB = withSharedPartsDropped(b);
        for (const Keys& variantA : withSharedPartsDropped(a)) {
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
    std::vector<TensorPair>& pairs = comparison.pairs;
    const std::size_t named = pairs.size();
    if (pairs.empty() && comparison.onlyA.size() == 1 && comparison.onlyB.size() == 1) {
        pairs.push_back({.a = comparison.onlyA.front(),
                         .b = comparison.onlyB.front(),
                         .notes = {"paired as the only tensor of each side"}});
    } else if (comparison.options.matchValues) {
        for (const ValueMatch& match : matchByValues(comparison.onlyA, comparison.onlyB, stop))
            pairs.push_back({.a = match.a, .b = match.b, .notes = {"paired by values"}});
    }
    for (const TensorPair& pair : std::span(pairs).subspan(named)) {
        std::erase(comparison.onlyA, pair.a);
        std::erase(comparison.onlyB, pair.b);
    }
}

const Tensor* findMask(const Comparison& comparison)
{
    const std::string& name = comparison.options.mask;
    if (name.empty())
        return nullptr;
    const Tensor* mask = comparison.a->find(name) != nullptr ? comparison.a->find(name) : comparison.b->find(name);
    if (mask == nullptr || !mask->unavailable.empty())
        throw Error(mask == nullptr ? "neither side has this tensor to use as the mask" : mask->unavailable,
                    comparison.a->path, name);
    return mask;
}

} // namespace

Comparison pairTensors(CheckpointPtr a, CheckpointPtr b, CompareOptions options, const std::stop_token& stop)
{
    Comparison comparison{.a = std::move(a), .b = std::move(b), .options = std::move(options)};
    comparison.mask = findMask(comparison);
    Pairer pairer(comparison);
    pairer.pairByNames();
    pairer.applySelection();
    pairTheRest(comparison, stop);
    std::ranges::sort(comparison.pairs, {}, &TensorPair::a);
    orderPairs(comparison);
    const bool hasTolerance = comparison.options.atol || comparison.options.rtol;
    comparison.rule = comparison.options.rule.value_or(hasTolerance ? Rule::Allclose : defaultRule(comparison));
    return comparison;
}

} // namespace tl
