#pragma once

#include "model/browse/name_tree.h"
#include "model/export/export_options.h"

namespace tl {

/// An export as a user spells it, in the dialog or on the command line.
struct ExportRequest {
    Selection selection;
    /// Whether the source was opened with the files beside its model.
    bool readsAllFiles = false;
    std::vector<std::string> slices;
    std::string root;
    bool stripWrappers = false;
    std::vector<std::string> renames;
    std::string dtype;
    std::vector<std::string> keptDtypes;
    bool keepStructure = false;
    bool stripMetadata = false;
    std::vector<std::string> metadata;

    std::string output;
    std::string maxShardSize;
    std::string config;
    bool force = false;

    /// Throws if some part is not valid.
    ExportOptions options() const;
    /// For a POSIX shell.
    std::string commandLine(const std::string& source) const;
};

/// Few patterns that match exactly these tensors; none if they are all that the checkpoint has.
std::vector<std::string> patternsCovering(const Checkpoint& checkpoint, const NameTree& names,
                                          const TensorList& tensors);

} // namespace tl
