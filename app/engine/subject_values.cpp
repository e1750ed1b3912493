#include "app/engine/subject_values.h"

#include "model/compare/fills.h"
#include "model/tensor/rearrange.h"

namespace tl {
namespace {

Tensor layerOf(const PairLayer& layer)
{
    AlignedPair sides = sidesOf(layer.pair);
    if (layer.part == PairLayer::Part::Difference)
        return differenceTensor(sides, layer.kind);
    return layer.part == PairLayer::Part::A ? std::move(sides.a) : std::move(sides.b);
}

Tensor deriveValues(const Subject& subject)
{
    const auto* stored = std::get_if<StoredTensor>(&subject.origin);
    Tensor whole = stored != nullptr ? tensorOf(*stored) : layerOf(std::get<PairLayer>(subject.origin));
    if (!subject.arrangement)
        return whole;
    requireValidRequest(subject.arrangement->fits(whole.shape), "arrangement");
    return subject.arrangement->view(realTensor(whole));
}

} // namespace

void requireValidRequest(bool holds, const char* what)
{
    if (!holds)
        throw Error(std::string("the engine was asked with an invalid ") + what);
}

const Tensor& tensorOf(const StoredTensor& stored)
{
    requireValidRequest(stored.index < stored.file->tensors.size(), "tensor");
    const Tensor& tensor = stored.file->tensors[stored.index];
    requireValidRequest(!stored.isUpdate || tensor.update, "update");
    return stored.isUpdate ? tensor.update->values : tensor;
}

TensorList tensorsAt(const Checkpoint& file, const std::vector<std::size_t>& indices)
{
    TensorList tensors;
    tensors.reserve(indices.size());
    for (const std::size_t index : indices) {
        const bool ascends = tensors.empty() || index > file.indexOf(*tensors.back());
        requireValidRequest(index < file.tensors.size() && ascends, "list of tensors");
        tensors.push_back(&file.tensors[index]);
    }
    return tensors;
}

const TensorPair& pairAt(const Comparison& comparison, std::size_t position)
{
    requireValidRequest(position < comparison.pairs.size(), "pair");
    return comparison.pairs[position];
}

AlignedPair sidesOf(const PairView& view)
{
    if (view.undone) {
        requireValidRequest(view.undone->undone.has_value(), "cause");
        return view.undone->undone.value();
    }
    const TensorPair& paired = pairAt(*view.comparison, view.position);
    requireValidRequest(view.layout.commonShape(paired.a->shape, paired.b->shape).has_value(), "layout");
    const TensorPair pair{.a = paired.a, .b = paired.b, .layout = view.layout};
    requireValidRequest(view.fills.count == 0 || (!isComplex(pair.a->dtype) && !isComplex(pair.b->dtype)), "fill");
    return withoutFills(alignedSides(*view.comparison, pair), view.fills);
}

Tensor valuesOf(const Subject& subject)
{
    const auto* stored = std::get_if<StoredTensor>(&subject.origin);
    if (stored != nullptr && !subject.arrangement)
        return tensorOf(*stored);
    // What is cached about a derived tensor goes by its id, so the same subject must give the same tensor again.
    const Checkpoint& owner =
        stored != nullptr ? *stored->file : *std::get<PairLayer>(subject.origin).pair.comparison->a;
    constexpr std::size_t cost = 4096;
    return *owner.cache->get<Tensor>(
        {CacheKind::Subject, subject.id}, [&] { return std::make_shared<Tensor>(deriveValues(subject)); },
        [](const Tensor&) { return cost; });
}

std::vector<Tensor> valuesOf(const Subjects& subjects)
{
    std::vector<Tensor> tensors;
    tensors.reserve(subjects.size());
    for (const Subject& subject : subjects)
        tensors.push_back(valuesOf(subject));
    return tensors;
}

} // namespace tl
