#pragma once

#include "model/engine/subject.h"

namespace tl {

// Turns the names in a request into tensors that can be read. A request may come from another program, so each of these
// throws if a position, a layout or an arrangement does not fit.

void requireValidRequest(bool holds, const char* what);

const Tensor& tensorOf(const StoredTensor& stored);
TensorList tensorsAt(const Checkpoint& file, const std::vector<std::size_t>& indices);
const TensorPair& pairAt(const Comparison& comparison, std::size_t position);
AlignedPair sidesOf(const PairView& view);
Tensor valuesOf(const Subject& subject);
std::vector<Tensor> valuesOf(const Subjects& subjects);

} // namespace tl
