#pragma once

#include "io/schemes/scheme.h"
#include "model/quant/packed_codes.h"
#include "model/quant/scaled_codes.h"

/// What several schemes have in common: scales for groups along a row, and floats of 4 or 8 bits under them.
namespace tl::io {

Shape withLastAxis(Shape shape, std::uint64_t length);

/// Each run of `groupLength` codes along the last axis has a scale. Throws unless the scales have that shape.
Scaling scalingOfGroups(const Shape& codes, std::uint64_t groupLength, const Tensor& scales);
/// One scale for all the codes.
Scaling scalingOfWhole(const Tensor& codes, const Tensor& scale);

/// The length of each of `groupCount` groups in a row. The last group may be shorter, so the lengths that the
/// configuration states come first. If it states none, the groups are taken to be equal, and a warning says so.
std::uint64_t groupLengthOf(const WeightParts& parts, const Tensor& scales, std::uint64_t rowLength,
                            std::uint64_t groupCount, const std::set<std::uint64_t>& statedLengths);

/// Scales of 8 bits are often stored as U8. `dtype` is what they are.
Tensor scalesAs(DType dtype, const Tensor& scales);
/// `operation(scale)` of each scale, rounded to F32.
Tensor adjustedScales(const Tensor& scales, std::function<double(double)> operation);

/// GPT-2 keeps its matrices as [in, out], and a library that replaces its layers stores them as any other, [out, in].
Tensor withConv1dUndone(const WeightParts& parts, Tensor weight);

/// FP8 codes, or I8 codes that use `integerBits` bits.
FoldedWeight foldBytes(const Tensor& codes, Scaling scaling, unsigned integerBits = 8);
/// F4 codes that fill `packed` along its last axis, with a scale for each 32 (MXFP4) or each 16 (NVFP4).
FoldedWeight foldMxfp4(const Tensor& packed, const Tensor& scales);
FoldedWeight foldNvfp4(const Tensor& packed, const Tensor& scales, Packing::Order order = Packing::Order::LowFirst);

} // namespace tl::io
