#pragma once

#include "model/training/series.h"

namespace tl {

enum class RunMeasure : std::uint8_t { Update, Norm, MaxAbs };

std::optional<double> measureOf(const StepPoint& point, RunMeasure measure);

/// Several tensors of a run, taken as one.
struct LayerCourse {
    /// As if their values were one tensor, which has the layer's name.
    TensorCourse sum;
    /// Their positions in the series. There is at least one, unless the series has no tensor.
    std::vector<std::size_t> members;

    /// The member that stands out at a step: one with NaN or Inf, or else the largest matrix by this measure.
    std::size_t leaderAt(const Series& series, std::size_t position, RunMeasure measure) const;
};

/// By numbered block, or outside of those by module. Embeddings come first, and the rest of those last.
std::vector<LayerCourse> layerCoursesOf(const Series& series);

LayerCourse courseOfAll(const Series& series);

} // namespace tl
