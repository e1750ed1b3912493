#include "model/browse/pair_order.h"

#include "model/layout/numbered_names.h"
#include <algorithm>
#include <unordered_map>

namespace tl {
namespace {

std::ptrdiff_t sharedPrefixLength(std::string_view a, std::string_view b)
{
    return std::ranges::mismatch(a, b).in1 - a.begin();
}

/// Appends a place for each unpaired tensor of one side. The pair at position `p` has the place `p`.
void placeUnpaired(const Comparison& paired, bool isA, std::vector<double>& places)
{
    // A checkpoint keeps its tensors in one array, so their addresses are in its order.
    std::vector<std::pair<const Tensor*, std::size_t>> anchors;
    for (std::size_t position = 0; position < paired.pairs.size(); ++position) {
        const TensorPair& pair = paired.pairs[position];
        if ((isA ? pair.droppedNameA : pair.droppedNameB).empty())
            anchors.emplace_back(isA ? pair.a : pair.b, position);
    }
    std::ranges::sort(anchors);

    const bool isRecorded = (isA ? paired.a : paired.b)->orderIsRecorded;
    for (const Tensor* tensor : isA ? paired.onlyA : paired.onlyB) {
        const auto next = std::ranges::lower_bound(anchors, std::pair(tensor, std::size_t{0}));
        bool followsPrevious = next != anchors.begin();
        // In a file that is sorted by name, the tensor before may belong to quite another part of the model.
        if (!isRecorded && followsPrevious && next != anchors.end())
            followsPrevious = sharedPrefixLength(tensor->name, std::prev(next)->first->name) >=
                              sharedPrefixLength(tensor->name, next->first->name);
        if (followsPrevious)
            places.push_back(static_cast<double>(std::prev(next)->second) + 0.25);
        else
            places.push_back(next == anchors.end() ? HUGE_VAL : static_cast<double>(next->second) - 0.25);
    }
}

} // namespace

std::vector<int> rowsInExecutionOrder(const Comparison& paired)
{
    std::vector<double> places(paired.pairs.size());
    for (std::size_t position = 0; position < places.size(); ++position)
        places[position] = static_cast<double>(position);
    if (!paired.onlyA.empty())
        placeUnpaired(paired, true, places);
    if (!paired.onlyB.empty())
        placeUnpaired(paired, false, places);

    std::vector<std::pair<double, std::size_t>> ordered;
    ordered.reserve(places.size());
    for (const double place : places)
        ordered.emplace_back(place, ordered.size());
    std::ranges::sort(ordered);
    std::vector<int> rows(ordered.size());
    for (std::size_t row = 0; row < ordered.size(); ++row)
        rows[ordered[row].second] = static_cast<int>(row);
    return rows;
}

std::vector<std::size_t> stepStarts(const Comparison& paired)
{
    if (!paired.orderIsRecorded)
        return {};
    std::vector<std::pair<std::string, std::size_t>> outputAndCall;
    outputAndCall.reserve(paired.pairs.size());
    std::unordered_map<std::string, std::size_t> callsByOutput;
    for (const TensorPair& pair : paired.pairs) {
        const NumberedName name = NumberedName::of(pair.name());
        const auto& [output, call] = outputAndCall.emplace_back(name.stem(), static_cast<std::size_t>(name.call));
        callsByOutput[output] = std::max(callsByOutput[output], call);
    }
    // Most modules run once in a step. A shared activation runs more often, and an encoder less.
    std::map<std::size_t, std::size_t> outputsByCalls;
    for (const auto& [output, calls] : callsByOutput)
        outputsByCalls[calls] += calls > 1 ? 1 : 0;
    const auto commonest = std::ranges::max_element(outputsByCalls, {}, [](const auto& entry) { return entry.second; });
    if (commonest == outputsByCalls.end() || 4 * commonest->second < callsByOutput.size())
        return {};

    std::vector<std::size_t> starts;
    for (std::size_t position = 0; position < paired.pairs.size(); ++position) {
        const auto& [output, call] = outputAndCall[position];
        if (call == starts.size() + 1 && callsByOutput[output] == commonest->first)
            starts.push_back(position);
    }
    return starts.size() > 1 ? starts : std::vector<std::size_t>();
}

} // namespace tl
