#include "model/reduce/census_taker.h"

#include "model/reduce/pieces.h"
#include "model/reduce/simd_counts.h"

#include <array>
#include <numeric>

namespace tl {
namespace {

/// Below this, sorting the patterns is quicker than clearing and searching 65,536 counters.
constexpr std::size_t sortedCensusLimit = 512;

/// A radix sort, since comparing random values is mostly mispredicted branches.
void sortByBytes(std::span<std::uint16_t> patterns)
{
    std::array<std::uint16_t, sortedCensusLimit> other;
    std::uint16_t* from = patterns.data();
    std::uint16_t* to = other.data();
    for (const unsigned shift : {0U, 8U}) {
        std::array<std::uint16_t, 256> starts{};
        for (const std::uint16_t pattern : std::span(from, patterns.size()))
            ++starts[pattern >> shift & 0xFF];
        std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), std::uint16_t{0});
        for (const std::uint16_t pattern : std::span(from, patterns.size()))
            to[starts[pattern >> shift & 0xFF]++] = pattern;
        std::swap(from, to);
    }
}

Census censusBySorting(const ElementStream& elements)
{
    std::array<std::uint16_t, sortedCensusLimit> buffer;
    const std::span patterns(buffer.data(), elements.size());
    elements.read(0, patterns.size(), patterns.data());
    sortByBytes(patterns);
    Census census;
    census.reserve(patterns.size());
    for (const std::uint16_t pattern : patterns) {
        if (census.empty() || census.back().pattern != pattern)
            census.push_back({pattern, 0});
        ++census.back().count;
    }
    return census;
}

template <class Counter>
Census censusOfCounters(std::span<const Counter> counters)
{
    // Most of the table is empty, so it is searched a block at a time.
    constexpr std::size_t block = 64;
    Census census;
    for (std::size_t first = 0; first < counters.size(); first += block) {
        Counter any = 0;
        for (std::size_t i = 0; i < block; ++i)
            any |= counters[first + i];
        for (std::size_t pattern = first; any != 0 && pattern < first + block; ++pattern) {
            if (counters[pattern] != 0)
                census.push_back({static_cast<std::uint16_t>(pattern), counters[pattern]});
        }
    }
    return census;
}

Census merged(const Census& a, const Census& b)
{
    Census sum;
    sum.reserve(a.size() + b.size());
    auto next = a.begin();
    for (PatternCount entry : b) {
        for (; next != a.end() && next->pattern < entry.pattern; ++next)
            sum.push_back(*next);
        if (next != a.end() && next->pattern == entry.pattern)
            entry.count += (next++)->count;
        sum.push_back(entry);
    }
    sum.insert(sum.end(), next, a.end());
    return sum;
}

/// What this thread has last finished with, which spares the next tensor the cost of new memory.
thread_local std::vector<std::uint32_t> spareCounters;

} // namespace

CensusTaker::CensusTaker(const ElementStream& elements)
    : m_elements(elements), m_patterns(std::size_t{1} << (8 * elementBytes(elements.dtype())))
{
}

void CensusTaker::count(ElementRange chunk)
{
    const bool hasTwoBytes = elementBytes(m_elements.dtype()) == 2;
    if (hasTwoBytes && m_elements.size() <= sortedCensusLimit)
        return merge(censusBySorting(m_elements));
    forEachPieceOf(m_elements, chunk, [&](const void* piece, std::size_t count) {
        Table table = borrowTable();
        if (hasTwoBytes)
            simd::countPatterns(static_cast<const std::uint16_t*>(piece), count, table.counters.data());
        else
            simd::countPatterns(static_cast<const std::uint8_t*>(piece), count, table.counters.data());
        table.counted += count;
        table.lastUser = std::this_thread::get_id();
        if (table.counted > UINT32_MAX / 2)
            return moveToCensus(std::move(table));
        const std::scoped_lock lock(m_mutex);
        m_tables.push_back(std::move(table));
    });
}

void CensusTaker::add(std::span<const std::uint64_t> counts)
{
    merge(censusOfCounters(counts));
}

Census CensusTaker::result()
{
    for (Table& table : m_tables)
        moveToCensus(std::move(table));
    return std::move(m_census);
}

CensusTaker::Table CensusTaker::borrowTable()
{
    std::unique_lock lock(m_mutex);
    if (m_tables.empty()) {
        lock.unlock();
        Table table{std::move(spareCounters)};
        table.counters.assign(m_patterns, 0);
        return table;
    }
    // Its own, if that is there, is still in this core's cache.
    const auto own = std::ranges::find(m_tables, std::this_thread::get_id(), &Table::lastUser);
    if (own < m_tables.end() - 1)
        std::swap(*own, m_tables.back());
    Table table = std::move(m_tables.back());
    m_tables.pop_back();
    return table;
}

void CensusTaker::moveToCensus(Table table)
{
    merge(censusOfCounters<std::uint32_t>(table.counters));
    spareCounters = std::move(table.counters);
}

void CensusTaker::merge(Census part)
{
    const std::scoped_lock lock(m_mutex);
    m_census = m_census.empty() ? std::move(part) : merged(m_census, part);
}

} // namespace tl
