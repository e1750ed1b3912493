#pragma once

#include "model/compare/comparison.h"

namespace tl {

/// Gives a pair its metrics and notes, or its error if a side cannot be read. Unless a layout is given, it completes
/// the pair's own.
void measureAndAnnotate(TensorPair& pair, const Comparison& comparison, Reducer& reducer, const std::stop_token& stop,
                        const std::optional<Layout>& layout = {});

} // namespace tl
