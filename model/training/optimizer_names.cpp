#include "model/training/optimizer_names.h"

#include "model/tensor/naming.h"

#include <algorithm>
#include <array>

namespace tl {
namespace {

/// A name such as `optimizer.state.3.exp_avg`.
struct StateName {
    /// `optimizer.`, which is empty for an optimizer that was saved alone.
    std::string_view optimizer;
    /// A number, or the name of the parameter.
    std::string_view key;
    std::string_view quantity;
};

std::optional<StateName> parseStateName(std::string_view name)
{
    constexpr std::string_view word = "state.";
    const std::size_t inner = name.find(".state.");
    if (!name.starts_with(word) && inner == std::string_view::npos)
        return std::nullopt;
    const std::size_t start = name.starts_with(word) ? 0 : inner + 1;
    const std::size_t key = start + word.size();
    const std::size_t last = name.rfind('.');
    if (last <= key)
        return std::nullopt;
    return StateName{name.substr(0, start), name.substr(key, last - key), name.substr(last + 1)};
}

bool isAllDigits(std::string_view text)
{
    return text.find_first_not_of("0123456789") == std::string_view::npos;
}

/// `0.weight` is one, in a `Sequential`. `0` is not, and nor is the `0.factors` of an optimizer that nests its state.
bool isNameOfParameter(std::string_view key)
{
    const bool startsWithNumber = isAllDigits(key.substr(0, key.find('.')));
    return !startsWithNumber || key.ends_with(".weight") || key.ends_with(".bias");
}

/// Others, such as Adafactor's rows and columns, say nothing of their parameter's shape.
bool hasShapeOfParameter(std::string_view quantity)
{
    constexpr std::array quantities{"exp_avg", "exp_avg_sq", "momentum_buffer", "square_avg", "sum", "exp_inf",
                                    "ax",      "prev",       "state1"};
    return std::ranges::find(quantities, quantity) != quantities.end();
}

/// One of an optimizer's parameters.
struct OptimizerSlot {
    std::vector<Tensor*> state;
    /// Unknown for one that has never had a gradient.
    std::optional<Shape> shape;
    /// Empty unless it was saved.
    std::string savedName;
};

struct SavedOptimizer {
    /// What its tensors' names start with.
    std::string prefix;
    std::vector<std::vector<OptimizerSlot>> groups;
};

using StateByKey = std::map<std::pair<std::string, std::string>, std::vector<Tensor*>>;

std::vector<OptimizerSlot> slotsOf(const MetadataNode& group, const std::string& prefix, const StateByKey& state)
{
    const MetadataNode* keys = group.child("params");
    const MetadataNode* names = group.child("param_names");
    std::vector<OptimizerSlot> slots(keys != nullptr ? keys->children.size() : 0);
    for (std::size_t i = 0; i < slots.size(); ++i) {
        const MetadataNode& key = keys->children[i];
        if (const auto found = state.find({prefix, key.text}); found != state.end())
            slots[i].state = found->second;
        for (const Tensor* tensor : slots[i].state) {
            if (hasShapeOfParameter(std::string_view(tensor->name).substr(tensor->name.rfind('.') + 1)))
                slots[i].shape = tensor->shape;
        }
        if (names != nullptr && names->children.size() == slots.size())
            slots[i].savedName = names->children[i].text;
        else if (key.kind == MetadataNode::Kind::String && !isAllDigits(key.text))
            slots[i].savedName = key.text;
    }
    return slots;
}

void findOptimizers(const MetadataNode& node, const std::string& prefix, const StateByKey& state,
                    std::vector<SavedOptimizer>& found)
{
    if (const MetadataNode* groups = node.child("param_groups")) {
        SavedOptimizer& optimizer = found.emplace_back(SavedOptimizer{prefix});
        for (const MetadataNode& group : groups->children)
            optimizer.groups.push_back(slotsOf(group, prefix, state));
        return;
    }
    constexpr std::ptrdiff_t deepest = 4;
    for (const MetadataNode& child : node.children) {
        if (!child.children.empty() && std::ranges::count(prefix, '.') < deepest)
            findOptimizers(child, prefix + child.key + ".", state, found);
    }
}

std::vector<SavedOptimizer> optimizersOf(Checkpoint& checkpoint)
{
    StateByKey state;
    for (Tensor& tensor : checkpoint.tensors) {
        if (const auto name = parseStateName(tensor.name); name && tensor.parameter.empty())
            state[{std::string(name->optimizer), std::string(name->key)}].push_back(&tensor);
    }
    std::vector<SavedOptimizer> found;
    if (!state.empty())
        findOptimizers(checkpoint.metadata, {}, state, found);
    return found;
}

/// For each slot of each group, in turn, a name or nothing.
using SlotNames = std::vector<std::string>;

/// The positions of a group among the parameters, if its shapes fit them in order in exactly one way. That is so if
/// taking the earliest for each and taking the latest for each come to the same.
std::optional<std::vector<std::size_t>> onlyFitOf(const std::vector<OptimizerSlot>& group, const ModelOrder& model)
{
    const auto fits = [&](std::size_t slot, std::size_t position) {
        return !group[slot].shape || group[slot].shape == model.parameters[position].shape;
    };
    std::vector<std::size_t> earliest;
    for (std::size_t position = 0; position < model.parameters.size() && earliest.size() < group.size(); ++position) {
        if (fits(earliest.size(), position))
            earliest.push_back(position);
    }
    if (earliest.size() != group.size())
        return std::nullopt;
    for (std::size_t slot = group.size(), position = model.parameters.size(); slot > 0;) {
        --position;
        if (!fits(slot - 1, position))
            continue;
        if (earliest[--slot] != position)
            return std::nullopt;
    }
    return earliest;
}

std::optional<SlotNames> namesByOrder(const SavedOptimizer& optimizer, const ModelOrder& model)
{
    SlotNames names;
    std::set<std::size_t> taken;
    bool hasShapes = false;
    for (const std::vector<OptimizerSlot>& group : optimizer.groups) {
        const auto positions = model.isOrdered ? onlyFitOf(group, model) : std::nullopt;
        if (!positions)
            return std::nullopt;
        for (const std::size_t position : *positions) {
            taken.insert(position);
            names.push_back(model.parameters[position].name);
        }
        hasShapes |= std::ranges::any_of(group, [](const OptimizerSlot& slot) { return slot.shape.has_value(); });
    }
    return hasShapes && taken.size() == names.size() ? std::optional(names) : std::nullopt;
}

/// Nothing unless the model has a parameter of each of the optimizer's shapes, as it is otherwise another model.
std::optional<SlotNames> namesByUniqueShapes(const SavedOptimizer& optimizer, const ModelOrder& model)
{
    std::map<Shape, std::vector<std::string>> parameters;
    for (const auto& [name, shape] : model.parameters)
        parameters[shape].push_back(name);
    std::map<Shape, std::size_t> uses;
    SlotNames names;
    for (const std::vector<OptimizerSlot>& group : optimizer.groups) {
        for (const OptimizerSlot& slot : group) {
            const std::vector<std::string>* alike = slot.shape ? &parameters[*slot.shape] : nullptr;
            if (slot.shape && ++uses[*slot.shape] > alike->size())
                return std::nullopt;
            names.push_back(alike != nullptr && alike->size() == 1 ? alike->front() : "");
        }
    }
    return names;
}

void inferNames(const SavedOptimizer& optimizer, const std::vector<ModelOrder>& models)
{
    // A model and its moving average both fit, and give the same names. Two models that fit and disagree give none.
    std::set<SlotNames> answers;
    for (const auto infer : {namesByOrder, namesByUniqueShapes}) {
        for (const ModelOrder& model : models) {
            if (const std::optional<SlotNames> names = infer(optimizer, model))
                answers.insert(*names);
        }
        if (!answers.empty())
            break;
    }
    if (answers.size() != 1)
        return;
    auto name = answers.begin()->begin();
    for (const std::vector<OptimizerSlot>& group : optimizer.groups) {
        for (const OptimizerSlot& slot : group) {
            for (Tensor* tensor : slot.savedName.empty() ? slot.state : std::vector<Tensor*>()) {
                tensor->parameter = *name;
                tensor->isParameterInferred = !name->empty();
            }
            ++name;
        }
    }
}

void takeSavedNames(const SavedOptimizer& optimizer)
{
    for (const std::vector<OptimizerSlot>& group : optimizer.groups) {
        for (const OptimizerSlot& slot : group) {
            for (Tensor* tensor : slot.state)
                tensor->parameter = slot.savedName;
        }
    }
}

/// Each group at the top of a checkpoint may be a state dict, unless it is a list or holds an optimizer.
std::vector<ModelOrder> modelsBeside(const Checkpoint& checkpoint, const std::vector<SavedOptimizer>& optimizers)
{
    std::map<std::string_view, TensorList> groups;
    for (const Tensor& tensor : checkpoint.tensors) {
        if (const std::size_t dot = tensor.name.find('.'); dot != std::string::npos && !tensor.isExtra)
            groups[std::string_view(tensor.name).substr(0, dot + 1)].push_back(&tensor);
    }
    std::vector<ModelOrder> models;
    for (const auto& [prefix, tensors] : groups) {
        const auto liesInside = [group = prefix](const SavedOptimizer& one) { return one.prefix.starts_with(group); };
        if (isAllDigits(std::string_view(tensors.front()->name).substr(prefix.size())) ||
            std::ranges::any_of(optimizers, liesInside))
            continue;
        models.push_back(recordedOrderOf(tensors, prefix.size()));
        models.back().isOrdered = checkpoint.orderIsRecorded;
    }
    return models;
}

} // namespace

bool hasUnnamedOptimizerState(const Checkpoint& checkpoint)
{
    return checkpoint.metadata.child("param_groups") != nullptr &&
           std::ranges::any_of(checkpoint.tensors, [](const Tensor& tensor) {
               return tensor.name.starts_with("state.") && tensor.parameter.empty();
           });
}

void nameOptimizerState(Checkpoint& checkpoint)
{
    for (Tensor& tensor : checkpoint.tensors) {
        const auto name = parseStateName(tensor.name);
        if (name && tensor.parameter.empty() && mentions(name->optimizer, {"optim"}) && isNameOfParameter(name->key))
            tensor.parameter = name->key;
    }
    const std::vector<SavedOptimizer> optimizers = optimizersOf(checkpoint);
    if (optimizers.empty())
        return;
    const std::vector<ModelOrder> models = modelsBeside(checkpoint, optimizers);
    for (const SavedOptimizer& optimizer : optimizers) {
        takeSavedNames(optimizer);
        inferNames(optimizer, models);
    }
}

void nameOptimizerState(Checkpoint& checkpoint, const ModelOrder& model)
{
    for (const SavedOptimizer& optimizer : optimizersOf(checkpoint)) {
        takeSavedNames(optimizer);
        inferNames(optimizer, {model});
    }
}

void putParametersInNames(Checkpoint& checkpoint)
{
    for (Tensor& tensor : checkpoint.tensors) {
        if (const auto name = parseStateName(tensor.name); name && !tensor.parameter.empty())
            tensor.name =
                std::string(name->optimizer) + "state." + tensor.parameter + "." + std::string(name->quantity);
    }
}

} // namespace tl
