#include "io/pieces/zero_partitions.h"

#include "model/core/arithmetic.h"
#include "model/core/display.h"
#include "model/tensor/rearrange.h"
#include "model/tensor/slice.h"

#include <fmt/core.h>

namespace tl::io {
namespace {

constexpr std::string_view zeroStateKey = "optimizer_state_dict";

/// A number that may be wrapped in an enum or in a list with one for each group.
std::optional<std::uint64_t> firstNumberOf(const MetadataNode* node)
{
    while (node != nullptr && !node->children.empty())
        node = &node->children.front();
    return node != nullptr ? node->wholeNumber() : std::nullopt;
}

/// 0 if it is not there, as in the files of releases that had no such padding.
std::uint64_t paddingAt(const RankFile& file, std::string_view key, std::initializer_list<std::size_t> positions)
{
    const MetadataNode* node = file.content.metadata.child(zeroStateKey)->child(key);
    for (const std::size_t position : positions)
        node = node != nullptr && position < node->children.size() ? &node->children[position] : nullptr;
    return firstNumberOf(node).value_or(0);
}

/// One flat vector on one rank: the master weights under the empty key, and the moments under theirs.
using FlatVectors = std::map<std::string, const Tensor*>;

class ZeroCutter {
public:
    ZeroCutter(const std::vector<RankFile>& files, ZeroSettings settings, RankJoiner& joiner)
        : m_files(files), m_settings(settings), m_joiner(joiner), m_vectors(files.size())
    {
        for (std::size_t i = 0; i < files.size(); ++i)
            sortTensors(files[i], m_vectors[i]);
    }

    /// Stages 1 and 2 lay a group's parameters end to end, and give each rank an equal stretch of that.
    void cutGroups(const ZeroGroups& groups)
    {
        if (m_vectors.front().size() != groups.size())
            throw Error::mismatch("parameter groups", groupDigits(groups.size()),
                                  groupDigits(m_vectors.front().size()) + " in " + m_files.front().name);
        for (std::size_t group = 0; group < groups.size(); ++group) {
            const std::uint64_t span =
                checkedSum(masterLength(group), paddingAt(m_files.front(), "group_paddings", {group}));
            std::uint64_t offset = 0;
            for (std::size_t i = 0; i < groups[group].size(); ++i) {
                const std::uint64_t end = checkedSum(offset, declare(groups[group][i], group));
                for (std::size_t file = 0; file < m_files.size(); ++file) {
                    const std::uint64_t start = checkedProduct(span, m_files[file].rank);
                    const std::uint64_t first = std::max(offset, start);
                    if (const std::uint64_t last = std::min(end, checkedSum(start, span)); first < last)
                        place(groups[group][i], file, group, first - start, last - first, first - offset);
                }
                offset = checkedSum(end, paddingAt(m_files.front(), "param_alignment_paddings", {group, i}));
            }
            constexpr std::uint64_t mostPaddingPerRank = 64;
            const std::uint64_t stored = checkedProduct(span, m_settings.worldSize);
            requireSum(offset, stored, mostPaddingPerRank * m_settings.worldSize);
        }
    }

    /// Stage 3 gives each rank an equal share of every parameter. A rank lays its shares end to end, in sub-groups.
    void cutShares(const ZeroGroups& groups)
    {
        std::size_t subGroup = 0;
        std::uint64_t offset = 0;
        for (const std::vector<ZeroParameter>& group : groups) {
            for (const ZeroParameter& parameter : group) {
                while (offset == masterLength(subGroup) && subGroup + 1 < m_vectors.front().size()) {
                    ++subGroup;
                    offset = 0;
                }
                const std::uint64_t share = divideRoundingUp(declare(parameter, subGroup), m_settings.worldSize);
                for (std::size_t file = 0; file < m_files.size(); ++file)
                    place(parameter, file, subGroup, offset, share, share * m_files[file].rank);
                offset = checkedSum(offset, share);
                if (offset > masterLength(subGroup))
                    requireSum(offset, masterLength(subGroup), 0);
            }
        }
        for (; subGroup < m_vectors.front().size(); ++subGroup, offset = 0)
            requireSum(offset, masterLength(subGroup), 0);
    }

private:
    void sortTensors(const RankFile& file, std::map<std::size_t, FlatVectors>& vectors)
    {
        const bool isStage3 = m_settings.stage == 3;
        const std::string masters =
            fmt::format("{}.{}.#", zeroStateKey, isStage3 ? "fp32_flat_groups" : "single_partition_of_fp32_groups");
        const std::string moments =
            fmt::format("{}.{}.state.#.*", zeroStateKey, isStage3 ? zeroStateKey : "base_optimizer_state");
        for (const Tensor& tensor : file.content.tensors) {
            if (const auto group = numbersInName(masters, tensor.name))
                vectors[group->front()][""] = &tensor;
        }
        for (const Tensor& tensor : file.content.tensors) {
            const auto group = numbersInName(moments, tensor.name);
            const auto flat = group ? vectors.find(group->front()) : vectors.end();
            const std::string key = tensor.name.substr(tensor.name.rfind('.') + 1);
            if (flat != vectors.end() && tensor.shape.empty()) {
                const std::string name = fmt::format("optimizer.group.{}.{}", flat->first, key);
                WholeTensors::Whole& counter = m_joiner.wholes.declare(name, tensor.dtype, {});
                counter.description.isExtra = true;
                RankJoiner::place(file, tensor, {}, counter);
            } else if (flat != vectors.end() && isMomentOf(file, flat->first, *flat->second.at(""), tensor)) {
                flat->second.emplace(key, &tensor);
            } else if (!numbersInName(masters, tensor.name)) {
                m_joiner.addLeftover(file, tensor);
            }
        }
    }

    /// A moment has a value for each master weight, and may keep the padding. The scales of an 8-bit one do not.
    static bool isMomentOf(const RankFile& file, std::size_t group, const Tensor& masters, const Tensor& tensor)
    {
        const std::uint64_t length = masters.elementCount();
        return tensor.shape == Shape{length} ||
               tensor.shape == Shape{length + paddingAt(file, "group_paddings", {group})};
    }

    std::uint64_t masterLength(std::size_t group) const
    {
        const auto found = m_vectors.front().find(group);
        if (found == m_vectors.front().end())
            throw Error(fmt::format("{} lacks the master weights of group {}", m_files.front().name, group));
        return found->second.at("")->elementCount();
    }

    WholeTensors::Whole& wholeFor(const ZeroParameter& parameter, const std::string& key, DType dtype)
    {
        const std::string name =
            key.empty() ? parameter.name : fmt::format("optimizer.state.{}.{}", parameter.name, key);
        WholeTensors::Whole& whole = m_joiner.wholes.declareFlat(name, dtype, parameter.shape);
        whole.description.isExtra = !key.empty();
        return whole;
    }

    /// Declares the parameter and its moments even if their ranks are all missing. Returns its size.
    std::uint64_t declare(const ZeroParameter& parameter, std::size_t group)
    {
        for (const auto& [key, flat] : m_vectors.front().at(group))
            wholeFor(parameter, key, flat->dtype);
        return elementsOf(parameter.shape);
    }

    void place(const ZeroParameter& parameter, std::size_t file, std::size_t group, std::uint64_t first,
               std::uint64_t count, std::uint64_t target)
    {
        for (const auto& [key, flat] : m_vectors[file][group])
            placeStretch(m_files[file], *flat, first, count, target, wholeFor(parameter, key, flat->dtype));
    }

    static void requireSum(std::uint64_t needed, std::uint64_t stored, std::uint64_t mostPadding)
    {
        if (needed > stored || stored - needed > mostPadding)
            throw Error(fmt::format("the model states describe {} where the optimizer states hold {}, so the files are "
                                    "not of one save",
                                    counted(needed, "value"), groupDigits(stored)));
    }

    const std::vector<RankFile>& m_files;
    ZeroSettings m_settings;
    RankJoiner& m_joiner;
    /// For each file, by group or sub-group.
    std::vector<std::map<std::size_t, FlatVectors>> m_vectors;
};

} // namespace

ZeroSettings zeroSettingsOf(const std::vector<RankFile>& optimizerFiles)
{
    std::set<std::pair<std::uint64_t, std::uint64_t>> found;
    for (const RankFile& file : optimizerFiles) {
        const MetadataNode* state = file.content.metadata.child(zeroStateKey);
        const auto stage = state != nullptr ? firstNumberOf(state->child("zero_stage")) : std::nullopt;
        const auto worldSize = state != nullptr ? firstNumberOf(state->child("partition_count")) : std::nullopt;
        if (!stage || *stage < 1 || *stage > 3 || !worldSize || *worldSize == 0)
            throw Error(file.name + " has no zero_stage of 1 to 3 with a partition_count");
        found.emplace(*stage, *worldSize);
    }
    if (found.size() > 1)
        throw Error("the optimizer files differ in their stage or number of ranks, so they are not of one save");
    return {found.begin()->first, found.begin()->second};
}

void declareZeroParameters(const std::vector<RankFile>& optimizerFiles, const ZeroGroups& groups, ZeroSettings settings,
                           RankJoiner& joiner)
{
    ZeroCutter cutter(optimizerFiles, settings, joiner);
    settings.stage == 3 ? cutter.cutShares(groups) : cutter.cutGroups(groups);
}

void placeStretch(const RankFile& file, const Tensor& flat, std::uint64_t first, std::uint64_t count,
                  std::uint64_t target, WholeTensors::Whole& whole)
{
    const auto leftAfter = [](std::uint64_t size, std::uint64_t start) { return size - std::min(size, start); };
    count = std::min({count, leftAfter(flat.elementCount(), first), leftAfter(elementsOf(whole.grid), target)});
    if (count == 0)
        return;
    Tensor stretch = flat.source && flat.unavailable.empty()
                         ? slicedTensor(reshapedTensor(flat, {flat.elementCount()}), {{first, count}})
                         : flat;
    stretch.shape = {count};
    RankJoiner::place(file, stretch, {target}, whole);
}

} // namespace tl::io
