#include "io/open/siblings.h"

#include "io/adapters/lora_adapter.h"
#include "io/base/file_names.h"
#include "io/base/json/config_file.h"
#include "io/open/dropped_ties.h"
#include "io/open/gguf_parts.h"
#include "io/open/model_settings.h"
#include "io/open/shard_index.h"
#include "io/schemes/folding.h"
#include "model/training/optimizer_names.h"

namespace tl::io {
namespace {

/// A Trainer saves its optimizer without names, beside the model.
void nameStateAfterModel(const Input& set, const ShardFinder& find, Checkpoint& optimizer)
try {
    for (const std::string name : {"model.safetensors", "model.safetensors.index.json", "pytorch_model.bin",
                                   "pytorch_model.bin.index.json", "adapter_model.safetensors"}) {
        const std::optional<ArchiveEntry> entry = find(name);
        if (!entry || !entry->bytes)
            continue;
        const std::optional<ShardIndex> index = name.ends_with(".json") ? parseShardIndex(*entry->bytes) : std::nullopt;
        const Checkpoint model =
            index ? readShards(set, name, *index, find, FolderScope::Model) : readEntry(set, *entry);
        const std::optional<ArchiveEntry> config = find("config.json");
        const MetadataNode settings = config && config->bytes ? parseConfig(*config->bytes) : MetadataNode();
        if (model.damage.empty())
            nameOptimizerState(optimizer, orderOfModel(model, settings.textAt("model_type")));
        return;
    }
} catch (const Error&) {
    return; // The state keeps its numbers, and opening the model says what is wrong with it.
}

} // namespace

void completeFromSiblings(const Input& set, const std::string& name, const std::string& stem, const ShardFinder& find,
                          Checkpoint& member)
{
    completeGguf(set, name, find, member);

    const auto bytesOfSibling = [&](const std::string& sibling) -> SourcePtr {
        const std::optional<ArchiveEntry> entry = find(sibling);
        if (entry && !entry->bytes)
            throw Error(entry->fault);
        return entry ? entry->bytes : nullptr;
    };
    // The members of an archive go by the files inside it.
    if (member.schemes.empty())
        findQuantizedWeights(member, set.weights, bytesOfSibling);

    const std::optional<ArchiveEntry> config = isStandardModelStem(stem) ? find("config.json") : std::nullopt;
    findDroppedTies(member, config ? config->bytes : nullptr);
    findModelSettings(member, config ? config->bytes : nullptr);

    nameOptimizerState(member);
    if (name.starts_with("optimizer.") && hasUnnamedOptimizerState(member))
        nameStateAfterModel(set, find, member);
    if (hasLoraFactors(member))
        attachUpdates(member, find(adapterConfigName));
}

} // namespace tl::io
