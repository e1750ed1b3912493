#pragma once

#include "io/base/input.h"
#include "io/formats/torch/storage.h"

namespace tl::io {

/// What a pickle's container knows about it.
struct PickleContext {
    StorageFinder storages;
    /// Goes before each name.
    std::string prefix;
    /// For TorchScript: whether an attribute of a class is neither a parameter nor a buffer.
    std::function<bool(std::string_view className, std::string_view attribute)> isPlainScriptAttribute;
    /// Is told of each value that is listed, with the position of its first tensor in the checkpoint and their count.
    std::function<void(const pickle::Value&, std::size_t first, std::size_t count)> onListed;
};

/// Adds each tensor in a pickle under its dotted path, all other values as metadata, and the globals that it names.
/// Any array or storage in it ends up either among the tensors or in the checkpoint's account.
void addPickleContent(const pickle::Pickle& pickle, const PickleContext& context, const Input& input,
                      Checkpoint& checkpoint);

} // namespace tl::io
