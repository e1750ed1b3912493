#pragma once

#include "model/tensor/tensor.h"

/// Makes one tensor out of boxes that other tensors fill.
namespace tl {

struct PlacedBox {
    /// Its elements fill the box in row-major order, whatever its own shape is.
    Tensor values;
    /// The index in the whole tensor of the box's first element.
    Shape origin;
    Shape shape;
};

/// Whether the box has the rank of a tensor of this shape, and lies within it.
bool liesWithin(const PlacedBox& box, const Shape& whole);

/// Whether any two of the boxes share an element. All are of one rank, and none is empty.
bool anyOverlap(const std::vector<PlacedBox>& boxes);

/// Reads from the boxes when it is read. They lie within `shape` without overlapping, and there is at least one. They
/// have one dtype, which is not packed. An element that is in none of them is zero.
Tensor tensorOfBoxes(const Shape& shape, std::vector<PlacedBox> boxes);

} // namespace tl
