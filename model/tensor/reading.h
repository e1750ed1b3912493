#pragma once

#include "model/tensor/quantized_form.h"

namespace tl {

/// What is made of the stored tensors when a checkpoint is opened.
struct Reading {
    QuantizedWeights weights = QuantizedWeights::Stored;
    /// Whether the files of several ranks are joined into whole tensors.
    bool consolidates = false;
    /// The path of a LoRA to merge in. Empty for none.
    std::string adapter;

    /// For a checkpoint that this one is held against.
    Reading withoutAdapter() const { return {weights, consolidates}; }
};

} // namespace tl
