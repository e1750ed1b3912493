#include "model/tensor/selection.h"

#include "model/core/display.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>

namespace tl {

bool matchesGlob(const std::string& pattern, const std::string& name)
{
    return fnmatch(pattern.c_str(), name.c_str(), FNM_NOESCAPE) == 0;
}

bool Selection::matches(const std::string& name) const
{
    const auto matchesName = [&](const std::string& pattern) { return matchesGlob(pattern, name); };
    return (include.empty() || std::ranges::any_of(include, matchesName)) && std::ranges::none_of(exclude, matchesName);
}

TensorList Selection::apply(const Checkpoint& checkpoint) const
{
    TensorList list = allTensors(checkpoint);
    std::erase_if(list, [&](const Tensor* tensor) { return !matches(tensor->name); });
    return list;
}

void Totals::add(const Tensor& tensor)
{
    // One whose dtype was lost has no known size, and is not a scalar.
    *this +=
        {1, tensor.dtype == DType::Unknown && tensor.shape.empty() ? 0 : tensor.elementCount(), tensor.byteCount()};
}

Totals& Totals::operator+=(const Totals& other)
{
    tensors += other.tensors;
    elements += other.elements;
    bytes += other.bytes;
    return *this;
}

std::string Totals::describe() const
{
    return fmt::format("{}, {} value{}, {}", counted(tensors, "tensor"), shortCount(elements), elements == 1 ? "" : "s",
                       displayBytes(bytes));
}

Totals totalsOf(const TensorList& tensors)
{
    Totals totals;
    for (const Tensor* tensor : tensors)
        totals.add(*tensor);
    return totals;
}

} // namespace tl
