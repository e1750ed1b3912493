#include "model/tensor/selection.h"

#include "model/core/display.h"

#include <fmt/core.h>

#include <algorithm>

namespace tl {

bool Selection::matches(const std::string& name) const
{
    const auto matchesName = [&](const std::string& pattern) { return matchesGlob(pattern, name); };
    return (include.empty() || std::ranges::any_of(include, matchesName)) && std::ranges::none_of(exclude, matchesName);
}

bool Selection::matchesPair(const std::string& one, const std::string& other) const
{
    const auto matchesEither = [&](const std::string& pattern) {
        return matchesGlob(pattern, one) || matchesGlob(pattern, other);
    };
    return (include.empty() || std::ranges::any_of(include, matchesEither)) &&
           std::ranges::none_of(exclude, matchesEither);
}

TensorList Selection::apply(const Checkpoint& checkpoint) const
{
    TensorList list = allTensors(checkpoint);
    std::erase_if(list, [&](const Tensor* tensor) { return !matches(tensor->name); });
    return list;
}

std::vector<Unread> Selection::unreadOf(const Checkpoint& checkpoint) const
{
    const Selection notExcluded{.exclude = exclude};
    std::vector<Unread> unread;
    std::ranges::copy_if(checkpoint.unread, std::back_inserter(unread), [&](const Unread& entry) {
        if (entry.kind == Unread::Kind::Array)
            return matches(entry.name);
        return notExcluded.matches(entry.name);
    });
    return unread;
}

std::vector<std::string> Selection::warningsOfIdlePatterns(std::initializer_list<const Checkpoint*> checkpoints) const
{
    const auto isIdle = [&](const std::string& pattern) {
        const auto matchesName = [&](const auto& named) { return matchesGlob(pattern, named.name); };
        return std::ranges::none_of(checkpoints, [&](const Checkpoint* checkpoint) {
            return std::ranges::any_of(checkpoint->tensors, matchesName) ||
                   std::ranges::any_of(checkpoint->unread, matchesName);
        });
    };
    std::vector<std::string> warnings;
    for (const auto& [verb, patterns] : {std::pair("include", &include), {"exclude", &exclude}}) {
        for (const std::string& pattern : *patterns) {
            if (isIdle(pattern))
                warnings.push_back(fmt::format("the pattern '{}' finds nothing to {}; a pattern must match the whole "
                                               "name, as '*bias*' does",
                                               pattern, verb));
        }
    }
    return warnings;
}

void Totals::add(const Tensor& tensor)
{
    // One whose dtype was lost has no known size, and is not a scalar.
    *this +=
        {1, tensor.dtype == DType::Unknown && tensor.shape.empty() ? 0 : tensor.elementCount(), tensor.listedBytes()};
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
