// torch.distributed.checkpoint as Hugging Face's writer saves it: safetensors files that note where each piece begins.

#include "io/base/json/json_events.h"
#include "io/pieces/rank_files.h"
#include "model/core/arithmetic.h"
#include "model/core/limits.h"

#include <fmt/core.h>

namespace tl::io {
namespace {

constexpr std::string_view shardPattern = "shard-#-model-#-of-#.safetensors";
constexpr std::string_view shardingKey = "DCP_SHARDING_INFO";

/// By the name of the tensor.
std::map<std::string, Shape> savedOffsetsOf(const RankFile& file)
try {
    std::map<std::string, Shape> offsets;
    const MetadataNode sharding = parseJsonTree(file.content.metadata.textAt(shardingKey), limits::metadataValues);
    for (const MetadataNode& entry : sharding.children) {
        const MetadataNode* saved = entry.child("saved_offsets");
        if (saved == nullptr)
            continue;
        Shape& origin = offsets[entry.key];
        for (const MetadataNode& offset : saved->children) {
            if (!offset.wholeNumber())
                throw Error("an offset is not a whole number");
            origin.push_back(offset.wholeNumber().value_or(0));
        }
    }
    return offsets;
} catch (const Error& error) {
    throw Error(fmt::format("{} has no valid {}: {}", file.name, shardingKey, error.cause()));
}

/// Declares the tensors of the files that have one number. Each ends where its last piece does, so none can be trusted
/// if `lacksLastRank`.
void declareTensorsOf(const std::vector<RankFile>& files, bool lacksLastRank, RankJoiner& joiner)
{
    std::vector<std::map<std::string, Shape>> offsets;
    std::map<std::string, Shape> shapes;
    for (const RankFile& file : files) {
        const auto& origins = offsets.emplace_back(savedOffsetsOf(file));
        for (const Tensor& piece : file.content.tensors) {
            const auto origin = origins.find(piece.name);
            if (origin == origins.end() || origin->second.size() != piece.shape.size())
                throw Error(file.name + " does not say where its piece begins", {}, piece.name);
            Shape& whole = shapes[piece.name];
            whole.resize(piece.shape.size());
            for (std::size_t axis = 0; axis < whole.size(); ++axis)
                whole[axis] = std::max(whole[axis], checkedSum(origin->second[axis], piece.shape[axis]));
        }
    }
    for (std::size_t i = 0; i < files.size(); ++i) {
        for (const Tensor& piece : files[i].content.tensors) {
            WholeTensors::Whole& whole = joiner.wholes.declare(piece.name, piece.dtype, shapes.at(piece.name));
            RankJoiner::place(files[i], piece, offsets[i].at(piece.name), whole);
            if (lacksLastRank)
                whole.fault = "its size is unknown without the last rank's file";
        }
    }
}

Checkpoint joinDcpSafetensors(const PieceFiles& files)
{
    // The files of each rank, by their number. Both count from 1 in the names.
    std::map<std::size_t, std::map<std::size_t, std::string>> names;
    std::set<std::size_t> fileCounts;
    std::size_t worldSize = 0;
    for (const auto& [name, entry] : files.entries) {
        const std::vector<std::size_t> numbers = numbersInName(shardPattern, name).value();
        if (numbers[0] == 0 || numbers[1] == 0 || numbers[1] > numbers[2])
            throw Error(name + " is not numbered as a distributed checkpoint's files are");
        names[numbers[1]].emplace(numbers[0] - 1, name);
        fileCounts.insert(numbers[2]);
        worldSize = std::max(worldSize, numbers[0]);
    }
    const std::size_t fileCount = *fileCounts.rbegin();
    if (fileCounts.size() > 1)
        throw Error("the folder holds the files of two saves, which differ in their number of files");
    if (worldSize * fileCount > limits::tensors / 16)
        limits::refuse("files of a distributed checkpoint", limits::tensors / 16);

    RankJoiner joiner(files, "safetensors-dcp");
    joiner.result.orderIsRecorded = false;
    for (std::size_t number = 1; number <= fileCount; ++number) {
        joiner.requireRanks(names[number], worldSize, [&](std::size_t rank) {
            return fmt::format("shard-{:05}-model-{:05}-of-{:05}.safetensors", rank + 1, number, fileCount);
        });
        const std::vector<RankFile> ranks = joiner.read(names[number]);
        declareTensorsOf(ranks, !ranks.empty() && ranks.back().rank + 1 != worldSize, joiner);
        if (!ranks.empty() && joiner.result.metadata.children.empty())
            joiner.result.metadata = ranks.front().content.metadata;
    }
    std::erase_if(joiner.result.metadata.children,
                  [](const MetadataNode& node) { return node.key.starts_with("DCP_"); });
    joiner.warnOfUnrecordedWorldSize(worldSize);
    return joiner.finish();
}

bool isDcpSafetensorsFile(const std::string& name, const ArchiveEntry& /*entry*/)
{
    return numbersInName(shardPattern, name).has_value();
}

bool notesItsOffsets(const std::string& /*name*/, const ArchiveEntry& entry)
{
    return startMentions(entry, headBytes, {shardingKey});
}

} // namespace

const PieceLayout dcpSafetensorsLayout{"distributed", true, isDcpSafetensorsFile, notesItsOffsets, joinDcpSafetensors};

} // namespace tl::io
