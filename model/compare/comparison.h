#pragma once

#include "model/compare/cause.h"
#include "model/compare/mask.h"
#include "model/compare/options.h"
#include "model/compare/pair_metrics.h"
#include "model/core/error.h"
#include "model/runtime/progress.h"
#include <array>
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
    Quantized,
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
    /// For a side whose saver dropped the name as tied, that name. The tensor is then the one that has its values.
    std::string droppedNameA;
    std::string droppedNameB;
    /// Tells apart the pairs that share a tensor of A. Empty for any other pair.
    std::string nameOfPart;
    /// Pairs of one step are judged together, since their order within it is unknown.
    std::size_t step = 0;
    PairStatus status = PairStatus::Pending;
    /// Absent if the shapes disagree or a side could not be read.
    std::optional<PairMetrics> metrics;
    /// Pairing gives what a rule says or the values show, and measuring completes it from the shapes.
    Layout layout;
    /// Whether pairing gave it any steps, apart from accepted ones.
    bool isLaidOutByPairing = false;
    /// Its layout follows from a GGUF's architecture, and no other may take its place, however well that fits.
    bool isConverted = false;
    /// It holds a square matrix, and the other matrices of the blocks are transposed.
    bool isExpectedTransposed = false;
    Certainty certainty = Certainty::Sure;
    /// Some values of one of its tensors are in no pair.
    bool isPartial = false;
    /// The values that are in no pair are rows past the vocabulary, which a right conversion drops.
    bool dropsPadding = false;
    /// Its status is that of a difference only because it is partial.
    bool differsOnlyAsPart = false;
    /// It comes after the sides have chosen differently, and may hold other tokens on each.
    bool isPassedOver = false;
    /// The user's limit for this name.
    std::optional<double> limit;
    /// The relative error that would have passed here.
    double noise = 0;
    /// Null until it has been looked for, and where none was found.
    std::shared_ptr<const Cause> cause;
    std::optional<Error> error;
    std::vector<std::string> notes;

    const std::string& nameA() const { return droppedNameA.empty() ? a->name : droppedNameA; }
    const std::string& nameB() const { return droppedNameB.empty() ? b->name : droppedNameB; }
    /// Either side may be null for a tensor that is shown without a partner.
    const std::string& name() const;
    bool matches(const std::string& glob) const { return matchesGlob(glob, nameA()) || matchesGlob(glob, nameB()); }
    bool isGuess() const { return certainty == Certainty::ByShape; }
    bool involvesIntegers() const { return isInteger(a->dtype) || isInteger(b->dtype); }
    bool isFollowed() const { return a->isFollowed || b->isFollowed; }
    bool isNearTie() const { return cause && cause->kind == CauseKind::NearTie; }
    bool isWithinLimit() const { return limit && plottedError() <= *limit; }
    /// A's shape once it is laid out.
    Shape comparedShape() const { return shapeAfter(a->shape, layout.a).value(); }
    /// Whether it was compared through more than dropping axes of size 1.
    bool needsLayout() const;
    /// Marks the pair as partial, unless `compared` values are all of that side's tensor.
    void notePartlyCompared(char side, std::uint64_t compared, const Tensor& tensor);
    std::string notesText() const;
    /// The notes, and then the cause.
    std::string remarks() const;
    /// Its relative error, or infinity for a difference that has none.
    double plottedError() const { return metrics && metrics->nonFiniteDifferences == 0 ? metrics->relL2 : HUGE_VAL; }
    /// Whether there is a difference that could have a cause.
    bool needsExplaining() const
    {
        return status >= PairStatus::Drift && status != PairStatus::Unreadable && !differsOnlyAsPart && !isPassedOver;
    }
};

/// B held against the reference A.
struct Comparison {
    CheckpointPtr a;
    CheckpointPtr b;
    CompareOptions options;
    /// In execution order, recorded or guessed.
    std::vector<TensorPair> pairs;
    bool orderIsRecorded = false;
    /// The orders of axes that fit all of B's kernels of a rank, if those are permuted.
    std::vector<Steps> usualAxisOrders;
    TensorList onlyA;
    TensorList onlyB;
    /// The tensors without a partner that a right conversion or quantization adds or drops. They fail nothing.
    TensorList incidentalA;
    TensorList incidentalB;
    /// That of a GGUF, if it has paired any tensors.
    std::string architecture;
    /// How many pairs, and tensors without a partner, `options.selection` has left out.
    std::size_t ignored = 0;
    /// Those of the pairs which take a part of a tensor. Saved rules need them, or the other parts would seem partial.
    std::vector<TensorPair> ignoredParts;
    /// What `options.mask` names. Absent also if that could not be read.
    std::optional<Mask> mask;
    /// Patterns, rules and options that have no effect, and whatever else was passed over or guessed.
    std::vector<std::string> warnings;
    /// What either side holds that was not read, apart from the pairs that could not be.
    std::vector<std::string> unread;
    /// The names of the tensor files that were left out because they lie beside a folder's model.
    std::vector<std::string> besideModel;
    /// The failures to read a tensor that are not in a pair's `error`.
    std::vector<Error> errors;

    Rule rule = Rule::Activations;
    Precision precision = Precision::F32;
    /// A side went on with the reference's values after each layer, so that each pair shows that layer's own error.
    bool isFollowed = false;
    /// Absent until the pairs have been measured.
    std::optional<Verdict> verdict;
    /// Why the verdict cannot be `Identical` or `Close`, however well the pairs agree. Each is a clause.
    std::vector<std::string> doubts;
    /// Positions in `pairs`.
    std::optional<std::size_t> firstDivergence;
    std::optional<std::size_t> lastGood;
    /// The gravest first: differences that no rounding explains, and then the rest by their error.
    std::vector<std::size_t> divergences;

    std::size_t countOf(PairStatus status) const;
    /// Null if there is none.
    const TensorPair* firstNearTie() const;
    /// The same, unless following kept it from spoiling what comes after it.
    const TensorPair* inconclusiveTie() const;
    /// The position of the first divergence, or else of that tie.
    std::optional<std::size_t> turningPoint() const;
    /// Whether `evaluate` looks for this pair's cause, so that nobody need look again.
    bool isExplainedUnasked(std::size_t position) const;
    /// Of A, and then of B.
    TensorList unpaired() const;
    /// Those and the incidental tensors, under the status that a table gives them.
    std::array<std::pair<const char*, const TensorList*>, 4> unpairedByStatus() const;
    /// The tensors that matching by values may read.
    TensorList tensorsToMatch() const;
    bool masks(const TensorPair& pair) const;
    /// Every file that it reads, none of which an output may replace.
    std::vector<std::string> inputFiles() const;
};

using ComparisonPtr = std::shared_ptr<const Comparison>;

/// Gets a pair's position and the pair, measured but not judged. Called from any thread.
using PairMeasured = std::function<void(std::size_t, const TensorPair&)>;

/// By position, the pairs that other processes have measured.
using KnownPairs = std::map<std::size_t, TensorPair>;

/// About how much measuring it reads.
std::uint64_t bytesToCompare(const TensorPair& pair);

/// The first step of `evaluate`, for some of a comparison's pairs. It is the only one that reads them all.
void measureEach(std::span<TensorPair> pairs, const Comparison& comparison, Reducer& reducer, Progress& progress,
                 const std::stop_token& stop, const PairMeasured& report = {}, const KnownPairs& known = {});

/// Measures every pair that is not known, judges them all, and looks for the causes of the divergences.
void evaluate(Comparison& comparison, Reducer& reducer, Progress& progress, const std::stop_token& stop,
              const PairMeasured& report = {}, const KnownPairs& known = {});

/// A and B of a pair whose layout is complete, in one shape.
AlignedPair laidOutSides(const TensorPair& pair);

/// The same, and blank where the mask leaves them out.
AlignedPair alignedSides(const Comparison& comparison, const TensorPair& pair);

/// The same, and marked with the measures that the rule needs.
AlignedPair sidesToMeasure(const Comparison& comparison, const TensorPair& pair);

/// As `alignedSides`, and blank at their fill values too, unless those are what differs most.
AlignedPair judgedSides(const Comparison& comparison, const TensorPair& pair);

/// Null if the pair needs no explaining, or no simple explanation holds.
std::shared_ptr<const Cause> explain(const Comparison& comparison, const TensorPair& pair, Reducer& reducer,
                                     const std::stop_token& stop);

/// Gives a pair its cause. A failure to read it goes into `errors`, and loses nothing else.
void addCause(Comparison& comparison, TensorPair& pair, Reducer& reducer, const std::stop_token& stop);

} // namespace tl
