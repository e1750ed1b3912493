#include "model/compare/order.h"

#include "model/core/text.h"
#include "model/tensor/naming.h"

#include <algorithm>

namespace tl {
namespace {

enum class Stage : std::uint8_t { Input, Block, DecoderBlock, Rest };

struct Place {
    Stage stage;
    std::string_view block;

    bool operator==(const Place&) const = default;
};

Place placeOf(const TensorPair& pair)
{
    const std::string_view name = pair.nameA();
    const std::string_view block = blockOf(name);
    if (mentions(block.empty() ? name : block,
                 {"input", "embed", "_emb", "wte", "wpe", "ids", "pixel", "mask", "stem"}))
        return {Stage::Input, {}};
    if (block.empty())
        return {Stage::Rest, {}};
    return {mentions(block, {"decoder"}) ? Stage::DecoderBlock : Stage::Block, block};
}

void guessOrder(std::vector<TensorPair>& pairs)
{
    std::vector<std::pair<Place, TensorPair>> placed;
    placed.reserve(pairs.size());
    for (TensorPair& pair : pairs) {
        const Place place = placeOf(pair);
        placed.emplace_back(place, std::move(pair));
    }
    std::ranges::stable_sort(placed, [](const auto& x, const auto& y) {
        return x.first.stage != y.first.stage ? x.first.stage < y.first.stage
                                              : naturalLess(x.first.block, y.first.block);
    });
    for (std::size_t i = 0, step = 0; i < placed.size(); ++i) {
        step += i > 0 && placed[i].first != placed[i - 1].first ? 1 : 0;
        pairs[i] = std::move(placed[i].second);
        pairs[i].step = step;
    }
}

} // namespace

void orderPairs(Comparison& comparison)
{
    comparison.orderIsRecorded = comparison.a->orderIsRecorded || comparison.b->orderIsRecorded;
    if (!comparison.orderIsRecorded) {
        guessOrder(comparison.pairs);
        return;
    }
    // A checkpoint keeps its tensors in one array, so their addresses are in its order.
    std::ranges::stable_sort(comparison.pairs, {}, comparison.a->orderIsRecorded ? &TensorPair::a : &TensorPair::b);
    for (std::size_t i = 0; i < comparison.pairs.size(); ++i)
        comparison.pairs[i].step = i;
}

} // namespace tl
