#pragma once

#include "model/engine/engine.h"
#include <QString>
#include <optional>

namespace tl {

/// A file kept in a vector of bytes, as datasets keep their frames and their settings.
struct EmbeddedContent {
    /// "a JPEG image of 640 × 480"
    QString description;
    /// For an image: U8 [height, width, channels], which lies in this process and so needs a `LocalEngine`.
    std::optional<Subject> pixels;
    QString json;
};

bool mayEmbedContent(const Tensor& tensor);

/// Nothing unless the bytes are a JPEG, a PNG or JSON text.
std::optional<EmbeddedContent> decodeEmbeddedContent(Engine& engine, const StoredTensor& stored, const Call& call);

} // namespace tl
