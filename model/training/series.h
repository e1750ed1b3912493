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
    /// What was guessed or left out.
    std::vector<std::string> notes;
    /// What is yet to be read. While that is not 0, the steps are only the first ones.
    std::uint64_t bytesLeft = 0;

    bool isAbnormal() const;
};

/// The first step with new NaN or Inf, a spike in the updates, or a matrix that has stopped, in that order.
std::optional<Abnormality> findFirstAbnormal(const Series& series);

/// What is odd about a whole run and is no fault, such as matrices that never move.
std::vector<std::string> remarksOn(const Series& series);

/// The finding in one sentence.
std::string describeFinding(const Series& series);

} // namespace tl
