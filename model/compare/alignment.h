#pragma once

#include "model/layout/layout.h"

namespace tl {

// The layouts that two shapes suggest. Only the values can tell which of them is right.

/// Steps that may bring a B with as many values into A's order, the likeliest first; 24 at most. Shapes that merely
/// split or merge each other's axes get only the empty steps. Shapes that are a permutation of each other are never
/// just reshaped, since that is a common bug.
std::vector<Steps> waysToAlign(const Shape& a, const Shape& b);

/// Whether two shapes differ only in the order of their axes, or only in how neighbouring axes are merged.
bool alignsPlainly(const Shape& a, const Shape& b);

/// For shapes of different sizes: the ways to cut up to two axes at their start or their end, as padding and keeping
/// the last token do, so that the rest agrees.
std::vector<Layout> commonParts(const Shape& a, const Shape& b);

/// Whether a shape is that of a square matrix with more than one value.
bool isSquareMatrix(const Shape& shape);

} // namespace tl
