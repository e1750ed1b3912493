#include "model/compare/pair_profile.h"

#include "model/compare/paired_values.h"
#include "model/core/arithmetic.h"
#include <algorithm>

namespace tl {
namespace {

constexpr std::uint64_t mostAxisEntries = 1 << 18;
constexpr std::size_t mostWorstElements = 100;

IndexSums sumsAt(double a, double b)
{
    if (!std::isfinite(a) || !std::isfinite(b))
        return {.nonFiniteDifferences = isSameValue(a, b) ? 0U : 1U};
    return {a * a, a * b, b - a, (b - a) * (b - a), 1};
}

double absoluteErrorAt(double a, double b)
{
    if (isSameValue(a, b))
        return 0;
    return std::isnan(b - a) ? HUGE_VAL : std::abs(b - a);
}

class WorstElements {
public:
    void offer(std::uint64_t position, double a, double b)
    {
        const double error = absoluteErrorAt(a, b);
        if (error <= m_errorToBeat)
            return;
        m_found.push_back({error, position, a, b});
        if (m_found.size() == 2 * mostWorstElements)
            prune();
    }

    std::vector<WorstElement> take(const Shape& shape)
    {
        prune();
        std::vector<WorstElement> elements;
        elements.reserve(m_found.size());
        for (const Found& found : m_found)
            elements.push_back({unravelIndex(found.position, shape), found.a, found.b});
        return elements;
    }

private:
    struct Found {
        double error;
        std::uint64_t position;
        double a;
        double b;
    };

    void prune()
    {
        std::ranges::stable_sort(m_found, std::greater<>(), &Found::error);
        m_found.resize(std::min(m_found.size(), mostWorstElements));
        m_errorToBeat = m_found.size() == mostWorstElements ? m_found.back().error : 0;
    }

    std::vector<Found> m_found;
    double m_errorToBeat = 0;
};

} // namespace

IndexSums& IndexSums::operator+=(const IndexSums& other)
{
    aa += other.aa;
    ab += other.ab;
    error += other.error;
    squaredError += other.squaredError;
    compared += other.compared;
    nonFiniteDifferences += other.nonFiniteDifferences;
    return *this;
}

IndexSums AxisErrors::total() const
{
    IndexSums sums;
    for (const IndexSums& entry : entries)
        sums += entry;
    return sums;
}

std::vector<double> AxisErrors::relativeErrors() const
{
    std::vector<double> errors;
    errors.reserve(entries.size());
    for (const IndexSums& entry : entries)
        errors.push_back(entry.aa);
    const auto middle = errors.begin() + std::ssize(errors) / 2;
    std::ranges::nth_element(errors, middle);
    const double typical = *middle;
    std::ranges::transform(entries, errors.begin(), [typical](const IndexSums& entry) {
        if (entry.nonFiniteDifferences != 0)
            return HUGE_VAL;
        return entry.squaredError == 0 ? 0 : std::sqrt(entry.squaredError / std::max(entry.aa, typical));
    });
    return errors;
}

std::vector<double> AxisErrors::rootMeanSquareErrors() const
{
    std::vector<double> errors(entries.size());
    std::ranges::transform(entries, errors.begin(), [](const IndexSums& entry) {
        if (entry.nonFiniteDifferences != 0 || std::isnan(entry.squaredError))
            return HUGE_VAL;
        return entry.compared == 0 ? 0 : std::sqrt(entry.squaredError / static_cast<double>(entry.compared));
    });
    return errors;
}

PairProfile profilePair(const AlignedPair& pair, const std::stop_token& stop)
{
    const Shape& shape = pair.a.shape;
    const Shape strides = rowMajorStrides(shape);
    PairProfile profile;
    for (std::size_t axis = 0; axis < shape.size() && pair.a.elementCount() != 0; ++axis) {
        const std::uint64_t block = divideRoundingUp(shape[axis], mostAxisEntries);
        if (shape[axis] > 1)
            profile.axes.push_back(
                {axis, shape[axis], block, std::vector<IndexSums>(divideRoundingUp(shape[axis], block))});
    }
    WorstElements worst;
    forEachPiece(pair, stop, [&](std::uint64_t first, std::span<const double> a, const double* b) {
        for (std::size_t i = 0; i < a.size(); ++i)
            worst.offer(first + i, a[i], b[i]);
        // A run along the last axis is summed once for all the others.
        for (std::size_t done = 0; done < a.size() && !profile.axes.empty();) {
            AxisErrors& last = profile.axes.back();
            const std::uint64_t start = (first + done) % last.size;
            const std::size_t length = std::min<std::uint64_t>(last.size - start, a.size() - done);
            IndexSums run;
            for (std::size_t i = 0; i < length; ++i) {
                const IndexSums sums = sumsAt(a[done + i], b[done + i]);
                last.entries[last.block == 1 ? start + i : (start + i) / last.block] += sums;
                run += sums;
            }
            for (AxisErrors& other : std::span(profile.axes).first(profile.axes.size() - 1))
                other.entries[(first + done) / strides[other.axis] % other.size / other.block] += run;
            done += length;
        }
    });
    profile.worst = worst.take(shape);
    return profile;
}

PairDensity measureDensity(const AlignedPair& pair, const Bins& bins, const std::stop_token& stop)
{
    const std::uint32_t side = bins.count();
    PairDensity density{{bins.low(), bins.high()}, side, std::vector<std::uint64_t>(std::size_t{side} * side)};
    const BinLookup lookup = bins.lookup();
    forEachPiece(pair, stop, [&](std::uint64_t, std::span<const double> a, const double* b) {
        for (std::size_t i = 0; i < a.size(); ++i) {
            const std::uint32_t across = lookup.binOf(a[i]);
            const std::uint32_t up = lookup.binOf(b[i]);
            if (across < side && up < side)
                ++density.counts[up * side + across];
        }
    });
    return density;
}

} // namespace tl
