#include "model/compare/match_search.h"

#include "model/compare/alignment.h"
#include "model/compare/transposed_matrices.h"
#include "model/core/display.h"
#include "model/runtime/scheduler.h"
#include "model/tensor/naming.h"
#include "model/tensor/rearrange.h"
#include <algorithm>
#include <numeric>

namespace tl {
namespace {

/// Fewer values agree with some part of a tensor by chance.
constexpr std::uint64_t fewestElementsOfAPart = 8;
constexpr std::uint64_t fewestElementsToResemble = 32;
/// As many as a model has experts.
constexpr std::uint64_t mostFusedParts = 512;

/// With the transposition of a square matrix, which only its values can tell.
std::vector<Steps> ordersToTry(const Shape& target, const Shape& source)
{
    std::vector<Steps> orders = waysToAlign(target, source);
    if (holdSquareMatrix(target, source))
        orders.push_back(stepsTransposingSquare(source));
    return orders;
}

/// Where a part may start, if up to two parts come before it, one comes after it, or all have its length.
std::set<std::uint64_t> likelyStarts(std::uint64_t total, std::uint64_t length, const std::set<std::uint64_t>& lengths)
{
    const std::uint64_t last = total - length;
    std::set<std::uint64_t> starts{0, last};
    for (std::uint64_t start = 0; total % length == 0 && start < last; start += length)
        starts.insert(start);
    // What is left beside this part and the one or two others must be a part too, or several.
    const auto leavesWholeParts = [&](std::uint64_t rest) {
        return rest == 0 || std::ranges::any_of(lengths, [&](std::uint64_t other) {
                   return rest % other == 0 || (rest > other && lengths.contains(rest - other));
               });
    };
    for (const std::uint64_t first : lengths) {
        if (first > last)
            continue;
        starts.insert({first, last - first});
        for (const std::uint64_t second : lengths) {
            if (first + second <= last && leavesWholeParts(last - first - second))
                starts.insert(first + second);
        }
    }
    return starts;
}

std::vector<AxisPart> likelyParts(std::size_t axis, std::uint64_t total, std::uint64_t length,
                                  const std::set<std::uint64_t>& lengths, Kinship kinship)
{
    std::vector<AxisPart> parts;
    if (kinship == Kinship::Stretch) {
        for (const std::uint64_t start : likelyStarts(total, length, lengths))
            parts.push_back({axis, start, length, total});
        return parts;
    }
    // A block is a head, a group of heads, or one value of each part. k and v are the last two parts of a group.
    constexpr std::uint64_t mostBlocks = 256;
    const std::uint64_t common = std::gcd(total, length);
    for (std::uint64_t blocks = 2; blocks <= common;
         blocks = blocks < mostBlocks ? blocks + 1 : std::max(common, blocks + 1)) {
        if (common % blocks != 0)
            continue;
        const std::uint64_t block = total / blocks;
        const std::uint64_t count = length / blocks;
        for (const std::uint64_t start :
             std::set{std::uint64_t{0}, count, block - count, block - std::min(block, 2 * count)}) {
            if (start + count <= block)
                parts.push_back({axis, start, count, block});
        }
    }
    return parts;
}

/// Frameworks name a norm's tensors differently, and so sort them differently. A fresh norm has two that are all ones,
/// and two that are all zeros.
bool isRunningStatistic(const std::string& name)
{
    const std::string_view leaf = std::string_view(name).substr(name.find_last_of("./") + 1);
    return mentions(leaf, {"mean", "var"});
}

/// The first of each kind of name, since the early layers are those that agree, and a few from further on.
std::vector<std::size_t> fewOf(const std::vector<std::size_t>& positions, const NameIndex& names)
{
    constexpr std::size_t mostKinds = 6;
    constexpr std::size_t fewest = 3;
    std::vector<std::size_t> few;
    std::set<std::string_view> kinds;
    for (std::size_t i = 0; i < positions.size() && few.size() < mostKinds; ++i) {
        if (kinds.insert(names[positions[i]].skeleton).second)
            few.push_back(positions[i]);
    }
    for (const std::size_t i : {std::size_t{1}, positions.size() / 2}) {
        if (few.size() < fewest && i < positions.size() && std::ranges::count(few, positions[i]) == 0)
            few.push_back(positions[i]);
    }
    return few;
}

} // namespace

std::optional<std::uint64_t> stretchLength(const Shape& large, std::size_t axis, const Shape& small)
{
    const std::uint64_t count = elementsOf(small);
    if (count < fewestElementsOfAPart || count >= elementsOf(large))
        return std::nullopt;
    const std::uint64_t perIndex = elementsOf(large) / large[axis];
    Shape part = large;
    part[axis] = count / perIndex;
    if (count % perIndex != 0 || large[axis] / part[axis] > mostFusedParts || !alignsPlainly(small, part))
        return std::nullopt;
    return part[axis];
}

SliceStep sliceTaking(const Shape& shape, const AxisPart& part)
{
    const auto axis = static_cast<std::int64_t>(part.axis);
    const bool isRowsOfMatrix = shape.size() == 2 && axis == 0;
    return {isRowsOfMatrix ? 0 : axis - std::ssize(shape), static_cast<std::int64_t>(part.start), part.stop(),
            part.block == shape[part.axis] ? 0 : static_cast<std::int64_t>(part.block)};
}

MatchSearch::MatchSearch(const MatchBoard& board) : m_board(board), m_effortLeft(10'000 + board.size(0) + board.size(1))
{
}

bool MatchSearch::add(Trial trial, std::vector<Trial>& trials)
{
    // Holding a few samples against very many costs as much as reading them.
    const std::size_t effort = 1 + std::max(trial.groups[0]->size(), trial.groups[1]->size()) / 500;
    m_hasGivenUp |= effort > m_effortLeft;
    if (m_hasGivenUp)
        return false;
    m_effortLeft -= effort;
    trials.push_back(std::move(trial));
    return true;
}

void MatchSearch::addWholeTrials(const std::array<ShapeGroups, 2>& free, std::vector<Trial>& trials)
{
    std::multimap<std::uint64_t, const ShapeGroups::value_type*> bySizeInB;
    for (const auto& group : free[1])
        bySizeInB.emplace(elementsOf(group.first), &group);
    for (const auto& [shape, positions] : free[0]) {
        const auto [first, last] = bySizeInB.equal_range(elementsOf(shape));
        for (auto other = first; other != last; ++other) {
            const auto& [shapeB, positionsB] = *other->second;
            for (const Steps& order : ordersToTry(shape, shapeB)) {
                if (!order.empty() && (shape == shapeB || !m_board.wantsSameShapes()) &&
                    !add({{&positions, &positionsB}, {}, {.b = order}}, trials))
                    return;
            }
        }
    }
}

void MatchSearch::addStretchTrials(std::size_t side, const ShapeGroups& large, const ShapeGroups& small,
                                   Kinship kinship, double limit, std::vector<Trial>& trials)
{
    for (const auto& [shape, positions] : large) {
        throwIfStopped(m_board.stop());
        for (std::size_t axis = shape.size(); axis-- > 0;) {
            // Other tokens of the same tensor resemble each other, so only equal values can tell them apart.
            const bool isOfFeatures = !m_board.isInRunOrder() || axis + 1 == shape.size();
            if (!isOfFeatures && (limit > roundingDistance || kinship == Kinship::StretchOfBlocks))
                continue;
            std::map<const ShapeGroups::value_type*, std::uint64_t> partners;
            std::set<std::uint64_t> lengths;
            for (const auto& group : small) {
                if (const auto length = stretchLength(shape, axis, group.first))
                    lengths.insert(partners[&group] = *length);
            }
            for (const auto& group : small) {
                if (!partners.contains(&group))
                    continue;
                for (const AxisPart& part : likelyParts(axis, shape[axis], partners[&group], lengths, kinship)) {
                    Trial trial{side == 0 ? std::array{&positions, &group.second}
                                          : std::array{&group.second, &positions}};
                    const Steps slice = trial.parts.stepsOf(side) = {sliceTaking(shape, part)};
                    for (const Steps& order : ordersToTry(group.first, shapeAfter(shape, slice).value())) {
                        trial.whole.stepsOf(side) = followedBy(slice, order);
                        if (!add(trial, trials))
                            return;
                    }
                }
            }
        }
    }
}

void MatchSearch::addCommonPartTrials(const std::array<ShapeGroups, 2>& free, std::vector<Trial>& trials)
{
    for (const auto& [shapeA, positionsA] : free[0]) {
        throwIfStopped(m_board.stop());
        for (const auto& [shapeB, positionsB] : free[1]) {
            for (const Layout& layout : commonParts(shapeA, shapeB)) {
                const bool isLargeEnough =
                    elementsOf(layout.commonShape(shapeA, shapeB).value()) >= fewestElementsOfAPart;
                // A single cut is a stretch, which has been tried.
                const bool hasOneCut = layout.a.size() + layout.b.size() == 1;
                if (isLargeEnough && !hasOneCut && !add({{&positionsA, &positionsB}, layout, layout}, trials))
                    return;
            }
        }
    }
}

bool MatchSearch::worksOnAFew(const Trial& trial, double limit) const
{
    std::array<Positions, 2> groups;
    for (const std::size_t side : {0, 1}) {
        std::ranges::copy_if(*trial.groups[side], std::back_inserter(groups[side]),
                             [&](std::size_t i) { return m_board.isFree(side, i, trial.parts.stepsOf(side)); });
        if (!trial.whole.stepsOf(side).empty())
            groups[side] = fewOf(groups[side], m_board.names(side));
    }
    std::array<std::vector<ValueSample>, 2> read;
    const auto samples = samplesOf(groups, trial, read);
    return std::ranges::any_of(samples[0], [&](const ValueSample* a) {
        return std::ranges::any_of(samples[1],
                                   [&](const ValueSample* b) { return distanceBetween(*a, *b, limit) <= limit; });
    });
}

std::array<std::vector<const ValueSample*>, 2>
MatchSearch::samplesOf(std::array<Positions, 2>& groups, const Trial& trial,
                       std::array<std::vector<ValueSample>, 2>& read) const
{
    std::array<std::vector<const ValueSample*>, 2> samples;
    for (const std::size_t side : {0, 1}) {
        const Steps& steps = trial.whole.stepsOf(side);
        const Positions all = std::exchange(groups[side], {});
        read[side].resize(steps.empty() ? 0 : all.size());
        parallelFor(read[side].size(), m_board.stop(), [&](std::uint64_t i) {
            read[side][i] = m_board.sampleThrough(side, all[i], steps).value_or(ValueSample());
        });
        for (std::size_t i = 0; i < all.size(); ++i) {
            const ValueSample* sample = steps.empty() ? m_board.sample(side, all[i]) : &read[side][i];
            if (sample->isConstant())
                continue;
            groups[side].push_back(all[i]);
            samples[side].push_back(sample);
        }
    }
    return samples;
}

std::vector<Match> MatchSearch::matchesOf(std::array<Positions, 2> groups, const Trial& trial, double limit) const
{
    for (const std::size_t side : {0, 1})
        std::erase_if(groups[side], [&](std::size_t i) { return !m_board.isFree(side, i, trial.parts.stepsOf(side)); });
    std::array<std::vector<ValueSample>, 2> read;
    const auto samples = samplesOf(groups, trial, read);
    std::vector<Match> matches;
    for (const NearSamples& near : nearestSamples(samples[0], samples[1], limit, m_board.stop())) {
        if (near.distance <= roundingDistance || samples[0][near.a]->values.size() >= fewestElementsToResemble)
            matches.push_back({{groups[0][near.a], groups[1][near.b]}, trial.parts, near.distance, near.isTied});
    }
    return matches;
}

std::vector<Match> MatchSearch::findInSameOrder(const std::array<ShapeGroups, 2>& free, double limit) const
{
    std::map<Shape, std::array<Positions, 2>> bySize;
    for (const std::size_t side : {0, 1}) {
        for (const auto& [shape, positions] : free[side]) {
            Positions& group = bySize[m_board.wantsSameShapes() ? shape : Shape{elementsOf(shape)}][side];
            group.insert(group.end(), positions.begin(), positions.end());
        }
    }
    std::vector<Match> matches;
    for (const auto& [size, groups] : bySize)
        std::ranges::move(matchesOf(groups, {}, limit), std::back_inserter(matches));
    return matches;
}

std::vector<Match> MatchSearch::find(Kinship kinship, double limit)
{
    const std::array free{m_board.freeByShape(0), m_board.freeByShape(1)};
    std::array<ShapeGroups, 2> unfinished;
    std::vector<Match> matches;
    std::vector<Trial> trials;
    if (kinship == Kinship::Whole) {
        matches = findInSameOrder(free, limit);
        addWholeTrials(free, trials);
    } else if (m_board.wantsSameShapes()) {
        return {};
    } else if (kinship == Kinship::CommonPart) {
        addCommonPartTrials(free, trials);
    } else {
        for (const std::size_t side : {1, 0}) {
            unfinished[side] = m_board.unfinishedByShape(side);
            addStretchTrials(side, unfinished[side], free[1 - side], kinship, limit, trials);
        }
    }
    std::vector<std::vector<Match>> found(trials.size());
    parallelFor(trials.size(), m_board.stop(), [&](std::uint64_t i) {
        if (const Trial& trial = trials[i]; worksOnAFew(trial, limit))
            found[i] = matchesOf({*trial.groups[0], *trial.groups[1]}, trial, limit);
    });
    for (std::vector<Match>& ofTrial : found)
        std::ranges::move(ofTrial, std::back_inserter(matches));
    return matches;
}

std::vector<Match> MatchSearch::findConstants() const
{
    // As text, since NaN has no order.
    std::map<std::pair<Shape, std::string>, std::array<Positions, 2>> alike;
    for (const std::size_t side : {0, 1}) {
        for (const auto& [shape, positions] : m_board.freeByShape(side)) {
            for (const std::size_t i : positions) {
                if (const ValueSample& sample = *m_board.sample(side, i); sample.isConstant())
                    alike[{withoutUnitAxes(shape),
                           sample.values.empty() ? "" : displayNumber(sample.values.front(), 2)}][side]
                        .push_back(i);
            }
        }
    }
    std::vector<Match> matches;
    for (auto& [key, groups] : alike) {
        for (const std::size_t side : {0, 1})
            std::ranges::stable_sort(groups[side], {},
                                     [&](std::size_t i) { return isRunningStatistic(m_board.tensor(side, i).name); });
        const bool isTied = groups[0].size() > 1 || groups[1].size() > 1;
        for (std::size_t i = 0; i < std::min(groups[0].size(), groups[1].size()); ++i)
            matches.push_back({{groups[0][i], groups[1][i]}, {}, 0, isTied});
    }
    return matches;
}

} // namespace tl
