#pragma once

#include "io/base/input.h"
#include "io/formats/torch/storage.h"
#include "io/formats/torch/torch_pickler.h"
#include "model/export/export_plan.h"

namespace tl::io {

/// What becomes of one object that stands for a tensor.
struct TensorFate {
    bool isKept = false;
    /// The storage of its new values, if it is changed.
    std::optional<std::size_t> replacement;
};

/// By the identity of the object.
using TensorFates = std::unordered_map<const void*, TensorFate>;

/// Decides what an export does to each tensor of a pickle. The values of those that it changes become storages of
/// `out`.
TensorFates decideTensorFates(const ExportPlan& plan, const pickle::Pickle& content, const StorageFinder& storages,
                              const Input& input, TorchPickler& out, std::vector<std::string>& warnings);

} // namespace tl::io
