#include "model/stats/quantiles.h"

#include "model/reduce/pieces.h"
#include "model/runtime/scheduler.h"
#include "model/tensor/wide_types.h"

#include <bit>
#include <cmath>
#include <mutex>

namespace tl {
namespace {

using Ranks = std::vector<std::uint64_t>;

std::vector<double> selectFromCensus(std::vector<ValueCount> census, const Ranks& ranks)
{
    std::ranges::sort(census, {}, &ValueCount::value);
    std::vector<double> values;
    for (std::uint64_t rank : ranks) {
        auto entry = census.begin();
        for (; rank >= entry->count; ++entry)
            rank -= entry->count;
        values.push_back(entry->value);
    }
    return values;
}

/// Finds the values of given ranks by settling their sort keys 16 bits per pass, from the top.
template <class T>
class RadixSelect {
public:
    RadixSelect(const Population& population, std::stop_token stop) : m_population(population), m_stop(std::move(stop))
    {
    }

    std::vector<double> select(Ranks ranks) const
    {
        std::vector<Key> keys(ranks.size());
        for (int shift = keyBits - digitBits; shift >= 0; shift -= digitBits) {
            std::vector<Key> prefixes = keys;
            std::ranges::sort(prefixes);
            prefixes.erase(std::ranges::unique(prefixes).begin(), prefixes.end());
            const BinCounts counts = countDigits(prefixes, shift);
            for (std::size_t i = 0; i < ranks.size(); ++i) {
                const auto table = static_cast<std::size_t>(std::ranges::find(prefixes, keys[i]) - prefixes.begin());
                Key digit = 0;
                for (; digit + 1 < digits && ranks[i] >= counts[table * digits + digit]; ++digit)
                    ranks[i] -= counts[table * digits + digit];
                keys[i] |= digit << shift;
            }
        }
        std::vector<double> values(keys.size());
        std::ranges::transform(keys, values.begin(), valueOf);
        return values;
    }

private:
    using Key = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    static constexpr int keyBits = 8 * sizeof(Key);
    static constexpr int digitBits = 16;
    static constexpr std::size_t digits = std::size_t{1} << digitBits;
    static constexpr Key signBit = std::is_unsigned_v<T> ? 0 : Key{1} << (keyBits - 1);

    static Key keyOf(T value)
    {
        const auto bits = std::bit_cast<Key>(value);
        return bits ^ (std::is_floating_point_v<T> && (bits & signBit) != 0 ? ~Key{0} : signBit);
    }

    static double valueOf(Key key)
    {
        const Key bits = key ^ (std::is_floating_point_v<T> && (key & signBit) == 0 ? ~Key{0} : signBit);
        return static_cast<double>(std::bit_cast<T>(bits));
    }

    /// A table per prefix: how many finite values continue it with each digit.
    BinCounts countDigits(const std::vector<Key>& prefixes, int shift) const
    {
        const bool firstPass = shift + digitBits == keyBits;
        const Key prefixMask = firstPass ? 0 : ~Key{0} << (shift + digitBits);
        // Most values are ruled out by their first digit.
        std::vector<std::uint8_t> wanted(digits, firstPass ? 1 : 0);
        for (const Key prefix : prefixes)
            wanted[prefix >> (keyBits - digitBits)] = 1;
        const auto tally = [&](T value, auto& counters, auto times) {
            const Key key = keyOf(value);
            if (wanted[key >> (keyBits - digitBits)] == 0 || !std::isfinite(static_cast<double>(value)))
                return;
            const auto table =
                static_cast<std::size_t>(std::ranges::find(prefixes, key & prefixMask) - prefixes.begin());
            if (table < prefixes.size())
                counters[table * digits + (key >> shift) % digits] += times;
        };

        BinCounts total(prefixes.size() * digits);
        tally(T{0}, total, m_population.implicitZeros);
        const Chunks chunks(*m_population.elements);
        std::mutex mutex;
        parallelFor(chunks.count(), m_stop, [&](std::uint64_t chunk) {
            std::vector<std::uint32_t> counters(total.size());
            forEachPieceOf(*m_population.elements, chunks.at(chunk), [&](const void* piece, std::size_t count) {
                for (const T value : std::span(static_cast<const T*>(piece), count))
                    tally(value, counters, 1U);
            });
            const std::scoped_lock lock(mutex);
            for (std::size_t i = 0; i < total.size(); ++i)
                total[i] += counters[i] * m_population.repeats;
        });
        return total;
    }

    const Population& m_population;
    std::stop_token m_stop;
};

} // namespace

std::vector<double> measureQuantiles(const Population& population, const Distribution& distribution,
                                     std::span<const double> fractions, const std::stop_token& stop)
{
    if (!distribution.summary.finite)
        return {};
    const std::uint64_t lastRank = distribution.summary.finiteCount() - 1;
    Ranks ranks;
    std::vector<double> weights;
    for (const double fraction : fractions) {
        const double position = fraction * static_cast<double>(lastRank);
        const std::uint64_t below = std::min(static_cast<std::uint64_t>(position), lastRank);
        ranks.insert(ranks.end(), {below, std::min(below + 1, lastRank)});
        weights.push_back(position - std::floor(position));
    }
    const std::vector<double> values =
        distribution.census ? selectFromCensus(*distribution.census, ranks)
                            : visitWideType(population.elements->dtype(),
                                            [&]<class T>(T) { return RadixSelect<T>(population, stop).select(ranks); });
    std::vector<double> quantiles(weights.size());
    for (std::size_t i = 0; i < weights.size(); ++i)
        quantiles[i] = std::lerp(values[2 * i], values[2 * i + 1], weights[i]);
    return quantiles;
}

} // namespace tl
