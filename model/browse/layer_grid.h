#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tl {

/// Names laid out by their numbered block and by what follows it: `h.3.attn.weight` is module `attn.weight` of
/// layer `h.3`. Further numbers that run high, as those of experts do, share a cell.
struct LayerGrid {
    /// Names outside any numbered block are left out.
    explicit LayerGrid(std::span<const std::string_view> names);

    /// Whether there is enough repetition for a grid to tell anything.
    bool isWorthShowing() const { return layers.size() > 1; }

    /// Puts the modules in ascending order of their keys, of which there is one for each.
    void sortModules(std::span<const double> keys);

    std::vector<std::string> layers;
    std::vector<std::string> modules;
    /// Ascending positions in `names`, by module and layer.
    std::map<std::pair<std::size_t, std::size_t>, std::vector<std::size_t>> cells;
};

} // namespace tl
