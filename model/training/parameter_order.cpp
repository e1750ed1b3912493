#include "model/training/parameter_order.h"

#include "model/browse/tensor_kinds.h"
#include "model/core/text.h"
#include "model/tensor/naming.h"

#include <algorithm>
#include <array>

namespace tl {
namespace {

bool isKnownBuffer(const Tensor& tensor)
{
    const std::string_view part = std::string_view(tensor.name).substr(tensor.name.rfind('.') + 1);
    const bool isTrainable = isFloat(tensor.dtype) || isComplex(tensor.dtype);
    return !isTrainable || isBookkeeping(tensor) || part == "running_mean" || part == "running_var" ||
           part == "inv_freq";
}

/// The modules of Llama and its kin, in the order in which they are made.
constexpr std::array<std::string_view, 14> llamaModules{
    "embed_tokens", "q_proj",    "k_proj",  "v_proj",    "o_proj",          "q_norm",
    "k_norm",       "gate_proj", "up_proj", "down_proj", "input_layernorm", "post_attention_layernorm",
    "norm",         "lm_head"};

/// `llamaModules.size()` if the name is not of one.
std::size_t llamaModuleOf(const std::string& name)
{
    const std::vector<std::string_view> parts = trimmedParts(name, '.');
    const bool isPlain = parts.size() > 1 && (parts.back() == "weight" || parts.back() == "bias");
    return isPlain ? std::ranges::find(llamaModules, parts[parts.size() - 2]) - llamaModules.begin()
                   : llamaModules.size();
}

bool comesFirstInLlama(const ModelOrder::Parameter& one, const ModelOrder::Parameter& other)
{
    const std::string_view blockOfOne = blockOf(one.name);
    const std::string_view blockOfOther = blockOf(other.name);
    if (!blockOfOne.empty() && !blockOfOther.empty() && blockOfOne != blockOfOther)
        return naturalLess(blockOfOne, blockOfOther);
    return std::pair(llamaModuleOf(one.name), one.name.ends_with("bias")) <
           std::pair(llamaModuleOf(other.name), other.name.ends_with("bias"));
}

/// Whether it is one of the modules above, inside a layer or outside as that one is.
bool hasPlaceInLlama(const ModelOrder::Parameter& parameter)
{
    const std::size_t module = llamaModuleOf(parameter.name);
    const bool isOfLayer = module > 0 && module + 2 < llamaModules.size();
    return module < llamaModules.size() && isOfLayer != blockOf(parameter.name).empty();
}

} // namespace

ModelOrder recordedOrderOf(const TensorList& tensors, std::size_t prefixLength)
{
    ModelOrder order{.isOrdered = true};
    std::set<std::tuple<const ByteSource*, std::uint64_t, Shape, Shape>> seen;
    for (const Tensor* tensor : tensors) {
        const bool isRepeat =
            tensor->source && tensor->elementCount() != 0 &&
            !seen.emplace(tensor->source.get(), tensor->byteOffset, tensor->shape, tensor->strides).second;
        if (!isRepeat && !isKnownBuffer(*tensor))
            order.parameters.push_back({tensor->name.substr(prefixLength), tensor->shape});
    }
    return order;
}

ModelOrder orderOfModel(const Checkpoint& model, std::string_view modelType)
{
    constexpr std::array<std::string_view, 5> llamaTypes{"llama", "mistral", "qwen2", "qwen3", "gemma"};
    ModelOrder order = recordedOrderOf(allTensors(model));
    order.isOrdered = model.orderIsRecorded;
    if (!order.isOrdered && std::ranges::count(llamaTypes, modelType) != 0 &&
        std::ranges::all_of(order.parameters, hasPlaceInLlama)) {
        std::ranges::stable_sort(order.parameters, comesFirstInLlama);
        order.isOrdered = true;
    }
    return order;
}

} // namespace tl
