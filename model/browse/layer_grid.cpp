#include "model/browse/layer_grid.h"

#include "model/core/text.h"
#include "model/tensor/naming.h"
#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <utility>

namespace tl {
namespace {

std::size_t endOfNumberedParts(std::string_view name, std::size_t end)
{
    // `layer1.0` is one block of a ResNet.
    while (end < name.size()) {
        const std::size_t next = std::min(name.find_first_not_of("0123456789", end + 1), name.size());
        if (next == end + 1 || next == name.size() || name[next] != '.')
            break;
        end = next;
    }
    return end;
}

std::string withExpertsMerged(std::string_view module)
{
    constexpr std::string_view marker = "experts.";
    const std::size_t found = module.find(marker);
    if (found == std::string_view::npos)
        return std::string(module);
    const std::size_t begin = found + marker.size();
    const std::size_t end = std::min(module.find_first_not_of("0123456789", begin), module.size());
    return std::string(module.substr(0, begin)) + (end == begin ? "" : "*") + std::string(module.substr(end));
}

} // namespace

LayerGrid::LayerGrid(std::span<const std::string_view> names)
{
    using NaturalOrder = decltype([](std::string_view a, std::string_view b) { return naturalLess(a, b); });
    std::map<std::string_view, std::vector<std::size_t>, NaturalOrder> byLayer;
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (const std::string_view block = blockOf(names[i]); !block.empty())
            byLayer[names[i].substr(0, endOfNumberedParts(names[i], block.size()))].push_back(i);
    }
    std::unordered_map<std::string, std::size_t> moduleRows;
    for (const auto& [layer, members] : byLayer) {
        for (const std::size_t i : members) {
            const std::string module = withExpertsMerged(names[i].substr(std::min(layer.size() + 1, names[i].size())));
            const auto [row, isNew] = moduleRows.emplace(module, modules.size());
            if (isNew)
                modules.push_back(module.empty() ? "(the block itself)" : module);
            cells[{row->second, layers.size()}].push_back(i);
        }
        layers.emplace_back(layer);
    }
}

void LayerGrid::sortModules(std::span<const double> keys)
{
    std::vector<std::size_t> order(modules.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t module) { return keys[module]; });

    const std::vector<std::string> unsorted = modules;
    std::vector<std::size_t> rows(order.size());
    for (std::size_t row = 0; row < order.size(); ++row) {
        modules[row] = unsorted[order[row]];
        rows[order[row]] = row;
    }
    for (auto& [place, members] : std::exchange(cells, {}))
        cells[{rows[place.first], place.second}] = std::move(members);
}

} // namespace tl
