#pragma once

#include "model/compare/comparison.h"
#include "model/compare/side.h"

namespace tl {

/// Positions in the two sides, and one of the options' rules.
struct RuledPair {
    std::size_t a;
    std::size_t b;
    const LayoutRule* rule;
};

/// The pairs that the layout rules make of the names that `areFree`. A rule passes over two tensors that earlier rules
/// have dealt with. It warns of a rule that pairs nothing, and throws if one does not fit its tensors.
std::vector<RuledPair> applyLayoutRules(const std::array<Side, 2>& sides,
                                        const std::function<bool(std::size_t, std::size_t)>& areFree,
                                        Comparison& comparison);

/// Whether two rules may both pair the same two tensors: each must take its own part of both.
bool pairDifferentParts(const Layout& one, const Layout& other);

/// Gives each pair the conventions that were accepted for it. It warns and throws as `applyLayoutRules` does.
void applyAcceptances(Comparison& comparison);

/// The steps of all the conventions that are accepted for either name. Marks those conventions as used.
Steps acceptedStepsFor(const std::vector<Acceptance>& accepted, const std::array<std::string_view, 2>& names,
                       std::vector<bool>& isUsed);

void warnOfIdleAcceptances(const std::vector<Acceptance>& accepted, const std::vector<bool>& isUsed,
                           std::vector<std::string>& warnings);

/// The rule that accepts a pair's cause for the same module in every layer. The cause must be a convention.
Acceptance acceptanceOf(const TensorPair& pair, const Cause& cause);

} // namespace tl
