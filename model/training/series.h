#pragma once

#include "model/training/step_sums.h"

#include <array>

namespace tl {

/// One checkpoint of a run.
struct RunStep {
    std::uint64_t step = 0;
    std::string path;
    std::optional<double> loss;
    /// Its figures are from the cache, and it was not read this time.
    bool isRemembered = false;
};

struct TensorCourse {
    /// As the first checkpoint that has it calls it.
    std::string name;
    /// Only a model's matrices are judged for spikes and for standing still. Rounding hides the updates of vectors.
    bool isWeightMatrix = false;
    /// One for each step.
    std::vector<StepPoint> points;
};

struct Abnormality {
    enum class Kind : std::uint8_t { NonFinite, Spike, Frozen };

    /// Among the steps.
    std::size_t position = 0;
    Kind kind = Kind::NonFinite;
    /// The gravest first.
    std::vector<std::string> tensors;
};

inline constexpr std::array<std::string_view, 3> abnormalityNames{"nonfinite", "spike", "frozen"};

/// A checkpoint that has no place among the steps, such as `best.pt`. It is only searched for NaN and Inf.
struct UnplacedCheckpoint {
    std::string path;
    std::vector<std::string> nonFiniteTensors;
};

struct LoggedLoss {
    std::uint64_t step = 0;
    double loss = 0;
};

/// A training run, checkpoint by checkpoint.
struct Series {
    /// Ascending.
    std::vector<RunStep> steps;
    std::vector<TensorCourse> tensors;
    std::optional<Abnormality> firstAbnormal;
    std::vector<UnplacedCheckpoint> unplaced;
    /// All that the run has logged, which may be more than one for each checkpoint. Ascending.
    std::vector<LoggedLoss> losses;
    /// The checkpoints that are damaged or unfinished, each with its path as the file.
    std::vector<Error> skipped;
    /// What is odd enough to qualify an all-clear, though no rule calls it abnormal.
    std::vector<std::string> doubts;
    /// What was guessed or left out.
    std::vector<std::string> notes;
    /// What is yet to be read. While that is not 0, the steps are only the first ones.
    std::uint64_t bytesLeft = 0;

    bool isAbnormal() const;
    /// The doubts, and then the notes.
    std::vector<std::string> warnings() const;
};

/// The first step with new NaN or Inf, a spike in the updates, or a matrix that has stopped, in that order.
std::optional<Abnormality> findFirstAbnormal(const Series& series);

/// Adds what is odd about the whole run, such as matrices that never move, ahead of its other doubts and notes.
void addRemarks(Series& series);

/// The finding in one sentence.
std::string describeFinding(const Series& series);

} // namespace tl
