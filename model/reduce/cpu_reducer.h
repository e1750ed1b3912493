#pragma once

#include "model/reduce/reducer.h"

namespace tl {

/// Vectorised and on all cores. Results do not depend on the thread count.
class CpuReducer final : public Reducer {
public:
    std::string name() const override;
    Census census(const ElementStream& elements, const std::stop_token& stop) override;
    Moments moments(const ElementStream& elements, const std::stop_token& stop) override;
    BinCounts histogram(const ElementStream& elements, const Bins& bins, const std::stop_token& stop) override;
    PairTotals differences(const ElementStream& a, const ElementStream& b, std::uint64_t rowLength,
                           const std::stop_token& stop) override;
};

} // namespace tl
