#pragma once

#include "model/tensor/tensor.h"
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace tl {

/// One element, exactly.
struct Element {
    /// Integers in full, floats with the fewest digits that identify them in float32 or float64; `nan`, `inf`, `-inf`.
    std::string text;
    /// Empty unless the dtype is complex, in which case `text` is the real part.
    std::string imaginary;
    /// As stored, in hexadecimal.
    std::string bits;

    /// With both parts of a complex number, as Python writes it.
    std::string fullText() const;
};

enum class Digits : std::uint8_t {
    /// Enough to get the element back once they are rounded to its dtype.
    Shortest,
    /// Enough to get it back as a float64.
    Float64,
};

/// From a row-major position on. Errors name the tensor.
std::vector<Element> readElements(const Tensor& tensor, std::uint64_t first, std::size_t count,
                                  Digits digits = Digits::Shortest);

enum class Landmark : std::uint8_t { Minimum, Maximum, Nan, Inf, NonFinite };

/// The first place of the finite minimum or maximum; or that of the next value of a kind, from the row-major
/// position `from` on and then around from the start. Complex values count by their magnitude.
std::optional<Shape> locate(const Tensor& tensor, Landmark landmark, std::uint64_t from, const std::stop_token& stop);

} // namespace tl
