#pragma once

#include "io/file/atomic_file.h"
#include "model/export/export_plan.h"
#include "model/runtime/progress.h"

namespace tl::io {

/// Lays out an export as the official safetensors writer would, and streams it to a file.
class SafetensorsWriter {
public:
    /// Throws if the plan cannot be written to `path`. Touches nothing.
    SafetensorsWriter(ExportPlan plan, std::string path, Overwrite overwrite);

    std::uint64_t fileSize() const { return m_offsets.back(); }
    void write(Progress& progress, const std::stop_token& stop) const;

private:
    ExportPlan m_plan;
    std::string m_path;
    Overwrite m_overwrite;
    /// With its length and padding.
    std::string m_header;
    TensorList m_fileOrder;
    /// Where each tensor starts in the file, and then where the file ends.
    std::vector<std::uint64_t> m_offsets;
};

} // namespace tl::io
