#include "model/compare/comparison.h"

#include "model/compare/alignment.h"
#include "model/compare/fills.h"
#include "model/compare/pair_measurement.h"
#include "model/compare/precision.h"
#include "model/compare/rules.h"
#include "model/reduce/reducer.h"
#include "model/runtime/scheduler.h"
#include <algorithm>

namespace tl {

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

std::string TensorPair::notesText() const
{
    std::string text;
    for (const std::string& note : notes)
        text += (text.empty() ? "" : "; ") + note;
    return text;
}

std::string TensorPair::remarks() const
{
    if (!cause)
        return notesText();
    return notes.empty() ? cause->detail : notesText() + "; " + cause->detail;
}

std::vector<std::string> Comparison::inputFiles() const
{
    std::vector<std::string> files = a->files;
    files.insert(files.end(), b->files.begin(), b->files.end());
    if (!options.ruleFile.empty())
        files.push_back(options.ruleFile);
    return files;
}

TensorList Comparison::unpaired() const
{
    TensorList tensors = onlyA;
    tensors.insert(tensors.end(), onlyB.begin(), onlyB.end());
    return tensors;
}

std::size_t Comparison::countOf(PairStatus status) const
{
    return static_cast<std::size_t>(std::ranges::count(pairs, status, &TensorPair::status));
}

void evaluate(Comparison& comparison, Reducer& reducer, Progress& progress, const std::stop_token& stop,
              const PairMeasured& report)
{
    for (const TensorPair& pair : comparison.pairs)
        progress.expect(pair.a->elementCount());
    parallelFor(comparison.pairs.size(), stop, [&](std::uint64_t i) {
        measureAndAnnotate(comparison.pairs[i], comparison, reducer, stop);
        progress.advance(comparison.pairs[i].a->elementCount());
        if (report)
            report(i, comparison.pairs[i]);
    });
    comparison.precision = comparison.options.precision.value_or(inferPrecision(comparison));
    judge(comparison);
    if (comparison.firstDivergence)
        addCause(comparison, comparison.pairs[*comparison.firstDivergence], reducer, stop);
}

AlignedPair alignedSides(const Comparison& comparison, const TensorPair& pair)
{
    AlignedPair sides{*pair.a, alignedTo(pair.a->shape, *pair.b, pair.permutation)};
    return comparison.masks(pair) ? comparison.mask->appliedTo(sides) : sides;
}

AlignedPair judgedSides(const Comparison& comparison, const TensorPair& pair)
{
    const PairMetrics& metrics = pair.metrics.value();
    return withoutFills(alignedSides(comparison, pair), metrics.ignoredFills());
}

std::shared_ptr<const Cause> explain(const Comparison& comparison, const TensorPair& pair, Reducer& reducer,
                                     const std::stop_token& stop)
{
    if (!pair.needsExplaining() || pair.a->elementCount() != pair.b->elementCount())
        return nullptr;
    // With fill values in the norms, any explanation would seem to hold.
    if (pair.metrics && pair.metrics->differsMostInFills())
        return nullptr;
    const double noise = isInteger(pair.a->dtype) && isInteger(pair.b->dtype) ? 0 : pair.noise;
    std::optional<Cause> cause = pair.metrics
                                     ? findCause(judgedSides(comparison, pair), *pair.metrics, noise, reducer, stop)
                                     : findReshape(*pair.a, *pair.b, noise, reducer, stop);
    return cause ? std::make_shared<const Cause>(std::move(*cause)) : nullptr;
}

void addCause(Comparison& comparison, TensorPair& pair, Reducer& reducer, const std::stop_token& stop)
try {
    pair.cause = explain(comparison, pair, reducer, stop);
} catch (const DeviceError&) {
    throw;
} catch (const Error& error) {
    comparison.errors.push_back(error);
    comparison.warnings.push_back("the search for a cause failed for " + pair.name() + ": " + error.cause());
}

} // namespace tl
