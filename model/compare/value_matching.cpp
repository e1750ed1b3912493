#include "model/compare/value_matching.h"

#include "model/compare/paired_values.h"
#include "model/core/display.h"
#include "model/runtime/scheduler.h"
#include "model/tensor/rearrange.h"
#include <algorithm>
#include <fmt/core.h>
#include <unordered_map>

namespace tl {
namespace {

constexpr std::size_t mostCandidatePairs = 4'000'000;
/// Their samples are all held at once.
constexpr std::size_t mostCandidates = 20'000;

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

/// What `digest` makes of each tensor's sample. Those that cannot be read are taken off the list.
template <class Digest>
auto digestSamples(TensorList& tensors, Digest digest, const std::stop_token& stop, ValueMatching& matching)
{
    std::vector<decltype(digest({}))> digests(tensors.size());
    std::vector<std::optional<Error>> errors(tensors.size());
    parallelFor(tensors.size(), stop, [&](std::uint64_t i) {
        try {
            digests[i] = digest(sampleOf(*tensors[i]));
        } catch (const Error& error) {
            errors[i] = error;
        }
    });
    std::size_t kept = 0;
    for (std::size_t i = 0; i < tensors.size(); ++i) {
        if (errors[i]) {
            matching.errors.push_back(*errors[i]);
            continue;
        }
        std::swap(digests[kept], digests[i]);
        tensors[kept++] = tensors[i];
    }
    digests.resize(kept);
    tensors.resize(kept);
    return digests;
}

/// Takes the tensors that it pairs off the lists. Its cost grows with their number, and not with its square.
void matchEqualSamples(TensorList& a, TensorList& b, const std::stop_token& stop, ValueMatching& matching)
{
    const auto hashOf = [](const std::vector<double>& sample) {
        return std::hash<std::string_view>()(
            {reinterpret_cast<const char*>(sample.data()), sample.size() * sizeof(double)});
    };
    const std::vector<std::size_t> hashesA = digestSamples(a, hashOf, stop, matching);
    const std::vector<std::size_t> hashesB = digestSamples(b, hashOf, stop, matching);
    // Each list runs backwards, so that its end is the earliest tensor that is still free.
    std::unordered_map<std::size_t, std::vector<std::size_t>> freeInB;
    for (std::size_t j = b.size(); j-- > 0;)
        freeInB[hashesB[j]].push_back(j);
    for (std::size_t i = 0; i < a.size(); ++i) {
        std::vector<std::size_t>& partners = freeInB[hashesA[i]];
        if (partners.empty())
            continue;
        matching.matches.push_back({std::exchange(a[i], nullptr), std::exchange(b[partners.back()], nullptr), 0});
        partners.pop_back();
    }
    std::erase(a, nullptr);
    std::erase(b, nullptr);
}

void matchNearestSamples(TensorList a, TensorList b, const std::stop_token& stop, ValueMatching& matching)
{
    const auto whole = [](std::vector<double> sample) { return sample; };
    const std::vector<std::vector<double>> samplesA = digestSamples(a, whole, stop, matching);
    const std::vector<std::vector<double>> samplesB = digestSamples(b, whole, stop, matching);

    // Distance, gap in the order, and the two positions.
    std::vector<std::tuple<double, std::uint32_t, std::uint32_t, std::uint32_t>> candidates(a.size() * b.size());
    parallelFor(a.size(), stop, [&](std::uint64_t i) {
        for (std::size_t j = 0; j < b.size(); ++j)
            candidates[i * b.size() + j] = {distanceBetween(samplesA[i], samplesB[j]), i > j ? i - j : j - i, i, j};
    });
    std::ranges::sort(candidates);
    std::vector<bool> isTaken(a.size() + b.size());
    for (const auto& [distance, gap, i, j] : candidates) {
        if (isTaken[i] || isTaken[a.size() + j])
            continue;
        isTaken[i] = isTaken[a.size() + j] = true;
        matching.matches.push_back({a[i], b[j], distance});
    }
}

void matchWithinShape(TensorList a, TensorList b, const std::stop_token& stop, ValueMatching& matching)
{
    const auto hasBothSides = [&] { return !a.empty() && !b.empty(); };
    const auto areTooMany = [&] {
        return a.size() * b.size() > mostCandidatePairs || a.size() + b.size() > mostCandidates;
    };
    if (hasBothSides() && areTooMany())
        matchEqualSamples(a, b, stop, matching);
    if (!hasBothSides())
        return;
    if (!areTooMany()) {
        matchNearestSamples(std::move(a), std::move(b), stop, matching);
        return;
    }
    matching.warnings.push_back(
        fmt::format("{} of A and {} of B with the shape {} are too many to pair by nearest values; use a rename rule",
                    counted(a.size(), "tensor"), groupDigits(b.size()), displayList(a.front()->shape)));
}

} // namespace

ValueMatching matchByValues(const TensorList& a, const TensorList& b, const std::stop_token& stop)
{
    std::map<Shape, std::array<TensorList, 2>> byShape;
    for (const int side : {0, 1}) {
        for (const Tensor* tensor : side == 0 ? a : b) {
            if (tensor->unavailable.empty())
                byShape[withoutUnitAxes(tensor->shape)][side].push_back(tensor);
        }
    }
    ValueMatching matching;
    for (const auto& [shape, sides] : byShape)
        matchWithinShape(sides[0], sides[1], stop, matching);
    std::ranges::sort(matching.matches, {}, &ValueMatch::a);
    return matching;
}

} // namespace tl
