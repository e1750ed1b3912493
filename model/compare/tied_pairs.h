#pragma once

#include "model/compare/comparison.h"

namespace tl {

/// Whether both savers dropped its name. Such a name is in neither file, and may be no more than a guess from the
/// model's configuration.
bool isTiedOnBothSides(const TensorPair& pair);

/// A name that both sides dropped as tied says nothing new if the tensors that have its values are a pair already.
void dropRepeatedTies(std::vector<TensorPair>& pairs);

/// Two tensors that meet only under dropped names are compared once, however many such names are guessed for them.
void keepOneNameOfEachTie(std::vector<TensorPair>& pairs, const CompareOptions& options);

} // namespace tl
