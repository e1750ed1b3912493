#pragma once

#include "io/export/writer.h"

namespace tl::io {

/// One safetensors file, laid out as the official writer would.
class SafetensorsLayout {
public:
    /// The tensors must outlive it.
    SafetensorsLayout(TensorList tensors, const MetadataNode& metadata);

    static bool holds(const Tensor& tensor) { return tensor.dtype <= DType::Bool; }

    std::uint64_t fileSize() const { return m_offsets.back(); }
    void write(const AtomicFile& file, Progress& progress, const std::stop_token& stop) const;

private:
    /// With its length and padding.
    std::string m_header;
    TensorList m_fileOrder;
    /// Where each tensor starts in the file, and then where the file ends.
    std::vector<std::uint64_t> m_offsets;
};

} // namespace tl::io
