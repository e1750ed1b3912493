#include "model/compare/match_relatives.h"

#include <unordered_map>

namespace tl {
namespace {

/// `fc.` and `bias`
std::pair<std::string, std::string> moduleAndLeaf(const std::string& name)
{
    const std::size_t start = name.rfind('.') + 1;
    return {name.substr(0, start), name.substr(start)};
}

} // namespace

void matchSiblings(MatchBoard& board)
{
    std::array<std::unordered_map<std::string_view, std::size_t>, 2> positions;
    for (const std::size_t side : {0, 1}) {
        for (std::size_t i = 0; i < board.size(side); ++i)
            positions[side].emplace(board.tensor(side, i).name, i);
    }
    for (std::size_t i = 0, count = board.placed().size(); i < count; ++i) {
        const PlacedMatch weight = board.placed()[i];
        Match bias;
        bool hasBoth = !weight.note.empty();
        for (const std::size_t side : {0, 1}) {
            const auto [module, leaf] = moduleAndLeaf(board.tensor(side, weight.match.at[side]).name);
            const auto found = positions[side].find(module + "bias");
            hasBoth &= found != positions[side].end() && (leaf == "weight" || leaf == "kernel" || leaf == "scale");
            bias.at[side] = hasBoth ? found->second : 0;
            const Steps& steps = weight.match.layout.stepsOf(side);
            if (const auto* slice = steps.size() == 1 ? std::get_if<SliceStep>(steps.data()) : nullptr)
                bias.layout.stepsOf(side) = {SliceStep{-1, slice->start, slice->stop, slice->block}};
        }
        if (hasBoth && bias.layout.commonShape(board.tensor(0, bias.at[0]).shape, board.tensor(1, bias.at[1]).shape) &&
            board.isFree(bias))
            board.place({bias, "paired as its module's weight is", weight.certainty});
    }
}

void matchCopies(MatchBoard& board)
{
    constexpr std::uint64_t fewestElementsOfACopy = 64;
    for (const std::size_t side : {0, 1}) {
        const auto free = board.freeByShape(side);
        std::map<std::pair<Shape, std::string>, PlacedMatch> bySample;
        const auto keyOf = [&](std::size_t position, const ValueSample& sample) {
            return std::pair(board.tensor(side, position).shape, std::string(sample.bytes()));
        };
        for (const PlacedMatch& placed : board.placed()) {
            throwIfStopped(board.stop());
            const std::size_t position = placed.match.at[side];
            const Tensor& tensor = board.tensor(side, position);
            if (placed.certainty == Certainty::ByShape || !free.contains(tensor.shape) ||
                tensor.elementCount() < fewestElementsOfACopy)
                continue;
            if (const auto sample = board.sampleThrough(side, position, {}); sample && !sample->isConstant())
                bySample.emplace(keyOf(position, *sample), placed);
        }
        for (const auto& [shape, positions] : free) {
            for (const std::size_t position : positions) {
                const auto found = bySample.find(keyOf(position, *board.sample(side, position)));
                if (found == bySample.end())
                    continue;
                Match match = found->second.match;
                const std::string& original = board.tensor(side, std::exchange(match.at[side], position)).name;
                board.place({match, "paired as " + original + " is, whose values it has", found->second.certainty,
                             found->second.rule, side});
            }
        }
    }
}

} // namespace tl
