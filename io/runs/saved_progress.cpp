#include "io/runs/saved_progress.h"

#include "model/tensor/naming.h"
#include "model/tensor/tensor_reader.h"

#include <cmath>

namespace tl::io {
namespace {

std::optional<std::uint64_t> savedStepIn(const MetadataNode& metadata)
{
    for (const char* key : {"global_step", "global_steps", "step", "iter_num", "iteration", "iter"}) {
        if (const auto step = metadata.wholeNumberAt(key))
            return step;
    }
    // A distributed checkpoint flattens its keys. An optimizer and a scheduler count in their own ways.
    for (const MetadataNode& node : metadata.children) {
        if (mentions(node.key, {"optim", "sched", "loader"}))
            continue;
        if (node.key.ends_with(".step") || node.key.ends_with(".global_step"))
            return node.wholeNumber();
    }
    return std::nullopt;
}

std::optional<double> savedLossIn(const Checkpoint& checkpoint)
{
    for (const char* key : {"loss", "train_loss"}) {
        if (const MetadataNode* node = checkpoint.metadata.child(key); node != nullptr && node->number())
            return node->number();
    }
    for (const Tensor& tensor : checkpoint.tensors) {
        // Lightning has what it monitors in the name of the callback.
        const bool isMonitored = tensor.name.starts_with("callbacks.") && tensor.name.ends_with(".current_score") &&
                                 mentions(tensor.name, {"loss"});
        if ((isMonitored || tensor.name == "loss") && tensor.source && isFloat(tensor.dtype) &&
            tensor.elementCount() == 1)
            return TensorReader(tensor).readValues(0, 1).front();
    }
    return std::nullopt;
}

} // namespace

SavedProgress savedProgressOf(const Checkpoint& checkpoint)
{
    const std::optional<double> loss = savedLossIn(checkpoint);
    const bool isBad = loss && !std::isfinite(*loss);
    return {savedStepIn(checkpoint.metadata), isBad ? std::nullopt : loss, isBad};
}

} // namespace tl::io
