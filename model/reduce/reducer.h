#pragma once

#include "model/core/error.h"
#include "model/reduce/bins.h"
#include "model/reduce/moments.h"
#include "model/reduce/pair_totals.h"
#include "model/tensor/element_stream.h"

#include <memory>
#include <string>
#include <vector>

namespace tl {

struct PatternCount {
    std::uint16_t pattern;
    std::uint64_t count;

    bool operator==(const PatternCount&) const = default;
};

/// The bit patterns that occur, in ascending order.
using Census = std::vector<PatternCount>;
using BinCounts = std::vector<std::uint64_t>;

/// The back end failed, not the data: the same work may succeed on another.
class DeviceError : public Error {
public:
    using Error::Error;
};

/// The machine has no GPU to try, which is nothing to warn about.
class NoDevice : public DeviceError {
public:
    using DeviceError::DeviceError;
};

/// Something that a reducer has been told, which holds for as long as this is kept. It changes speed only.
using Hint = std::shared_ptr<void>;

/// The passes over a tensor from which all statistics follow. Results have the same bits on every back end. Safe to
/// call from several threads.
class Reducer {
public:
    virtual ~Reducer() = default;

    /// For people: "CPU (AVX2, 8 threads)".
    virtual std::string name() const = 0;
    /// For dtypes of up to 16 bits.
    virtual Census census(const ElementStream& elements, const std::stop_token& stop) = 0;
    /// For real dtypes of 32 and 64 bits, as is `histogram`.
    virtual Moments moments(const ElementStream& elements, const std::stop_token& stop) = 0;
    virtual BinCounts histogram(const ElementStream& elements, const Bins& bins, const std::stop_token& stop) = 0;
    /// For streams of one size, a multiple of `rowLength`.
    virtual PairTotals differences(const ElementStream& a, const ElementStream& b, std::uint64_t rowLength,
                                   const std::stop_token& stop) = 0;

    /// Passes over this many bytes are about to follow.
    virtual Hint expectBytes(std::uint64_t /*bytes*/) { return {}; }
    /// The `moments` of this stream will be followed by its `histogram`.
    virtual Hint expectHistogram(const ElementStream& /*elements*/) { return {}; }
};

} // namespace tl
