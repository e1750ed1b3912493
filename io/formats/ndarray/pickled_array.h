#pragma once

#include "io/formats/ndarray/array.h"
#include "io/formats/pickle/value.h"

namespace tl::io {

struct PickledArray {
    ArrayLayout layout;
    /// Bytes, or the list of an array of objects.
    pickle::Value data;
    /// A `numpy.float64` or the like, rather than an array.
    bool isScalar = false;
    /// For a masked array, a byte for each element.
    pickle::Value mask;
};

/// Nothing if the value is not an array or a scalar. Throws if it is a malformed one. An array is known by the state
/// that NumPy gives it, and so is found in whichever object carries that state.
std::optional<PickledArray> pickledArray(pickle::Value value);

/// `<f4`, if the object is a NumPy dtype.
std::optional<std::string> pickledDescr(const pickle::Object& object);

} // namespace tl::io
