#pragma once

#include "model/compare/comparison.h"

namespace tl {

// What a comparison says of the pairs that have a quantized side.

/// The side whose type rounds the most; null if neither is quantized. Either side of the pair may be null.
const Tensor* quantizedSideOf(const TensorPair& pair);

/// The type of that side; empty if there is none.
std::string quantizedTypeOf(const TensorPair& pair);

bool hasQuantizedPairs(const Comparison& comparison);

/// The largest relative error that quantization explains in this pair. It is 0 if neither side is quantized, or both
/// are of one type, since the same weights then give the same values.
double errorExplainedByQuantization(const TensorPair& pair);

/// Whether the pair's error is what the bit width explains, as a whole and in each row.
bool isOnlyQuantized(const TensorPair& pair);

/// Why a quantized pair that has metrics does not pass as such. Empty if it does, or has no quantized side.
std::string whyNotOnlyQuantized(const TensorPair& pair);

/// The signal to noise ratio in decibels. Nothing if it is not finite, or the pair has not been measured.
std::optional<double> sqnrOf(const TensorPair& pair);

/// `22.4`, or nothing.
std::string displaySqnr(const TensorPair& pair);

// Clauses of the verdict. Each is empty if there is nothing to say.

/// How large a change could pass as quantization.
std::string describeWhatQuantizationHides(const Comparison& comparison);
/// The lowest signal to noise among the pairs that pass as quantized, or why those of AWQ may not.
std::string describeWorstQuantization(const Comparison& comparison);

/// What the quantized model spends on one type, and what it gets for that.
struct TypeSummary {
    std::string type;
    std::uint64_t pairs = 0;
    bool isQuantized = false;
    /// With the bytes as they are stored.
    Totals totals;
    /// The position of the pair with the largest error, among those that have been measured.
    std::optional<std::size_t> worst;
};

/// Of the paired tensors of the side that is quantized, or of the smaller if both are. The type with the most bytes
/// comes first. Empty if no pair has a quantized side.
std::vector<TypeSummary> summarizeTypes(const Comparison& comparison);

/// The type that a tensor is stored in, however it is listed.
std::string_view storedTypeOf(const Tensor& tensor);

} // namespace tl
