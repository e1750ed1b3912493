#include "model/compare/comparison.h"

#include "model/compare/order.h"
#include "model/compare/precision.h"
#include "model/compare/rules.h"
#include "model/core/display.h"
#include "model/runtime/scheduler.h"

#include <fmt/core.h>

#include <unordered_map>

namespace tl {
namespace {

constexpr std::array<std::string_view, 4> precisionNames{"f32", "tf32", "f16", "bf16"};

void measure(TensorPair& pair, const Comparison& comparison, Progress& progress, const std::stop_token& stop)
{
    const Tensor& a = *pair.a;
    const Tensor& b = *pair.b;
    try {
        if (!a.unavailable.empty())
            throw Error(a.unavailable, comparison.a->path, a.name);
        if (!b.unavailable.empty())
            throw Error(b.unavailable, comparison.b->path, b.name);
        if (!shapesAgree(a.shape, b.shape)) {
            pair.notes.push_back(
                fmt::format("shapes differ: {} against {}", displayList(a.shape), displayList(b.shape)));
            progress.advance(a.elementCount());
            return;
        }
        if (a.shape != b.shape)
            pair.notes.push_back(
                fmt::format("size-1 axes dropped: {} against {}", displayList(a.shape), displayList(b.shape)));
        pair.metrics = measurePair(a, b, progress, stop);
        if (const std::uint64_t places = pair.metrics->nonFiniteDifferences; places != 0)
            pair.notes.push_back("NaN or Inf differs in " + counted(places, "place"));
    } catch (const Error& error) {
        pair.error = error;
        pair.notes.push_back(error.cause());
    }
}

} // namespace

std::string_view nameOf(Rule rule)
{
    return rule == Rule::Weights ? "weights" : "activations";
}

std::string_view nameOf(Precision precision)
{
    return precisionNames[static_cast<std::size_t>(precision)];
}

std::string_view nameOf(Verdict verdict)
{
    constexpr std::array<std::string_view, 4> names{"identical", "close", "drift", "different"};
    return names[static_cast<std::size_t>(verdict)];
}

std::string_view nameOf(PairStatus status)
{
    constexpr std::array<std::string_view, 10> names{"pending", "identical",  "negligible", "cast",     "close",
                                                     "drift",   "downstream", "changed",    "diverges", "unreadable"};
    return names[static_cast<std::size_t>(status)];
}

std::optional<Precision> precisionNamed(std::string_view name)
{
    const auto position = std::ranges::find(precisionNames, name) - precisionNames.begin();
    return position == std::ssize(precisionNames) ? std::nullopt : std::optional(static_cast<Precision>(position));
}

std::string TensorPair::notesText() const
{
    std::string text;
    for (const std::string& note : notes)
        text += (text.empty() ? "" : "; ") + note;
    return text;
}

std::size_t Comparison::countOf(PairStatus status) const
{
    return static_cast<std::size_t>(std::ranges::count(pairs, status, &TensorPair::status));
}

Comparison pairByName(CheckpointPtr a, CheckpointPtr b, const Selection& selection)
{
    Comparison comparison{.a = std::move(a), .b = std::move(b)};
    comparison.onlyB = selection.apply(*comparison.b);
    std::unordered_map<std::string_view, const Tensor*> unpaired;
    for (const Tensor* tensor : comparison.onlyB)
        unpaired.emplace(tensor->name, tensor);
    for (const Tensor* tensor : selection.apply(*comparison.a)) {
        if (const auto partner = unpaired.extract(tensor->name))
            comparison.pairs.push_back({.a = tensor, .b = partner.mapped()});
        else
            comparison.onlyA.push_back(tensor);
    }
    std::erase_if(comparison.onlyB, [&](const Tensor* tensor) { return !unpaired.contains(tensor->name); });
    orderPairs(comparison);
    return comparison;
}

void evaluate(Comparison& comparison, const CompareOptions& options, Progress& progress, const std::stop_token& stop)
{
    for (const TensorPair& pair : comparison.pairs)
        progress.expect(pair.a->elementCount());
    parallelFor(comparison.pairs.size(), stop,
                [&](std::uint64_t i) { measure(comparison.pairs[i], comparison, progress, stop); });
    comparison.rule = options.rule.value_or(defaultRule(comparison));
    comparison.precision = options.precision.value_or(inferPrecision(comparison));
    judge(comparison);
}

} // namespace tl
