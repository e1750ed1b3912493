#include "model/engine/subject.h"

#include <cassert>

namespace tl {

Subject Subject::of(const CheckpointPtr& file, const Tensor& tensor)
{
    assert(file->indexOf(tensor) < file->tensors.size() && "the tensor is the file's own, and not a copy");
    return {StoredTensor{file, file->indexOf(tensor)}};
}

Tensor Subject::description() const
{
    if (const auto* stored = std::get_if<StoredTensor>(&origin)) {
        const Tensor& tensor = stored->file->tensors[stored->index];
        return stored->isUpdate ? tensor.update->values : tensor;
    }
    const auto& [pair, part, kind] = std::get<PairLayer>(origin);
    if (pair.undone)
        return part == PairLayer::Part::B ? pair.undone->undone.value().b : pair.undone->undone.value().a;
    const Tensor& a = *pair.comparison->pairs[pair.position].a;
    if (pair.layout.a.empty())
        return a;
    return {.name = a.name, .dtype = a.dtype, .shape = shapeAfter(a.shape, pair.layout.a).value(), .source = a.source};
}

} // namespace tl
