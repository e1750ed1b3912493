#include "model/compare/value_matching.h"

#include "model/compare/paired_values.h"
#include "model/core/limits.h"
#include "model/runtime/scheduler.h"
#include "model/tensor/rearrange.h"
#include <algorithm>

namespace tl {
namespace {

constexpr std::size_t mostCandidatePairs = 4'000'000;

/// Runs spread evenly through the tensor.
std::vector<double> sampleOf(const Tensor& tensor)
{
    constexpr std::uint64_t runs = 8;
    constexpr std::uint64_t runLength = 128;
    const Tensor real = realTensor(tensor);
    const SideReader reader(real);
    if (reader.size() <= runs * runLength)
        return reader.readValues(0, reader.size());
    std::vector<double> sample;
    for (std::uint64_t run = 0; run < runs; ++run)
        std::ranges::copy(reader.readValues((reader.size() - runLength) / (runs - 1) * run, runLength),
                          std::back_inserter(sample));
    return sample;
}

double distanceBetween(const std::vector<double>& a, const std::vector<double>& b)
{
    double size = 0;
    double error = 0;
    double mismatches = 0;
    for (std::size_t i = 0; i < a.size(); ++i) {
        if (std::isfinite(b[i] - a[i])) {
            size += std::max(a[i] * a[i], b[i] * b[i]);
            error += (b[i] - a[i]) * (b[i] - a[i]);
        } else if (!isSameValue(a[i], b[i])) {
            mismatches += 1 / static_cast<double>(a.size());
        }
    }
    const double ratio = error == 0 ? 0 : error / size;
    return std::sqrt((std::isnan(ratio) ? 1 : ratio) + mismatches);
}

void matchWithinShape(const TensorList& a, const TensorList& b, const std::stop_token& stop,
                      std::vector<ValueMatch>& matches)
{
    if (a.size() * b.size() > mostCandidatePairs)
        limits::refuse("candidates of one shape to pair by value", mostCandidatePairs);
    std::vector<std::vector<double>> samples(a.size() + b.size());
    parallelFor(samples.size(), stop,
                [&](std::uint64_t i) { samples[i] = sampleOf(i < a.size() ? *a[i] : *b[i - a.size()]); });

    // Distance, gap in the order, and the two positions.
    std::vector<std::tuple<double, std::uint32_t, std::uint32_t, std::uint32_t>> candidates(a.size() * b.size());
    parallelFor(a.size(), stop, [&](std::uint64_t i) {
        for (std::size_t j = 0; j < b.size(); ++j)
            candidates[i * b.size() + j] = {distanceBetween(samples[i], samples[a.size() + j]), i > j ? i - j : j - i,
                                            i, j};
    });
    std::ranges::sort(candidates);
    std::vector<bool> isTaken(samples.size());
    for (const auto& [distance, gap, i, j] : candidates) {
        if (isTaken[i] || isTaken[a.size() + j])
            continue;
        isTaken[i] = isTaken[a.size() + j] = true;
        matches.push_back({a[i], b[j], distance});
    }
}

} // namespace

std::vector<ValueMatch> matchByValues(const TensorList& a, const TensorList& b, const std::stop_token& stop)
{
    std::map<Shape, std::array<TensorList, 2>> byShape;
    for (const int side : {0, 1}) {
        for (const Tensor* tensor : side == 0 ? a : b) {
            if (tensor->unavailable.empty())
                byShape[withoutUnitAxes(tensor->shape)][side].push_back(tensor);
        }
    }
    std::vector<ValueMatch> matches;
    for (const auto& [shape, sides] : byShape) {
        if (!sides[0].empty() && !sides[1].empty())
            matchWithinShape(sides[0], sides[1], stop, matches);
    }
    std::ranges::sort(matches, {}, &ValueMatch::a);
    return matches;
}

} // namespace tl
