#pragma once

#include "model/tensor/tensor.h"
#include <QString>
#include <optional>

namespace tl {

/// A file kept in a vector of bytes, as datasets keep their frames and their settings.
struct EmbeddedContent {
    /// "a JPEG image of 640 × 480"
    QString description;
    /// U8 [height, width, channels], for an image.
    std::optional<Tensor> pixels;
    QString json;
};

bool mayEmbedContent(const Tensor& tensor);

/// Nothing unless the bytes are a JPEG, a PNG or JSON text.
std::optional<EmbeddedContent> decodeEmbeddedContent(const Tensor& tensor);

} // namespace tl
