#pragma once

#include "model/browse/name_tree.h"
#include "model/compare/options.h"
#include "model/export/export_options.h"

namespace tl {

/// An export as a user spells it, in the dialog or on the command line.
struct ExportRequest {
    Selection selection;
    /// Whether the source was opened with the files beside its model.
    bool readsAllFiles = false;
    /// Whether it was opened with the parts of its quantized weights folded.
    bool dequantizes = false;
    /// Whether its pieces were joined, and the adapter that was merged into it.
    bool consolidates = false;
    std::string adapter;
    std::vector<std::string> slices;
    std::string root;
    bool stripWrappers = false;
    std::vector<std::string> renames;
    std::string dtype;
    std::vector<std::string> keptDtypes;
    bool keepStructure = false;
    bool stripMetadata = false;
    std::vector<std::string> metadata;

    /// The checkpoint whose names, shapes and dtypes the tensors are to get.
    std::string like;
    /// A rule file. With `like` it adds to the pairing, and without it gives the whole conversion.
    std::string rules;
    /// These pair as in a comparison, and so do `root` and `renames` once there is a conversion.
    std::string rootOfLike;
    std::vector<std::string> layouts;
    std::vector<std::string> accepted;
    bool matchValues = false;
    /// What cannot be supplied is left out, or filled with zeros if it is part of a tensor.
    bool allowsMissing = false;

    std::string output;
    std::string maxShardSize;
    std::string config;
    bool force = false;

    /// Whether the tensors are laid out by a pairing, rather than written as they are.
    bool converts() const { return !like.empty() || !rules.empty() || !layouts.empty(); }
    /// Throws if some part is not valid.
    ExportOptions options() const;
    /// What it says of the pairing, apart from the rule file. Throws if some part is not valid.
    CompareOptions pairing() const;
    /// For a POSIX shell.
    std::string commandLine(const std::string& source) const;
};

/// Few patterns that match exactly these tensors; none if they are all that the checkpoint has.
std::vector<std::string> patternsCovering(const Checkpoint& checkpoint, const NameTree& names,
                                          const TensorList& tensors);

} // namespace tl
