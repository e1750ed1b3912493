#pragma once

#include "io/numpy/array.h"
#include "io/pickle/value.h"

namespace tl::io {

struct PickledArray {
    ArrayLayout layout;
    /// Bytes, or the list of an array of objects.
    pickle::Value data;
    /// A `numpy.float64` or the like, rather than an array.
    bool isScalar = false;
};

/// Nothing if the object is not a NumPy array or scalar. Throws if it is a malformed one.
std::optional<PickledArray> pickledArray(const pickle::Object& object);

/// `<f4`, if the object is a NumPy dtype.
std::optional<std::string> pickledDescr(const pickle::Object& object);

} // namespace tl::io
