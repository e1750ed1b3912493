#include "model/engine/subject.h"

#include <cassert>

namespace tl {

Subject Subject::of(const CheckpointPtr& file, const Tensor& tensor)
{
    assert(file->indexOf(tensor) < file->tensors.size() && "the tensor is the file's own, and not a copy");
    return {StoredTensor{file, file->indexOf(tensor)}};
}

const Tensor& Subject::description() const
{
    if (const auto* stored = std::get_if<StoredTensor>(&origin))
        return stored->file->tensors[stored->index];
    const auto& [pair, part, kind] = std::get<PairLayer>(origin);
    if (!pair.undone)
        return *pair.comparison->pairs[pair.position].a;
    return part == PairLayer::Part::B ? pair.undone->undone.b : pair.undone->undone.a;
}

} // namespace tl
