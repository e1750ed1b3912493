#pragma once

#include "model/export/export_options.h"
#include "model/runtime/progress.h"

namespace tl {

class Reducer;

struct ExportedTensor {
    /// With its final name, dtype and shape.
    Tensor tensor;
    /// As it was before any cast.
    Tensor uncast;
    /// The position of an earlier one that is the very same data.
    std::optional<std::size_t> tiedTo;
};

/// What an export will write, whatever the format, settled before any file is touched.
struct ExportPlan {
    /// The file or folder that the tensors come from.
    std::string sourcePath;
    std::vector<std::string> inputFiles;
    /// In the source's order.
    std::vector<ExportedTensor> tensors;
    /// The order of the tensors is kept up to date in it.
    MetadataNode metadata;
    std::optional<DType> castTo;
    std::vector<std::string> warnings;

    Totals totals() const;
    /// Writes the names of the tensors under `orderKey`.
    void recordOrder();
    void setMetadata(std::string_view key, std::string text);
};

/// Throws if nothing is selected, a selected tensor has no data, or names clash.
ExportPlan planExport(const Checkpoint& source, TensorList selected, const ExportOptions& options = {});

/// Reads the tensors, and tells of NaN and of values that the cast would overflow.
std::vector<std::string> valueWarnings(const ExportPlan& plan, Reducer& reducer, const std::stop_token& stop);

} // namespace tl
