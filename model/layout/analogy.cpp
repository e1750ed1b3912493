#include "model/layout/analogy.h"

#include "model/core/error.h"
#include <algorithm>
#include <set>
#include <span>

namespace tl {
namespace {

/// Which number of A's name goes with which of B's. The call counts as one more number, after the others.
using NumberLinks = std::vector<std::pair<std::size_t, std::size_t>>;

/// Which numbers without a link become `{*}`. A running number, as numbered files have, is unique among its kind.
enum class Loosening : std::uint8_t { None, Unique, All };

/// For A and for B.
constexpr std::array<std::pair<Loosening, Loosening>, 5> loosenings{{{Loosening::None, Loosening::None},
                                                                     {Loosening::Unique, Loosening::Unique},
                                                                     {Loosening::All, Loosening::Unique},
                                                                     {Loosening::Unique, Loosening::All},
                                                                     {Loosening::All, Loosening::All}}};

/// Every way to link numbers that keeps their order.
void extendLinks(NumberLinks& links, std::size_t countA, std::size_t countB, std::vector<NumberLinks>& found)
{
    found.push_back(links);
    for (std::size_t a = links.empty() ? 0 : links.back().first + 1; a < countA; ++a) {
        for (std::size_t b = links.empty() ? 0 : links.back().second + 1; b < countB; ++b) {
            links.emplace_back(a, b);
            extendLinks(links, countA, countB, found);
            links.pop_back();
        }
    }
}

/// A side without repeated calls may count its steps in the names.
std::vector<NumberLinks> linksBetween(std::size_t countA, std::size_t countB, bool aHasCalls, bool bHasCalls)
{
    constexpr std::size_t mostNumbers = 4;
    std::vector<NumberLinks> ofNumbers;
    NumberLinks start;
    extendLinks(start, std::min(countA, mostNumbers), std::min(countB, mostNumbers), ofNumbers);
    std::vector<NumberLinks> all;
    for (const NumberLinks& links : ofNumbers) {
        const auto addWith = [&](std::size_t a, std::size_t b) {
            if (std::ranges::none_of(links, [&](const auto& link) { return link.first == a || link.second == b; }))
                all.emplace_back(links).emplace_back(a, b);
        };
        addWith(countA, countB);
        if (aHasCalls || bHasCalls)
            all.push_back(links);
        for (std::size_t b = 0; aHasCalls && !bHasCalls && b < countB; ++b)
            addWith(countA, b);
        for (std::size_t a = 0; bHasCalls && !aHasCalls && a < countA; ++a)
            addWith(a, countB);
    }
    return all;
}

NumberSlot& slotAt(NamePattern& pattern, std::size_t position)
{
    return position < pattern.numberSlots.size() ? pattern.numberSlots[position] : pattern.call.value();
}

/// Leaves out the calls that go without saying.
void dropPlainCalls(PartnerPatterns& patterns)
{
    const NumberSlot first{.number = {1}};
    if (patterns.a.call == patterns.b.call && patterns.a.call->placeholder == "step")
        patterns.a.call = patterns.b.call = std::nullopt;
    else if (patterns.b.call == first)
        patterns.b.call.reset();
    else if (patterns.a.call == first)
        patterns.a.call.reset();
}

} // namespace

struct AnalogyFinder::Analogy {
    PartnerPatterns patterns;
    int anyNumbers = 0;
    /// The sum of what is added to placeholders.
    std::int64_t shift = 0;
    /// Its text and the kind of its example.
    std::string key;

    bool linksOnlyLayers() const
    {
        const std::vector<NumberSlot>& ofA = patterns.a.numberSlots;
        return anyNumbers == 0 && shift == 0 && !ofA.empty() && !ofA.front().isFixed() &&
               std::all_of(ofA.begin() + 1, ofA.end(), std::mem_fn(&NumberSlot::isFixed));
    }

    bool namesOneTensor() const
    {
        return anyNumbers == 0 && std::ranges::all_of(patterns.a.numberSlots, &NumberSlot::isFixed) &&
               std::ranges::all_of(patterns.b.numberSlots, &NumberSlot::isFixed);
    }
};

struct AnalogyFinder::Trial {
    const Analogy* analogy;
    PartnerPatterns::Partners partners;
    std::int64_t supporters = 0;
    std::int64_t contradictions = 0;
    std::int64_t extensions = 0;

    /// Layers that split evenly between two partners cannot all be right, so either half may set the rule.
    bool isBorneOut() const
    {
        return supporters > contradictions ||
               (supporters == contradictions && supporters != 0 && analogy->linksOnlyLayers());
    }

    auto rank() const
    {
        // Numbers that agree say more than an order that does, even if a few layers are out of place.
        const bool followsNumbers =
            analogy->anyNumbers == 0 && (supporters > 1 || (contradictions != 0 && analogy->linksOnlyLayers()));
        return std::tuple(followsNumbers, supporters - contradictions, extensions != 0, -analogy->anyNumbers,
                          extensions, -analogy->shift);
    }
};

AnalogyFinder::AnalogyFinder(const NameIndex& a, const NameIndex& b, bool usesAnyNumber)
    : m_names{&a, &b}, m_usesAnyNumber(usesAnyNumber)
{
}

const std::vector<AnalogyFinder::Column>& AnalogyFinder::columnsOf(std::size_t side, const std::string& skeleton)
{
    const auto [entry, isNew] = m_columns[side].try_emplace(skeleton, std::ranges::count(skeleton, '0'));
    std::vector<Column>& columns = entry->second;
    for (std::size_t i = 0; isNew && i < columns.size(); ++i) {
        std::set<std::int64_t> seen;
        for (const std::size_t position : m_names[side]->withSkeleton(skeleton)) {
            const NameNumber& number = (*m_names[side])[position].numbers[i];
            columns[i].isUnique &= seen.insert(number.value).second;
            columns[i].paddedWidth = std::max(columns[i].paddedWidth, number.paddedWidth);
        }
    }
    return columns;
}

std::vector<AnalogyFinder::Analogy> AnalogyFinder::analogiesOf(const ExamplePair& example)
{
    const std::array names{&(*m_names[0])[example.a], &(*m_names[1])[example.b]};
    const std::array columns{&columnsOf(0, names[0]->skeleton), &columnsOf(1, names[1]->skeleton)};
    const auto widthAt = [&](std::size_t side, std::size_t i) {
        return i < columns[side]->size() ? (*columns[side])[i].paddedWidth : 0;
    };
    const auto loosen = [&](NamePattern& pattern, std::size_t side, Loosening loosening) {
        int count = 0;
        for (std::size_t i = 0; loosening != Loosening::None && i <= pattern.numberSlots.size(); ++i) {
            const bool isCall = i == pattern.numberSlots.size();
            const bool isUnique = !isCall && (*columns[side])[i].isUnique;
            const bool varies = !isCall || m_names[side]->hasRepeatedCalls();
            if (slotAt(pattern, i).isFixed() && varies && (loosening == Loosening::All || isUnique)) {
                slotAt(pattern, i) = {std::string(NumberSlot::anyNumber)};
                ++count;
            }
        }
        return count;
    };

    std::vector<Analogy> analogies;
    for (const NumberLinks& links : linksBetween(names[0]->numbers.size(), names[1]->numbers.size(),
                                                 m_names[0]->hasRepeatedCalls(), m_names[1]->hasRepeatedCalls())) {
        Analogy linked{{NamePattern::exactly(*names[0]), NamePattern::exactly(*names[1])}};
        for (std::size_t k = 0; k < links.size(); ++k) {
            const auto [i, j] = links[k];
            const bool isCall = i == names[0]->numbers.size() || j == names[1]->numbers.size();
            const std::string word = isCall ? "step" : std::string(1, "nmkj"[k]);
            const std::int64_t offset =
                slotAt(linked.patterns.b, j).number.value - slotAt(linked.patterns.a, i).number.value;
            slotAt(linked.patterns.a, i) = {word, {0, widthAt(0, i)}};
            slotAt(linked.patterns.b, j) = {word, {offset, widthAt(1, j)}};
            linked.shift += std::abs(offset);
        }
        std::set<std::pair<int, int>> tried;
        for (const auto& [ofA, ofB] : std::span(loosenings).first(m_usesAnyNumber ? loosenings.size() : 1)) {
            Analogy analogy = linked;
            const std::pair counts{loosen(analogy.patterns.a, 0, ofA), loosen(analogy.patterns.b, 1, ofB)};
            if (!tried.insert(counts).second || analogy.shift > UINT16_MAX)
                continue;
            analogy.anyNumbers = counts.first + counts.second;
            dropPlainCalls(analogy.patterns);
            analogy.key = analogy.patterns.a.text() + '=' + analogy.patterns.b.text() + '=' + example.kind;
            analogies.push_back(std::move(analogy));
        }
    }
    return analogies;
}

std::optional<AnalogyFinder::Trial> AnalogyFinder::tryOut(const Analogy& analogy, std::size_t position,
                                                          const ExamplePair& example, const AnalogyClient& client)
{
    if (m_refuted.contains(analogy.key))
        return std::nullopt;
    Trial trial{&analogy, analogy.patterns.partnersIn(*m_names[0], *m_names[1])};
    bool holds = std::ranges::binary_search(trial.partners, std::pair(example.a, example.b));
    for (auto partners = trial.partners.begin(); holds && partners != trial.partners.end(); ++partners) {
        const Evidence evidence = client.weigh(position, partners->first, partners->second);
        trial.supporters += evidence == Evidence::Supports ? 1 : 0;
        trial.contradictions += evidence == Evidence::Contradicts ? 1 : 0;
        trial.extensions += evidence == Evidence::Extends ? 1 : 0;
        holds = evidence != Evidence::Forbids;
    }
    if (holds && trial.isBorneOut())
        return trial;
    m_refuted.insert(analogy.key);
    return std::nullopt;
}

void AnalogyFinder::generalize(const std::vector<ExamplePair>& examples, const AnalogyClient& client,
                               const std::stop_token& stop)
{
    const auto familyOf = [&](const ExamplePair& example) {
        return (*m_names[0])[example.a].skeleton + '=' + (*m_names[1])[example.b].skeleton + '=' + example.kind;
    };
    const std::hash<std::string> hash;
    std::unordered_map<std::size_t, std::size_t> votes;
    std::unordered_map<std::string, std::size_t> familySizes;
    std::vector<std::vector<std::size_t>> ballots(examples.size());
    for (std::size_t i = 0; i < examples.size(); ++i) {
        throwIfStopped(stop);
        ++familySizes[familyOf(examples[i])];
        for (const Analogy& analogy : analogiesOf(examples[i])) {
            ++votes[hash(analogy.key)];
            // A `{*}` fits the odd one out as well as any other.
            if (analogy.anyNumbers == 0)
                ballots[i].push_back(hash(analogy.key));
        }
    }
    std::vector<std::pair<std::int64_t, std::size_t>> order;
    for (std::size_t i = 0; i < examples.size(); ++i) {
        std::size_t most = 0;
        for (const std::size_t ballot : ballots[i])
            most = std::max(most, votes[ballot]);
        order.emplace_back(-static_cast<std::int64_t>(most), i);
    }
    std::ranges::sort(order);

    for (const auto& [rank, i] : order) {
        throwIfStopped(stop);
        if (!client.isOpen(i))
            continue;
        const ExamplePair& example = examples[i];
        const std::vector<Analogy> analogies = analogiesOf(example);
        std::optional<Trial> best;
        for (const Analogy& analogy : analogies) {
            // A trial walks all the names of the family, so only a rule with a fair share of its votes gets one.
            constexpr std::size_t smallestShare = 32;
            const std::size_t count = votes[hash(analogy.key)];
            const bool isRare = count * smallestShare < familySizes[familyOf(example)] && !analogy.namesOneTensor();
            if (isRare || (count == 1 && analogy.shift > 1))
                continue;
            if (std::optional<Trial> trial = tryOut(analogy, i, example, client);
                trial && (!best || trial->rank() > best->rank()))
                best = std::move(trial);
        }
        if (best && (best->partners.size() > 1 || best->analogy->namesOneTensor())) {
            client.adopt(i, best->analogy->patterns, best->partners);
            continue;
        }
        PartnerPatterns exact{NamePattern::exactly((*m_names[0])[example.a]),
                              NamePattern::exactly((*m_names[1])[example.b])};
        if (!m_names[0]->hasRepeatedCalls() && !m_names[1]->hasRepeatedCalls())
            exact.a.call = exact.b.call = std::nullopt;
        client.adopt(i, exact, {{example.a, example.b}});
    }
}

} // namespace tl
