#pragma once

#include "model/compare/comparison.h"

namespace tl {

/// The layouts that could complete the one that pairing has given the pair, the likeliest first. None if the shapes
/// cannot agree. Throws if only what was accepted keeps them from it.
std::vector<Layout> layoutCandidates(const TensorPair& pair, const Comparison& comparison);

/// Gives the pair the candidate under which its sides agree best, with the metrics of that. It gets neither if there
/// is no candidate, or if its sides differ in size and no part of one is like the other.
void measureBestLayout(TensorPair& pair, const std::vector<Layout>& candidates, const Comparison& comparison,
                       Reducer& reducer, const std::stop_token& stop);

/// Whether a sample of a pair agrees under its layout, which must be complete. False if it cannot be read.
bool samplesAgree(const TensorPair& pair);

/// By position, the layout that most layers and steps of a pair's module agree under, for each pair that has taken
/// another. One layer whose axes are mixed up has a bug, which a layout of its own would hide.
std::map<std::size_t, Layout> usualLayoutsOfOddPairs(const std::vector<TensorPair>& pairs);

} // namespace tl
