#pragma once

#include "model/compare/cause.h"
#include "model/compare/options.h"
#include "model/compare/pair_metrics.h"
#include "model/core/error.h"
#include "model/runtime/progress.h"
#include <cmath>
#include <functional>

namespace tl {

enum class Verdict : std::uint8_t { Identical, Close, Drift, Different };
/// Roughly from harmless to grave.
enum class PairStatus : std::uint8_t {
    Pending,
    Identical,
    Negligible,
    Cast,
    Close,
    Drift,
    Downstream,
    Changed,
    Diverges,
    Unreadable
};

std::string_view nameOf(Verdict verdict);
std::string_view nameOf(PairStatus status);

struct TensorPair {
    const Tensor* a = nullptr;
    const Tensor* b = nullptr;
    /// Pairs of one step are judged together, since their order within it is unknown.
    std::size_t step = 0;
    PairStatus status = PairStatus::Pending;
    /// Absent if the shapes disagree or a side could not be read.
    std::optional<PairMetrics> metrics;
    /// How B's axes, without those of size 1, are ordered to match A's. Empty if they need not be.
    std::vector<std::size_t> permutation;
    /// The user's limit for this name.
    std::optional<double> limit;
    /// The relative error that would have passed here.
    double noise = 0;
    /// Null until it has been looked for, and where none was found.
    std::shared_ptr<const Cause> cause;
    std::optional<Error> error;
    std::vector<std::string> notes;

    /// Either side may be null for a tensor that is shown without a partner.
    const std::string& name() const { return (a != nullptr ? a : b)->name; }
    std::string notesText() const;
    /// The notes, and then the cause.
    std::string remarks() const { return notesText() + (cause ? (notes.empty() ? "" : "; ") + cause->detail : ""); }
    /// Its relative error, or infinity for a difference that has none.
    double plottedError() const { return metrics && metrics->nonFiniteDifferences == 0 ? metrics->relL2 : HUGE_VAL; }
    /// Whether there is a difference that could have a cause.
    bool needsExplaining() const { return status >= PairStatus::Drift && status != PairStatus::Unreadable; }
};

/// B held against the reference A.
struct Comparison {
    CheckpointPtr a;
    CheckpointPtr b;
    CompareOptions options;
    /// In execution order, recorded or guessed.
    std::vector<TensorPair> pairs;
    bool orderIsRecorded = false;
    TensorList onlyA;
    TensorList onlyB;
    /// The tensor that `options.mask` names.
    const Tensor* mask = nullptr;

    Rule rule = Rule::Activations;
    Precision precision = Precision::F32;
    /// Absent until the pairs have been measured.
    std::optional<Verdict> verdict;
    /// Positions in `pairs`.
    std::optional<std::size_t> firstDivergence;
    std::optional<std::size_t> lastGood;

    std::size_t countOf(PairStatus status) const;
};

using ComparisonPtr = std::shared_ptr<const Comparison>;

/// Gets a pair's position and the pair, measured but not judged. Called from any thread.
using PairMeasured = std::function<void(std::size_t, const TensorPair&)>;

/// Measures every pair, judges them, and looks for the cause of the first divergence.
void evaluate(Comparison& comparison, Reducer& reducer, Progress& progress, const std::stop_token& stop,
              const PairMeasured& report = {});

/// A and B of a pair that has metrics, in A's shape, with NaN where the mask leaves them out.
AlignedPair alignedSides(const Comparison& comparison, const TensorPair& pair);

/// Null if the pair needs no explaining, or no simple explanation holds.
std::shared_ptr<const Cause> explain(const Comparison& comparison, const TensorPair& pair, Reducer& reducer,
                                     const std::stop_token& stop);

} // namespace tl
