#pragma once

#include "model/export/export_options.h"
#include "model/runtime/progress.h"

namespace tl {

struct ExportedTensor {
    /// With its final name, dtype and shape.
    Tensor tensor;
    /// As it was before any cast.
    Tensor uncast;
    /// The position of an earlier one that is the very same data.
    std::optional<std::size_t> tiedTo;
    /// Whether it is cast or sliced.
    bool isChanged = false;
    /// The dtype that it is cast to on request. A format that lacks it may widen `tensor` again.
    std::optional<DType> castTo;
};

/// What an export will write, whatever the format, settled before any file is touched.
struct ExportPlan {
    /// The file or folder that the tensors come from.
    std::string sourcePath;
    std::string sourceFormat;
    /// Whether a pairing has given the tensors their names and shapes.
    bool isConverted = false;
    /// Whether a weight that the source stores as several tensors is written as its real values.
    bool foldsWeights = false;
    /// The model whose structure the tensors are given, if that is not the source. Its files go into a model's folder.
    std::string templatePath;
    std::vector<std::string> inputFiles;
    /// The file whose objects are to be written around the tensors. Null for a flat export.
    SourcePtr structure;
    /// In the source's order.
    std::vector<ExportedTensor> tensors;
    /// The order of the tensors is kept up to date in it.
    MetadataNode metadata;
    bool isMetadataStripped = false;
    /// As `Checkpoint::moduleVersions`, under the new names.
    std::vector<MetadataNode> moduleVersions;
    std::optional<DType> castTo;
    /// Those of the source that the tensors rest on.
    std::vector<ChecksummedPart> checksums;
    /// What the source has that was not read, and so is not exported.
    std::vector<Unread> unread;
    std::vector<std::string> warnings;

    Totals totals() const;
    /// Writes the names of the tensors under `orderKey`.
    void recordOrder();
    /// Notes which of the tensors followed a reference, under their new names.
    void recordFollowing();
    void setMetadata(std::string_view key, std::string text);
};

/// Throws if nothing is selected, a selected tensor has no data, or names clash.
ExportPlan planExport(const Checkpoint& source, TensorList selected, const ExportOptions& options = {});

} // namespace tl
