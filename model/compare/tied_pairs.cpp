#include "model/compare/tied_pairs.h"

#include <algorithm>
#include <map>
#include <set>

namespace tl {
namespace {

/// Of the names that may be tied to one tensor, these are the ones that most models have.
bool isUsualTiedName(const std::string& name)
{
    return name == "lm_head.weight" || name.ends_with("embed_tokens.weight");
}

} // namespace

bool isTiedOnBothSides(const TensorPair& pair)
{
    return !pair.droppedNameA.empty() && !pair.droppedNameB.empty();
}

void dropRepeatedTies(std::vector<TensorPair>& pairs)
{
    if (std::ranges::none_of(pairs, isTiedOnBothSides))
        return;
    std::set<std::pair<const Tensor*, const Tensor*>> compared;
    for (const TensorPair& pair : pairs) {
        if (!isTiedOnBothSides(pair))
            compared.emplace(pair.a, pair.b);
    }
    std::erase_if(
        pairs, [&](const TensorPair& pair) { return isTiedOnBothSides(pair) && compared.contains({pair.a, pair.b}); });
}

void keepOneNameOfEachTie(std::vector<TensorPair>& pairs, const CompareOptions& options)
{
    const auto isByHand = [&](const TensorPair& pair) {
        return std::ranges::count(options.manualPairs, std::pair(pair.droppedNameA, pair.droppedNameB)) != 0;
    };
    const auto rankOf = [&](const TensorPair& pair) {
        return std::pair(isByHand(pair), isUsualTiedName(pair.droppedNameA));
    };
    std::map<std::pair<const Tensor*, const Tensor*>, TensorPair> best;
    for (const TensorPair& pair : pairs) {
        if (!isTiedOnBothSides(pair))
            continue;
        TensorPair& kept = best.try_emplace({pair.a, pair.b}, pair).first->second;
        if (rankOf(pair) > rankOf(kept))
            kept = pair;
    }
    std::erase_if(pairs, [&](const TensorPair& pair) {
        return isTiedOnBothSides(pair) && !isByHand(pair) &&
               pair.droppedNameA != best.at({pair.a, pair.b}).droppedNameA;
    });
}

} // namespace tl
