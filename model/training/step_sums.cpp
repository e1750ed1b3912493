#include "model/training/step_sums.h"

#include "model/compare/paired_values.h"
#include "model/core/arithmetic.h"
#include "model/runtime/scheduler.h"
#include "model/runtime/scratch.h"
#include "model/runtime/spare_threads.h"
#include "model/tensor/decode.h"

#include <array>
#include <cmath>
#include <numeric>

namespace tl {
namespace {

/// The wider type keeps the squares of F64 values in range.
struct StepSums {
    long double squares = 0;
    long double squaredChange = 0;
    long double squaresBefore = 0;
    double maxAbs = 0;
    std::uint64_t nan = 0;
    std::uint64_t inf = 0;
    /// The places that are finite at both steps.
    std::uint64_t compared = 0;

    void merge(const StepSums& other)
    {
        squares += other.squares;
        squaredChange += other.squaredChange;
        squaresBefore += other.squaresBefore;
        maxAbs = std::max(maxAbs, other.maxAbs);
        nan += other.nan;
        inf += other.inf;
        compared += other.compared;
    }
};

StepSums sumOneByOne(const double* now, const double* before, std::size_t count)
{
    StepSums sums;
    for (std::size_t i = 0; i < count; ++i) {
        const long double value = now[i];
        if (!std::isfinite(now[i])) {
            ++(std::isnan(now[i]) ? sums.nan : sums.inf);
            continue;
        }
        sums.squares += value * value;
        sums.maxAbs = std::max(sums.maxAbs, std::abs(now[i]));
        if (std::isfinite(before[i])) {
            sums.squaredChange += (value - before[i]) * (value - before[i]);
            sums.squaresBefore += static_cast<long double>(before[i]) * before[i];
            ++sums.compared;
        }
    }
    return sums;
}

/// Takes all values to be finite, which lets the loop use vectors, and starts over if the sums show otherwise.
StepSums sumInLanes(const double* now, const double* before, std::size_t count)
{
    constexpr std::size_t lanes = 8;
    std::array<double, lanes> squares{};
    std::array<double, lanes> changes{};
    std::array<double, lanes> earlier{};
    std::array<double, lanes> largest{};
    const std::size_t whole = count - count % lanes;
    for (std::size_t i = 0; i < whole; i += lanes) {
        for (std::size_t lane = 0; lane < lanes; ++lane) {
            const double value = now[i + lane];
            const double change = value - before[i + lane];
            squares[lane] += value * value;
            changes[lane] += change * change;
            earlier[lane] += before[i + lane] * before[i + lane];
            largest[lane] = std::max(std::abs(value), largest[lane]);
        }
    }
    StepSums sums{std::reduce(squares.begin(), squares.end()),
                  std::reduce(changes.begin(), changes.end()),
                  std::reduce(earlier.begin(), earlier.end()),
                  std::ranges::max(largest),
                  0,
                  0,
                  whole};
    constexpr double smallestSquared = 1e-100;
    if (!std::isfinite(sums.squares + sums.squaredChange + sums.squaresBefore) ||
        (sums.maxAbs != 0 && sums.maxAbs < smallestSquared))
        return sumOneByOne(now, before, count);
    sums.merge(sumOneByOne(now + whole, before + whole, count - whole));
    return sums;
}

StepSums sumStretch(const SideReader& now, const SideReader* before, std::uint64_t first, std::size_t count)
{
    Scratch nowBytes;
    Scratch beforeBytes;
    std::byte* nowElements = nowBytes.take(count * elementBytes(now.dtype()));
    std::byte* beforeElements = beforeBytes.take(before != nullptr ? count * elementBytes(before->dtype()) : 0);
    now.read(first, count, nowElements);
    if (before != nullptr)
        before->read(first, count, beforeElements);

    const ComputingScope computing;
    // This many doubles stay in a core's first cache.
    constexpr std::size_t runLength = 1024;
    std::array<double, runLength> nowValues{};
    std::array<double, runLength> beforeValues{};
    StepSums sums;
    for (std::size_t done = 0; done < count; done += runLength) {
        const std::size_t length = std::min(runLength, count - done);
        decode(now.dtype(), nowElements + done * elementBytes(now.dtype()), length, nowValues.data());
        if (before != nullptr)
            decode(before->dtype(), beforeElements + done * elementBytes(before->dtype()), length, beforeValues.data());
        sums.merge(sumInLanes(nowValues.data(), beforeValues.data(), length));
    }
    return sums;
}

} // namespace

StepPoint measureStep(const Tensor& now, const Tensor* before, Progress& progress, const std::stop_token& stop)
{
    constexpr std::uint64_t stretch = 1 << 16;
    const SideReader nowReader(now);
    const auto beforeReader = before != nullptr ? std::make_unique<SideReader>(*before) : nullptr;
    const std::uint64_t size = now.elementCount();
    StepSums sums;
    const auto sumOne = [&](std::uint64_t number) {
        const std::size_t count = std::min(stretch, size - number * stretch);
        const StepSums part = sumStretch(nowReader, beforeReader.get(), number * stretch, count);
        progress.advance(count * elementBytes(now.dtype));
        return part;
    };
    parallelInOrder(
        divideRoundingUp(size, stretch), stop, sumOne, [&](const StepSums& part) { sums.merge(part); }, parallelReads);

    StepPoint point{.isPresent = true, .nan = sums.nan, .inf = sums.inf};
    if (sums.nan + sums.inf < size) {
        point.norm = static_cast<double>(std::sqrt(sums.squares));
        point.maxAbs = sums.maxAbs;
    }
    if (before != nullptr && sums.compared != 0) {
        point.distance = static_cast<double>(std::sqrt(sums.squaredChange));
        point.normBefore = static_cast<double>(std::sqrt(sums.squaresBefore));
    }
    return point;
}

} // namespace tl
