#pragma once

#include "io/schemes/weight_parts.h"

#include <span>

namespace tl::io {

/// A weight as its real values.
struct FoldedWeight {
    /// F32, in the shape that the weight had before it was quantized.
    Tensor values;
    /// As in `QuantizedForm`.
    std::string type;
    double explainedError = 0;
};

/// A way to store one weight as several tensors.
struct Scheme {
    /// For people.
    std::string_view name;
    /// The keys of all the parts that a weight may have, as `nameOfPart` takes them.
    std::span<const std::string_view> parts;
    /// Goes by names and dtypes alone, on any thread. It claims a weight that has a part missing too, so that it can be
    /// refused.
    bool (*claims)(const WeightParts&);
    /// Throws the reason if the weight cannot be decoded for certain.
    FoldedWeight (*fold)(const WeightParts&);
};

// `folding.cpp` lists them in the order in which they are tried.
extern const Scheme awqScheme;
extern const Scheme bitsandbytes4Scheme;
extern const Scheme bitsandbytes8Scheme;
extern const Scheme comfyScheme;
extern const Scheme ggufFactorScheme;
extern const Scheme gptOssScheme;
extern const Scheme gptqScheme;
extern const Scheme mlxScheme;
extern const Scheme packedFloatsScheme;
extern const Scheme packedIntegersScheme;
extern const Scheme quantoScheme;
extern const Scheme scaledBytesScheme;

} // namespace tl::io
