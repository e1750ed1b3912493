// A state dict that each rank has saved with torch.save: DTensors or ShardedTensors, and copies of what is not sharded.

#include "io/base/file_names.h"
#include "io/pieces/rank_files.h"
#include "model/core/text.h"
#include "model/tensor/naming.h"
#include "model/training/optimizer_names.h"

#include <fmt/core.h>

#include <algorithm>

namespace tl::io {
namespace {

constexpr std::string_view sizedRankPattern = "*_world_size_#_rank_#.pt";

std::optional<RankName> parseRankName(const std::string& name)
{
    const std::size_t word = name.rfind("rank");
    if (word == std::string::npos || !isOneOf(lowerExtensionOf(name), {".pt", ".pth", ".bin", ".ckpt"}))
        return std::nullopt;
    std::optional<RankName> parsed = rankNameAt(name, name.find_first_not_of("_-=", word + 4));
    if (const auto sized = numbersInName(sizedRankPattern, name); sized && parsed)
        parsed->worldSize = sized->front();
    return parsed;
}

struct RankSeries {
    std::map<std::size_t, std::string> names;
    std::size_t worldSize = 0;
};

void addStateDict(const std::vector<RankFile>& files, const std::string& prefix, bool isOptimizer, RankJoiner& joiner)
{
    const bool hasShards =
        std::ranges::any_of(files, [](const RankFile& file) { return !file.content.shardPlaces.empty(); });
    // FSDP 1 keeps an optimizer's state in flat pieces that do not say where they belong.
    const bool isFlatState = isOptimizer && !hasShards && files.size() > 1;
    for (const RankFile& file : files) {
        const Checkpoint& content = file.content;
        for (const Tensor& piece : content.tensors) {
            const std::string name = joinedName(prefix, piece.name);
            const auto shard = content.shardPlaces.find(content.indexOf(piece));

            if (isFlatState || (piece.isExtra && shard == content.shardPlaces.end())) {
                joiner.addLeftover(file, piece);
                continue;
            }
            const ShardPlace place =
                shard != content.shardPlaces.end() ? shard->second : ShardPlace{piece.shape, Shape(piece.shape.size())};
            WholeTensors::Whole& whole = joiner.wholes.declare(name, piece.dtype, place.whole);
            whole.description.isExtra = isOptimizer;
            RankJoiner::place(file, piece, place.origin, whole);
        }
    }
    if (isFlatState)
        joiner.result.warnings.emplace_back(
            "the optimizer's state does not say how it is sharded, and stays in pieces");
    if (files.empty())
        return;
    const MetadataNode& metadata = files.front().content.metadata;
    if (prefix.empty())
        std::ranges::copy(metadata.children, std::back_inserter(joiner.result.metadata.children));
    else if (!metadata.children.empty())
        joiner.result.metadata.children.emplace_back(metadata).key = validUtf8(prefix);
}

/// `ema_world_size_8_rank_` gives `ema`.
std::string stateDictNameOf(const std::string& beforeRank)
{
    const std::string name = beforeRank.substr(0, std::min(beforeRank.rfind("_world_size_"), beforeRank.rfind("rank")));
    return name.substr(0, name.find_last_not_of("_-.") + 1);
}

Checkpoint joinFsdp(const PieceFiles& files)
{
    std::map<std::pair<std::string, std::string>, RankSeries> allSeries;
    std::set<std::size_t> statedSizes;
    for (const auto& [name, entry] : files.entries) {
        const RankName parsed = parseRankName(name).value();
        RankSeries& series = allSeries[parsed.series];
        series.names.emplace(parsed.rank, name);
        series.worldSize = parsed.worldSize != 0 ? parsed.worldSize : series.names.rbegin()->first + 1;
        if (parsed.worldSize != 0)
            statedSizes.insert(parsed.worldSize);
    }
    if (statedSizes.size() > 1)
        throw Error("the folder holds the files of two saves, which differ in their world size");

    const auto isOfOptimizer = [](const auto& series) {
        return mentions(series.first.first + series.first.second, {"optim"});
    };
    const auto optimizers = static_cast<std::size_t>(std::ranges::count_if(allSeries, isOfOptimizer));
    RankJoiner joiner(files, "pytorch-fsdp");
    if (optimizers == allSeries.size())
        joiner.result.warnings.emplace_back(
            "the ranks' files hold only an optimizer, and those of the model are missing");
    for (const bool takesOptimizers : {false, true}) {
        for (const auto& entry : allSeries) {
            if (isOfOptimizer(entry) != takesOptimizers)
                continue;
            const auto& [before, after] = entry.first;
            const RankSeries& series = entry.second;
            std::string prefix = stateDictNameOf(before) + after.substr(0, after.rfind('.'));
            if ((takesOptimizers ? optimizers : allSeries.size() - optimizers) == 1)
                prefix = takesOptimizers ? "optimizer" : "";
            joiner.requireRanks(series.names, series.worldSize, [&name = entry.first](std::size_t rank) {
                return fmt::format("{}{}{}", name.first, rank, name.second);
            });
            addStateDict(joiner.read(series.names), prefix, takesOptimizers, joiner);
        }
    }
    joiner.joinWholes();
    TensorList parameters = allTensors(joiner.result);
    std::erase_if(parameters, [](const Tensor* tensor) { return tensor->isExtra; });
    nameOptimizerState(joiner.result, recordedOrderOf(parameters));
    putParametersInNames(joiner.result);
    return joiner.finish();
}

/// Any file may have a rank in its name, so only verl's names are enough without a look inside.
bool isFsdpFile(const std::string& name, const ArchiveEntry& entry)
{
    constexpr std::size_t startOfPickle = 64 << 10;
    if (numbersInName(sizedRankPattern, name) && (name.starts_with("model_") || name.starts_with("optim_")))
        return true;
    return parseRankName(name) && startMentions(entry, startOfPickle, {"\nDTensor\n", "\nShardedTensor\n"});
}

} // namespace

const PieceLayout fsdpLayout{"per-rank FSDP", false, isFsdpFile, nullptr, joinFsdp, parseRankName};

} // namespace tl::io
