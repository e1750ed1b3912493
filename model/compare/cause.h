#pragma once

#include "model/compare/activation_curves.h"
#include "model/compare/pair_metrics.h"
#include "model/layout/steps.h"

namespace tl {

enum class CauseKind : std::uint8_t {
    Permuted,
    Scaled,
    Offset,
    Shifted,
    ChannelsReversed,
    Interleaved,
    Localized,
    Rounded,
    Activation,
    Epsilon,
    Variance,
    /// Rounding has changed a choice among scores, which is no bug.
    NearTie
};

std::string_view nameOf(CauseKind kind);

/// A simple explanation of a difference, which has been tried on the data.
struct Cause {
    CauseKind kind = CauseKind::Permuted;
    /// "B is A times 0.125"
    std::string detail;
    /// The sides once it is undone. Absent for a cause that was found in a sample.
    std::optional<AlignedPair> undone;
    /// The relative error that it leaves. For a near tie, that of the scores.
    double relL2After = 0;
    /// The steps that undo it in B. Empty unless it could be a mere convention, which a user may accept.
    Steps convention;
    /// For `Activation`.
    std::optional<ActivationCurves> curves;
};

/// The first explanation whose undoing brings the relative error down to `noise`.
std::optional<Cause> findCause(const AlignedPair& pair, const PairMetrics& metrics, double noise, Reducer& reducer,
                               const std::stop_token& stop);

/// For tensors with as many elements whose shapes do not agree.
std::optional<Cause> findReshape(const Tensor& a, const Tensor& b, double noise, Reducer& reducer,
                                 const std::stop_token& stop);

} // namespace tl
