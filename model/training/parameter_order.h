#pragma once

#include "model/tensor/checkpoint.h"

namespace tl {

/// The parameters of a model, as far as its state dict shows them: without tied repeats and known buffers.
struct ModelOrder {
    struct Parameter {
        std::string name;
        Shape shape;
    };

    std::vector<Parameter> parameters;
    /// Whether they are in the order of `model.parameters()`.
    bool isOrdered = false;
};

/// From tensors in the order in which they were saved. Their names lose the first `prefixLength` characters.
ModelOrder recordedOrderOf(const TensorList& tensors, std::size_t prefixLength = 0);

/// From a model's own file. If that has lost the order, a known `model_type` of transformers restores it.
ModelOrder orderOfModel(const Checkpoint& model, std::string_view modelType);

} // namespace tl
