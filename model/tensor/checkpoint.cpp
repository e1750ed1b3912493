#include "model/tensor/checkpoint.h"

#include "model/core/limits.h"
#include "model/core/text.h"
#include "model/runtime/scheduler.h"

#include <algorithm>

#include <array>
#include <unordered_map>
#include <utility>

namespace tl {
namespace {

/// The first tensor of a name keeps it; later ones get `#2`, `#3`…, passing over names that the file has itself.
void makeNamesUnique(std::vector<Tensor>& tensors)
{
    std::unordered_map<std::string_view, std::size_t> lastSuffix(tensors.size());
    std::vector<Tensor*> clashes;
    for (Tensor& tensor : tensors) {
        if (!lastSuffix.emplace(tensor.name, 1).second)
            clashes.push_back(&tensor);
    }
    for (Tensor* tensor : clashes) {
        std::size_t& suffix = lastSuffix.at(tensor->name);
        const std::string base = tensor->name;
        do
            tensor->name = base + "#" + std::to_string(++suffix);
        while (!lastSuffix.emplace(tensor->name, 1).second);
    }
}

/// Sorting pointers spares moving the large structs many times.
std::vector<Tensor*> orderByName(std::vector<Tensor>& tensors)
{
    std::vector<Tensor*> order;
    order.reserve(tensors.size());
    for (Tensor& tensor : tensors)
        order.push_back(&tensor);
    constexpr std::ptrdiff_t fewestWorthSharing = 10'000;
    const auto middle = order.begin() + (std::ssize(order) >= fewestWorthSharing ? std::ssize(order) / 2 : 0);
    const std::array halves{std::span(order.begin(), middle), std::span(middle, order.end())};
    const auto sortHalf = [&](std::uint64_t half) {
        std::ranges::stable_sort(halves[half], naturalLess, &Tensor::name);
    };
    halves[0].empty() ? sortHalf(1) : parallelFor(halves.size(), {}, sortHalf);
    std::ranges::inplace_merge(order, middle, naturalLess, &Tensor::name);
    return order;
}

void sortByUniqueNames(std::vector<Tensor>& tensors)
{
    std::vector<Tensor*> order = orderByName(tensors);
    if (std::ranges::adjacent_find(order, {}, &Tensor::name) != order.end()) {
        makeNamesUnique(tensors);
        order = orderByName(tensors);
    }
    // In place, since touching the memory of a second list takes longer than sorting.
    for (std::size_t start = 0; start < order.size(); ++start) {
        if (order[start] == &tensors[start])
            continue;
        Tensor displaced = std::move(tensors[start]);
        Tensor* gap = &tensors[start];
        for (Tensor* next = nullptr;
             (next = std::exchange(order[static_cast<std::size_t>(gap - tensors.data())], gap)) != &tensors[start];
             gap = next)
            *gap = std::move(*next);
        *gap = std::move(displaced);
    }
}

auto placement(const Tensor* tensor)
{
    const Encoding& encoding = tensor->encoding;
    return std::tie(tensor->source, tensor->byteOffset, tensor->dtype, tensor->shape, tensor->strides,
                    encoding.bigEndian, encoding.conjugated, encoding.negated);
}

std::map<std::size_t, std::size_t> findTies(const Checkpoint& checkpoint)
{
    TensorList placed = allTensors(checkpoint);
    std::erase_if(placed, [](const Tensor* tensor) { return !tensor->source || tensor->elementCount() == 0; });
    std::ranges::stable_sort(placed, {}, placement);
    std::map<std::size_t, std::size_t> ties;
    for (std::size_t i = 1, first = 0; i < placed.size(); ++i) {
        if (placement(placed[i]) == placement(placed[first]))
            ties.emplace(checkpoint.indexOf(*placed[i]), checkpoint.indexOf(*placed[first]));
        else
            first = i;
    }
    return ties;
}

} // namespace

void Checkpoint::add(Tensor tensor)
{
    if (tensors.size() >= limits::tensors)
        limits::refuse("tensors", limits::tensors);
    m_nameBytes += std::max(tensor.name.size(), tensor.accessor.size());
    if (m_nameBytes > limits::nameBytes)
        limits::refuse("bytes of tensor names", limits::nameBytes);
    tensors.push_back(std::move(tensor));
}

MemberFormat Checkpoint::asMember() const
{
    return {format, std::ranges::all_of(globals, &PickleGlobal::allowed)};
}

void Checkpoint::settleNames()
{
    for (Tensor& tensor : tensors)
        tensor.name = validUtf8(std::move(tensor.name));
    if (orderIsRecorded)
        makeNamesUnique(tensors);
    else
        sortByUniqueNames(tensors);
}

void Checkpoint::finish()
{
    settleNames();
    for (Tensor& tensor : tensors) {
        tensor.id = newTensorId();
        if (!tensor.unavailable.empty() && !tensor.damaged)
            unread.push_back({Unread::Kind::Array, tensor.name, tensor.unavailable});
    }
    for (Unread& entry : unread) {
        entry.name = validUtf8(std::move(entry.name));
        entry.reason = validUtf8(std::move(entry.reason));
    }
    ties = findTies(*this);
}

const Tensor* Checkpoint::find(std::string_view name) const
{
    const auto found = std::ranges::find(tensors, name, &Tensor::name);
    return found == tensors.end() ? nullptr : &*found;
}

std::vector<std::string> Checkpoint::tiedNames(std::size_t index) const
{
    const std::size_t first = ties.contains(index) ? ties.at(index) : index;
    std::vector<std::string> names;
    if (first != index)
        names.push_back(tensors[first].name);
    for (const auto& [copy, original] : ties) {
        if (original == first && copy != index)
            names.push_back(tensors[copy].name);
    }
    return names;
}

TensorList allTensors(const Checkpoint& checkpoint)
{
    TensorList list;
    list.reserve(checkpoint.tensors.size());
    for (const Tensor& tensor : checkpoint.tensors)
        list.push_back(&tensor);
    return list;
}

} // namespace tl
