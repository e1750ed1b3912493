#pragma once

#include "model/compare/pair_metrics.h"
#include "model/tensor/selection.h"

namespace tl {

enum class Rule : std::uint8_t { Activations, Weights };
/// From fine to coarse.
enum class Precision : std::uint8_t { F32, Tf32, F16, Bf16 };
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

std::string_view nameOf(Rule rule);
std::string_view nameOf(Precision precision);
std::string_view nameOf(Verdict verdict);
std::string_view nameOf(PairStatus status);
std::optional<Precision> precisionNamed(std::string_view name);

struct TensorPair {
    const Tensor* a = nullptr;
    const Tensor* b = nullptr;
    /// Pairs of one step are judged together, since their order within it is unknown.
    std::size_t step = 0;
    PairStatus status = PairStatus::Pending;
    /// Absent if the shapes disagree or a side could not be read.
    std::optional<PairMetrics> metrics;
    std::optional<Error> error;
    std::vector<std::string> notes;

    std::string notesText() const;
};

/// What is absent is inferred.
struct CompareOptions {
    std::optional<Rule> rule;
    std::optional<Precision> precision;
};

/// B held against the reference A.
struct Comparison {
    CheckpointPtr a;
    CheckpointPtr b;
    /// In execution order, recorded or guessed.
    std::vector<TensorPair> pairs;
    bool orderIsRecorded = false;
    TensorList onlyA;
    TensorList onlyB;

    Rule rule = Rule::Activations;
    Precision precision = Precision::F32;
    /// Absent until the pairs have been measured.
    std::optional<Verdict> verdict;
    /// Positions in `pairs`.
    std::optional<std::size_t> firstDivergence;
    std::optional<std::size_t> lastGood;

    std::size_t countOf(PairStatus status) const;
};

/// Pairs tensors of the same name and puts them in order. Reads no data.
Comparison pairByName(CheckpointPtr a, CheckpointPtr b, const Selection& selection);

/// Measures every pair, then judges them.
void evaluate(Comparison& comparison, const CompareOptions& options, Progress& progress, const std::stop_token& stop);

} // namespace tl
