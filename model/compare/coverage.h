#pragma once

#include "model/compare/comparison.h"

namespace tl {

// How much of the two sides a comparison has looked at. Pairs that agree give no all-clear for the rest.

/// Adds to `unread` and `besideModel` what the two sides hold, within the groups and the selection, that was not read.
void accountForUnread(Comparison& comparison);

/// The reasons why a comparison whose pairs have their status cannot be `Identical` or `Close`.
std::vector<std::string> doubtsAbout(const Comparison& comparison);

/// A tensor that is in several pairs counts once.
std::size_t countPairedInA(const Comparison& comparison);

/// Whether one side lists the stored parts of quantized weights, and the other has no such parts to set against them.
bool needsRealValues(const Comparison& comparison);

/// Whether a fifth or more of each side has no partner, and matching by values is worth a try.
bool pairsLittle(const Comparison& comparison);

/// Whether a smaller share of A's tensors has a partner than the user asked for.
bool pairsTooFew(const Comparison& comparison);

} // namespace tl
