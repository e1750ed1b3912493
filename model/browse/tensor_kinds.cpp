#include "model/browse/tensor_kinds.h"

#include "model/tensor/naming.h"

#include <algorithm>

namespace tl {
namespace {

std::string_view lastPartOf(std::string_view name)
{
    return name.substr(name.rfind('.') + 1);
}

bool isTrainedState(const Tensor& tensor)
{
    const std::string_view part = lastPartOf(tensor.name);
    return part == "weight" || part == "bias" || part == "kernel" || part == "exp_avg" || part == "momentum_buffer";
}

} // namespace

bool isOrderedDump(const Checkpoint& checkpoint)
{
    return checkpoint.orderIsRecorded &&
           (checkpoint.metadata.child(orderKey) != nullptr || std::ranges::none_of(checkpoint.tensors, isTrainedState));
}

bool isBookkeeping(const Tensor& tensor)
{
    const std::string_view part = lastPartOf(tensor.name);
    const bool isCounter = part == "step" || part.ends_with("_step") || part.ends_with("_count") || part == "count";
    // GPT-2 and its kin call their causal mask a bias.
    const bool isMask = part.ends_with("mask") || part == "masked_bias" || (part == "bias" && tensor.shape.size() == 4);
    return isCounter || isMask || tensor.dtype == DType::Bool || tensor.dtype == DType::I64 ||
           mentions(tensor.name, {"rng_state", "random_state"});
}

} // namespace tl
