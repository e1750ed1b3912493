#pragma once

#include "model/reduce/cuts.h"
#include "model/reduce/reducer.h"

#include <mutex>
#include <span>
#include <thread>

namespace tl {

/// Counts the bit patterns of a stream, a chunk at a time and from any thread.
class CensusTaker {
public:
    explicit CensusTaker(const ElementStream& elements);

    void count(ElementRange chunk);
    /// Takes what a device has counted: a number for each pattern.
    void add(std::span<const std::uint64_t> counts);
    /// Call it once, at the end.
    Census result();

private:
    struct Table {
        std::vector<std::uint32_t> counters;
        std::uint64_t counted = 0;
        std::thread::id lastUser;
    };

    Table borrowTable();
    void moveToCensus(Table table);
    void merge(Census part);

    const ElementStream& m_elements;
    std::size_t m_patterns;
    std::mutex m_mutex;
    /// A table is borrowed only while a piece is counted, so there are about as many as cores, and they stay in the
    /// cache.
    std::vector<Table> m_tables;
    Census m_census;
};

} // namespace tl
