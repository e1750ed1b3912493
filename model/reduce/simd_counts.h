#pragma once

#include "model/reduce/bin_plan.h"
#include "model/tensor/dtype.h"

/// The vectorised loops that count.
namespace tl::simd {

/// Adds one to `counters[pattern]` for each pattern.
void countPatterns(const std::uint16_t* patterns, std::size_t count, std::uint32_t* counters);
void countPatterns(const std::uint8_t* patterns, std::size_t count, std::uint32_t* counters);

/// Whether any of these real elements is NaN or infinite. It looks only at their bits.
bool hasNonFinite(DType dtype, const void* elements, std::size_t count);

/// A row of counters for each slot of a `BinPlan`. Adding to a counter is the slowest step of a histogram.
struct SlotTable {
    static constexpr std::uint32_t sets = 4;

    std::uint32_t* counters = nullptr;
    std::uint32_t width = 0;
    /// If so, one counter stands for two values: its row is the slot of one, and its column that of the other. If not,
    /// neighbouring values take turns among `sets` columns, so that a crowded bin does not make each wait for the last.
    bool takesPairs = false;
};

/// Counts the values of one chunk in bins. A thread may have only one at a time.
class BinCounter {
public:
    BinCounter(const BinPlan& plan, std::size_t elements);

    void add(DType dtype, const void* elements, std::size_t count);
    std::vector<std::uint64_t> counts() const;

private:
    const BinPlan& m_plan;
    SlotTable m_table;
};

} // namespace tl::simd
