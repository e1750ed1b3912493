#include "model/compare/side.h"

#include "model/tensor/renaming.h"
#include <algorithm>
#include <fmt/core.h>

namespace tl {
namespace {

/// A group of dropped names alone may be a guess, which must not pass for a real group whose name ends alike.
void refuseShortenedRoot(const Checkpoint& checkpoint, const std::string& root)
{
    const std::string part = '.' + root + '.';
    for (const Tensor& tensor : checkpoint.tensors) {
        if (const std::size_t start = tensor.name.find(part); start != std::string::npos)
            throw Error(fmt::format("there is no group named '{}', but there is '{}.{}'", root,
                                    tensor.name.substr(0, start), root),
                        checkpoint.path);
    }
}

} // namespace

bool storesNothing(const Side& side)
{
    return std::ranges::none_of(side, &std::string_view::empty, &NamedTensor::droppedName);
}

Side sideOf(const Checkpoint& checkpoint, const std::string& root)
{
    Side side;
    for (const Tensor& tensor : checkpoint.tensors) {
        if (isInGroup(tensor.name, root))
            side.push_back({&tensor, relativeName(tensor.name, root)});
    }
    for (const auto& [dropped, kept] : checkpoint.droppedTies) {
        if (const Tensor* tensor = checkpoint.find(kept); tensor != nullptr && isInGroup(dropped, root))
            side.push_back({tensor, relativeName(dropped, root), dropped});
    }
    if (side.empty() && !root.empty())
        throw Error("there is no group named '" + root + "'", checkpoint.path);
    if (storesNothing(side))
        refuseShortenedRoot(checkpoint, root);
    return side;
}

NameIndex nameIndexOf(const Side& side)
{
    std::vector<std::string_view> names(side.size());
    std::ranges::transform(side, names.begin(), &NamedTensor::wholeName);
    return NameIndex(names);
}

} // namespace tl
