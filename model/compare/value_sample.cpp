#include "model/compare/value_sample.h"

#include "model/compare/paired_values.h"
#include "model/runtime/scheduler.h"
#include "model/tensor/rearrange.h"
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <random>
#include <set>
#include <unordered_map>

namespace tl {
namespace {

/// The positions in a list that have the very same sample.
struct EqualSamples {
    const ValueSample* sample;
    std::vector<std::size_t> positions;
};

/// Fill values become infinite, since they would swamp the rest and differ between dtypes.
float sampledValue(double value)
{
    constexpr double mildestFill = -9000;
    if (value <= mildestFill)
        return -HUGE_VALF;
    return value > FLT_MAX ? HUGE_VALF : static_cast<float>(value);
}

std::vector<EqualSamples> groupEqualSamples(const std::vector<const ValueSample*>& samples)
{
    std::vector<EqualSamples> groups;
    std::unordered_map<std::string_view, std::size_t> groupOf;
    for (std::size_t i = 0; i < samples.size(); ++i) {
        const auto [group, isNew] = groupOf.emplace(samples[i]->bytes(), groups.size());
        if (isNew)
            groups.push_back({samples[i]});
        groups[group->second].positions.push_back(i);
    }
    return groups;
}

double finiteOrZero(float value)
{
    return std::isfinite(value) ? value : 0;
}

/// Sorts both lists into one order, in which near samples tend to be neighbours. Each bit of the key says whether one
/// value is above the mean of all samples at its place.
class SampleOrders {
public:
    explicit SampleOrders(const std::array<std::vector<EqualSamples>, 2>& sides)
        : m_sides(sides), m_means(sides[0].front().sample->values.size())
    {
        const auto count = static_cast<double>(sides[0].size() + sides[1].size());
        for (const std::vector<EqualSamples>& side : sides) {
            for (const EqualSamples& group : side) {
                for (std::size_t i = 0; i < m_means.size(); ++i)
                    m_means[i] += finiteOrZero(group.sample->values[i]) / count;
            }
        }
    }

    using Key = std::pair<std::uint32_t, double>;

    /// Each seed gives another order.
    std::vector<std::pair<Key, std::size_t>> keysOf(std::size_t side, unsigned seed) const
    {
        std::vector<std::pair<Key, std::size_t>> keys;
        for (const EqualSamples& group : m_sides[side]) {
            std::minstd_rand random(seed + 1);
            Key key;
            for (int bit = 0; bit < 32; ++bit) {
                const std::size_t place = random() % m_means.size();
                const double value = finiteOrZero(group.sample->values[place]);
                key = {key.first << 1 | (value > m_means[place] ? 1 : 0), key.second + value};
            }
            keys.emplace_back(key, keys.size());
        }
        std::ranges::sort(keys);
        return keys;
    }

private:
    const std::array<std::vector<EqualSamples>, 2>& m_sides;
    std::vector<double> m_means;
};

/// The distance and position of each group's nearest on the other side.
using Nearest = std::vector<std::pair<double, std::size_t>>;

Nearest nearestOnOtherSide(const std::array<std::vector<EqualSamples>, 2>& sides, std::size_t side, double limit,
                           const std::stop_token& stop)
{
    constexpr unsigned orders = 8;
    constexpr std::size_t neighbours = 8;
    const std::vector<EqualSamples>& others = sides[1 - side];
    const bool triesAll = others.size() <= 2 * neighbours * orders;
    const SampleOrders sorter(sides);
    Nearest nearest(sides[side].size(), {HUGE_VAL, 0});
    for (unsigned seed = 0; seed < (triesAll ? 1 : orders); ++seed) {
        const auto ownKeys = sorter.keysOf(side, seed);
        const auto otherKeys = sorter.keysOf(1 - side, seed);
        parallelFor(ownKeys.size(), stop, [&](std::uint64_t k) {
            const auto& [key, own] = ownKeys[k];
            const std::size_t middle =
                std::ranges::lower_bound(otherKeys, std::pair(key, std::size_t{0})) - otherKeys.begin();
            const std::size_t reach = triesAll ? others.size() : neighbours;
            for (std::size_t i = middle - std::min(middle, reach); i < std::min(middle + reach, others.size()); ++i) {
                const std::size_t other = otherKeys[i].second;
                const double distance = distanceBetween(*sides[side][own].sample, *others[other].sample,
                                                        std::min(limit, nearest[own].first));
                nearest[own] = std::min(nearest[own], {distance, other});
            }
        });
    }
    return nearest;
}

} // namespace

bool ValueSample::isConstant() const
{
    const auto differs = [&](float value) { return !isSameValue(value, values.front()); };
    return values.size() == 1 ? values.front() == 0 || values.front() == 1 : std::ranges::none_of(values, differs);
}

std::string_view ValueSample::bytes() const
{
    return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)};
}

ValueSample sampleOf(const Tensor& tensor)
{
    constexpr std::uint64_t runs = 8;
    constexpr std::uint64_t runLength = 32;
    const Tensor real = realTensor(tensor);
    const SideReader reader(real);
    ValueSample sample;
    const auto take = [&](std::uint64_t first, std::size_t count) {
        std::ranges::transform(reader.readValues(first, count), std::back_inserter(sample.values), sampledValue);
    };
    if (reader.size() <= runs * runLength) {
        take(0, reader.size());
    } else {
        // Even steps would land on the same channels in every row.
        std::mt19937_64 random(reader.size());
        const std::uint64_t stretch = reader.size() / runs;
        for (std::uint64_t run = 0; run < runs; ++run)
            take(run * stretch + random() % (stretch - runLength + 1), runLength);
    }
    constexpr std::size_t fewestToCentre = 8;
    double sum = 0;
    double count = 0;
    for (const float value : sample.values) {
        sum += finiteOrZero(value);
        count += std::isfinite(value) ? 1 : 0;
    }
    const double mean = count < fewestToCentre ? 0 : sum / count;
    for (const float value : sample.values)
        sample.spread += std::isfinite(value) ? (value - mean) * (value - mean) : 0;
    return sample;
}

double distanceBetween(const ValueSample& a, const ValueSample& b, double limit)
{
    // A NaN on one side weighs as much as a few unrelated values, so that a sample with one still finds its partner.
    const double spread = std::max({a.spread, b.spread, DBL_MIN});
    const double costOfMismatch = 2 * spread / static_cast<double>(std::max<std::size_t>(a.values.size(), 1));
    const double budget = limit * limit * spread * (1 + 1e-9);
    double error = 0;
    for (std::size_t i = 0; i < a.values.size(); ++i) {
        const double difference = static_cast<double>(b.values[i]) - a.values[i];
        if (std::isfinite(difference))
            error += difference * difference;
        else if (!isSameValue(a.values[i], b.values[i]))
            error += costOfMismatch;
        if (error > budget)
            return HUGE_VAL;
    }
    return std::sqrt(error / spread);
}

std::vector<NearSamples> nearestSamples(const std::vector<const ValueSample*>& a,
                                        const std::vector<const ValueSample*>& b, double limit,
                                        const std::stop_token& stop)
{
    if (a.empty() || b.empty())
        return {};
    const std::array sides{groupEqualSamples(a), groupEqualSamples(b)};
    std::set<std::tuple<std::size_t, std::size_t, double>> nearGroups;
    for (const std::size_t side : {0, 1}) {
        const Nearest nearest = nearestOnOtherSide(sides, side, limit, stop);
        for (std::size_t own = 0; own < nearest.size(); ++own) {
            const auto [distance, other] = nearest[own];
            if (distance != HUGE_VAL)
                nearGroups.emplace(side == 0 ? own : other, side == 0 ? other : own, distance);
        }
    }
    std::vector<NearSamples> near;
    for (const auto& [groupA, groupB, distance] : nearGroups) {
        const std::vector<std::size_t>& inA = sides[0][groupA].positions;
        const std::vector<std::size_t>& inB = sides[1][groupB].positions;
        const std::size_t count = std::min(inA.size(), inB.size());
        for (std::size_t i = 0; i < count; ++i)
            near.push_back({inA[i], inB[i], distance, count > 1});
    }
    return near;
}

} // namespace tl
