#pragma once

#include "model/compare/comparison.h"

namespace tl {

/// A tensor of A, and the layout that sets it against a tensor to be written.
struct Supply {
    const Tensor* source = nullptr;
    Layout layout;
};

/// A tensor to be written.
struct ConvertedTensor {
    std::string name;
    DType dtype = DType::Unknown;
    Shape shape;
    /// Not empty. Each layout fits.
    std::vector<Supply> supplies;
};

/// A's tensors under another model's names, shapes and dtypes.
struct Conversion {
    CheckpointPtr source;
    /// Null if rules alone describe the other model.
    CheckpointPtr like;
    Selection selection;
    std::vector<ConvertedTensor> tensors;
    /// The other model's tensors that A cannot supply, each with the reason if that is not the lack of a partner.
    std::vector<std::string> missing;
    /// The names of A's selected tensors that the other model has no place for.
    std::vector<std::string> unused;
    std::vector<std::string> inputFiles;
    std::vector<std::string> warnings;
};

/// By a comparison's pairs. Where they are not measured yet and their shapes allow several layouts, it reads them to
/// choose.
Conversion conversionByPairs(const Comparison& comparison, const std::stop_token& stop);

/// By rules alone. A tensor that no layout rule names keeps its layout, and its name unless a rename rule changes
/// that. Throws if a rule does not fit.
Conversion conversionByRules(CheckpointPtr source, const CompareOptions& rules);

} // namespace tl
