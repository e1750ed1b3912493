#include "io/formats/torch/local_shards.h"

#include "model/core/arithmetic.h"
#include "model/core/display.h"
#include "model/core/limits.h"
#include "model/core/text.h"

#include <algorithm>
#include <map>

namespace tl::io {
namespace {

using pickle::attributeOf;
using pickle::Value;

Tensor localTensorOf(const Value& value, Rebuilder& rebuilder)
{
    std::optional<Rebuilt> rebuilt = rebuilder.rebuild(value);
    if (!rebuilt || rebuilt->tensors.size() != 1)
        throw Error("its local shard is not a plain tensor");
    return std::move(rebuilt->tensors.front());
}

/// The size of each axis. The tensors in which a mesh lists its ranks are taken, so that they do not show as strays.
Shape meshSizesOf(const Value& mesh, Rebuilder& rebuilder)
{
    rebuilder.rebuild(attributeOf(mesh, "_rank_map"));
    rebuilder.rebuild(attributeOf(attributeOf(mesh, "_root_mesh"), "_rank_map"));
    if (const std::optional<Rebuilt> ranks = rebuilder.rebuild(attributeOf(mesh, "mesh"));
        ranks && !ranks->tensors.empty())
        return ranks->tensors.front().shape;
    const auto sizeOf = [](const Value& axis) {
        if (axis.items().empty() && axis.as<pickle::Sequence>() == nullptr)
            return pickle::sizeFrom(axis, "size of the mesh");
        return elementsOf(pickle::shapeFrom(axis, "size of the mesh"));
    };
    const Value layout = attributeOf(mesh, "_layout");
    const Value axes = attributeOf(layout, "axes");
    // Before it had `axes`, the layout had one shape, with a tuple for an axis that was flattened from several.
    const Value shape = attributeOf(layout, "shape");
    if (shape.scalar<std::int64_t>())
        return {sizeOf(shape)};
    const auto items = (axes.isNone() ? shape : axes).items();
    if (items.size() > limits::rank)
        limits::refuse("axes of a mesh", limits::rank);
    Shape sizes;
    for (const Value& axis : items)
        sizes.push_back(sizeOf(axes.isNone() ? axis : attributeOf(axis, "shape")));
    return sizes;
}

/// A cut of one axis of the tensor along one axis of the mesh.
struct MeshCut {
    std::size_t axis;
    std::uint64_t parts;
    std::uint64_t part;
    /// Not 0 for a `_StridedShard`, which cuts what the later axes of the mesh have cut into this many.
    std::uint64_t splitFactor;
};

std::vector<MeshCut> meshCutsOf(const Value& spec, std::size_t rank, Rebuilder& rebuilder)
{
    const Value mesh = attributeOf(spec, "mesh");
    const Shape sizes = meshSizesOf(mesh, rebuilder);
    const Shape coordinate = pickle::shapeFrom(attributeOf(mesh, "_coordinate_on_dim"), "place in the mesh");
    const auto placements = attributeOf(spec, "placements").items();
    if (placements.size() != sizes.size() || !isIndexOf(coordinate, sizes))
        throw Error("its placements do not fit its mesh");
    std::vector<MeshCut> cuts;
    for (std::size_t i = 0; i < placements.size(); ++i) {
        const pickle::Object* placement = placements[i].as<pickle::Object>();
        std::string_view kind = placement != nullptr ? placement->className() : "unknown";
        kind.remove_prefix(kind.rfind('.') + 1);
        if (kind == "Replicate")
            continue;
        if (kind != "Shard" && kind != "_StridedShard")
            throw Error("its placement is " + elided(kind, 60) + ", so the ranks do not hold parts of its values");
        const std::uint64_t axis = pickle::sizeFrom(attributeOf(placements[i], "dim"), "axis of a shard");
        if (axis >= rank)
            throw Error("it is sharded on an axis that it lacks");
        const Value factor = attributeOf(placements[i], "split_factor");
        cuts.push_back({axis, sizes[i], coordinate[i], kind == "Shard" ? 0 : pickle::sizeFrom(factor, "split factor")});
    }
    return cuts;
}

/// Puts the cuts in the order in which they were made. Throws if a rank's part would not be one box.
std::vector<MeshCut> inOrderOfCutting(std::vector<MeshCut> cuts)
{
    std::ranges::stable_sort(cuts, {}, &MeshCut::splitFactor);
    std::map<std::size_t, std::uint64_t> partsSoFar;
    for (const MeshCut& cut : cuts) {
        std::uint64_t& parts = partsSoFar.try_emplace(cut.axis, 1).first->second;
        if (cut.splitFactor != 0 && cut.splitFactor != parts)
            throw Error("its strided shards interleave in a way that cannot be joined");
        parts = checkedProduct(parts, cut.parts);
    }
    return cuts;
}

LocalShard shardOfDTensor(const Rebuilt& wrapper, Rebuilder& rebuilder)
{
    pickle::Object state{.state = wrapper.attributes};
    const Shape& whole = wrapper.wrapped.shape;
    LocalShard shard{localTensorOf(attributeOf(Value(&state), "_local_tensor"), rebuilder),
                     {whole, Shape(whole.size())}};
    Shape sizes = whole;
    for (const MeshCut& cut :
         inOrderOfCutting(meshCutsOf(attributeOf(Value(&state), "_spec"), whole.size(), rebuilder))) {
        std::uint64_t& size = sizes[cut.axis];
        const std::uint64_t chunk = divideRoundingUp(size, cut.parts);
        const std::uint64_t start = std::min(checkedProduct(chunk, cut.part), size);
        shard.place.origin[cut.axis] += start;
        size = std::min(chunk, size - start);
    }
    const bool areBothEmpty = elementsOf(sizes) == 0 && shard.values.elementCount() == 0;
    if (shard.values.source && shard.values.shape != sizes && !areBothEmpty)
        throw Error::mismatch("shape of the local shard", displayList(sizes), displayList(shard.values.shape));
    return shard;
}

std::vector<LocalShard> shardsOfShardedTensor(const Rebuilt& wrapper, Rebuilder& rebuilder)
{
    const auto state = wrapper.attributes.items();
    if (state.empty())
        throw Error("it has no list of shards");
    if (state.front().items().size() > limits::ranks)
        limits::refuse("pieces of one tensor", limits::ranks);
    std::vector<LocalShard> shards;
    for (const Value& shard : state.front().items()) {
        const Value origin = attributeOf(attributeOf(shard, "metadata"), "shard_offsets");
        shards.push_back({localTensorOf(attributeOf(shard, "tensor"), rebuilder),
                          {wrapper.wrapped.shape, pickle::shapeFrom(origin, "offsets of a shard")}});
    }
    if (shards.empty())
        shards.push_back({{.dtype = wrapper.wrapped.dtype, .shape = {0}}, {wrapper.wrapped.shape, {0}}});
    return shards;
}

} // namespace

std::vector<LocalShard> localShardsOf(const Rebuilt& wrapper, Rebuilder& rebuilder)
try {
    if (!wrapper.className.starts_with("torch.distributed."))
        return {};
    if (wrapper.wrapped.name.ends_with(".DTensor"))
        return {shardOfDTensor(wrapper, rebuilder)};
    if (wrapper.wrapped.name.ends_with(".ShardedTensor"))
        return shardsOfShardedTensor(wrapper, rebuilder);
    return {};
} catch (const Error& error) {
    const Shape& whole = wrapper.wrapped.shape;
    LocalShard shard{{.dtype = wrapper.wrapped.dtype, .shape = whole}, {whole, Shape(whole.size())}};
    shard.values.markDamaged(error.cause());
    return {shard};
}

} // namespace tl::io
