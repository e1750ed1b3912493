#pragma once

#include "model/training/parameter_order.h"

/// Tells which parameter each tensor of an optimizer's state belongs to.
namespace tl {

/// Whether the checkpoint is an optimizer that was saved alone, with state that has no `parameter` yet.
bool hasUnnamedOptimizerState(const Checkpoint& checkpoint);

/// Sets `Tensor::parameter` from the names that were saved with the state, or else from a model in the same checkpoint.
void nameOptimizerState(Checkpoint& checkpoint);

/// The same from this model, where its order or its shapes leave no doubt.
void nameOptimizerState(Checkpoint& checkpoint, const ModelOrder& model);

/// Renames `optimizer.state.3.exp_avg` to `optimizer.state.NAME.exp_avg` wherever the parameter is known.
void putParametersInNames(Checkpoint& checkpoint);

} // namespace tl
