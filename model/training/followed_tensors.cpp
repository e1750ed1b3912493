#include "model/training/followed_tensors.h"

#include "model/core/text.h"
#include "model/tensor/naming.h"

#include <algorithm>
#include <array>

namespace tl {
namespace {

bool isTrainingState(const std::string& name)
{
    constexpr std::array<std::string_view, 14> groups{
        "opt",         "optim",     "opt_state", "lr_scheduler", "lr_schedulers", "scheduler", "scaler",
        "grad_scaler", "callbacks", "loops",     "train_state",  "dataloader",    "loss",      "step"};
    const std::string lower = asciiLower(name);
    const std::string_view first = std::string_view(lower).substr(0, lower.find_first_of("./"));
    return std::ranges::count(groups, first) != 0 || first.starts_with("optim_") || first.ends_with("_opt") ||
           first.ends_with("_optim") ||
           mentions(lower + ".", {"optimizer", "optim_state", ".exp_avg.", ".exp_avg_sq.", ".momentum_buffer.",
                                  "rng_state", "random_state"});
}

} // namespace

bool isModelWeight(const Tensor& tensor)
{
    // A training script saves its best score beside the weights, and that starts as Inf.
    const bool isLooseNumber = tensor.shape.empty() && tensor.name.find('.') == std::string::npos &&
                               mentions(tensor.name, {"best", "loss", "score", "acc", "epoch", "step"});
    // GPT-2 and its kin call their causal mask a bias, and masks are made of -Inf.
    const bool isMask = tensor.name.ends_with("mask") || tensor.name.ends_with("masked_bias") ||
                        (tensor.name.ends_with("attn.bias") && tensor.shape.size() == 4);
    return !tensor.isExtra && tensor.parameter.empty() && !isLooseNumber && !isMask && !isTrainingState(tensor.name);
}

std::vector<std::string> lastingNamesOf(const TensorList& tensors)
{
    std::vector<std::string> names(tensors.size());
    std::ranges::transform(tensors, names.begin(), withoutTrainingWrappers, &Tensor::name);
    if (std::set(names.begin(), names.end()).size() != names.size())
        std::ranges::transform(tensors, names.begin(), &Tensor::name);
    return names;
}

TensorList followedTensors(const Checkpoint& checkpoint, const Selection& selection)
{
    TensorList tensors = selection.apply(checkpoint);
    std::erase_if(tensors, [&](const Tensor* tensor) {
        const bool mayBeFloat = isFloat(tensor->dtype) || isComplex(tensor->dtype) || tensor->damaged;
        return !mayBeFloat || (selection.include.empty() && !isModelWeight(*tensor));
    });
    return tensors;
}

} // namespace tl
