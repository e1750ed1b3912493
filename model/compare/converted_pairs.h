#pragma once

#include "model/compare/comparison.h"
#include "model/compare/side.h"

namespace tl {

// Pairs of a Hugging Face model and its GGUF, and what a right conversion or quantization adds and drops.

/// Positions in the two sides.
struct ConvertedPair {
    std::size_t a;
    std::size_t b;
    Layout layout;
    /// Its layout leaves out rows of the source that the converter drops.
    bool dropsPadding = false;
};

/// 0 for A and 1 for B. Nothing unless just one side names an architecture.
std::optional<std::size_t> ggufSideOf(const Comparison& comparison);

/// The pairs that the architecture gives, among the names that have no partner yet. If there are any, it names the
/// architecture in the comparison. It warns of an unknown architecture, and of steps that do not fit.
std::vector<ConvertedPair> pairByArchitecture(const Side& a, const Side& b, Comparison& comparison);

/// The settings in which a GGUF contradicts its source's configuration, as clauses. Equal weights prove nothing then.
std::vector<std::string> contradictedSettings(const Comparison& comparison);

/// How the architecture has paired the sides, and what that leaves unchecked. Empty if it has not.
std::string describeConversion(const Comparison& comparison);

/// Moves the unpaired tensors that a right conversion adds or drops to `incidentalA` and `incidentalB`.
void setIncidentalTensorsAside(Comparison& comparison, const std::stop_token& stop);

/// Those of A, and then those of B.
std::vector<std::string> incidentalNamesOf(const Comparison& comparison);

/// For a pair that differs: the step of its architecture that the GGUF has left out, if the pair agrees without it.
std::optional<Cause> findForgottenStep(const Comparison& comparison, const TensorPair& pair, Reducer& reducer,
                                       const std::stop_token& stop);

} // namespace tl
