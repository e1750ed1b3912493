#pragma once

#include "model/engine/pair_histograms.h"

namespace tl::io {

/// A row for each pair, each unpaired tensor and each thing that was not read. No cell can be taken for a formula.
std::string comparisonCsv(const Comparison& comparison);

/// `hostPrefix` goes before the paths of A and B.
std::string comparisonHtml(const Comparison& comparison, const std::optional<PairHistograms>& histograms = {},
                           const std::string& hostPrefix = {});

/// Replaces what is at `path`, unless the comparison reads from it.
void saveBeside(const Comparison& comparison, const std::string& path, const std::string& text);

} // namespace tl::io
