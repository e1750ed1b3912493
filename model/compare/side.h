#pragma once

#include "model/layout/numbered_names.h"
#include "model/tensor/checkpoint.h"

namespace tl {

struct NamedTensor {
    /// Null once it has a partner.
    const Tensor* tensor;
    /// Its name within the group that is compared.
    std::string_view name;
    /// Its whole name, if the saver dropped that as tied to `tensor`. Such a name needs no partner.
    std::string_view droppedName;

    /// Its whole name. It must not have a partner yet.
    std::string_view wholeName() const { return droppedName.empty() ? tensor->name : droppedName; }
};

/// The names that one side of a comparison offers: those that are stored, and then those that were dropped.
using Side = std::vector<NamedTensor>;

/// Throws if the checkpoint has no such group.
Side sideOf(const Checkpoint& checkpoint, const std::string& root);

bool storesNothing(const Side& side);

/// Of the whole names, at the same positions.
NameIndex nameIndexOf(const Side& side);

} // namespace tl
