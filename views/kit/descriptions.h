#pragma once

#include "model/compare/comparison.h"

#include <QString>

/// The line under the name of what is selected.
namespace tl {

QString describeTensor(const Checkpoint& checkpoint, const Tensor& tensor);
/// One side may be null.
QString describePair(const TensorPair& pair);

} // namespace tl
