#include "model/export/export_metadata.h"

#include "model/core/display.h"
#include "model/core/glob.h"
#include "model/core/text.h"
#include "model/export/quantized_export.h"
#include "model/tensor/naming.h"

#include <algorithm>

namespace tl {
namespace {

/// Hashes of the file's own data. Those of other files, such as a LoRA's base model, stay true.
bool isHashOfTheData(const std::string& key)
{
    const std::string lower = asciiLower(key);
    if (lower.starts_with("modelspec.hash_") || matchesGlob("sshs_*_hash", lower))
        return true;
    for (const std::string subject : {"", "data_", "tensor_", "tensors_", "weights_", "content_", "file_", "model_"}) {
        for (const char* hash : {"hash", "hash_sha256", "sha256", "sha1", "md5", "blake3", "crc32", "checksum"}) {
            if (lower == subject + hash)
                return true;
        }
    }
    return false;
}

void dropStaleHashes(ExportPlan& plan)
{
    std::vector<std::string> dropped;
    std::erase_if(plan.metadata.children, [&](const MetadataNode& entry) {
        const bool isStale = !entry.isContainer() && isHashOfTheData(entry.key);
        if (isStale)
            dropped.push_back(entry.key);
        return isStale;
    });
    if (!dropped.empty())
        plan.warnings.push_back("the source's own hashes are left out of the metadata: " +
                                displayNames(dropped, dropped.size()));
}

/// `save_model` notes each name that it drops as a key, whose value is the name that it kept.
void renameRecordedTies(const Checkpoint& source, const ExportOptions& options, const ExportNames& names,
                        ExportPlan& plan)
{
    if (source.droppedTies.empty())
        return;
    std::set<std::string_view> exported;
    for (const ExportedTensor& tensor : plan.tensors)
        exported.insert(tensor.uncast.name);
    std::vector<MetadataNode> kept;
    for (MetadataNode& entry : plan.metadata.children) {
        if (source.droppedTies.contains(entry.key)) {
            if (!exported.contains(entry.text) || !isInGroup(entry.key, options.root))
                continue;
            entry.key = names.nameFor(entry.key);
            entry.text = names.nameFor(entry.text);
        }
        kept.push_back(std::move(entry));
    }
    plan.metadata.children = std::move(kept);
}

/// A module gets the name that a weight of its own would leave it with.
void renameModuleVersions(const Checkpoint& source, const ExportOptions& options, const ExportNames& names,
                          ExportPlan& plan)
{
    const std::string probe = "weight";
    std::map<std::string, std::size_t> positions;
    for (const MetadataNode& module : source.moduleVersions) {
        const std::string original = joinedName(module.key, probe);
        if (!isInGroup(original, options.root))
            continue;
        const std::string name = names.nameFor(original);
        const std::size_t lastDot = name.rfind('.');
        const std::string key = lastDot == std::string::npos ? "" : name.substr(0, lastDot);
        if (name != joinedName(key, probe))
            continue;
        // A wrapper comes before the module that it wraps, which then takes its place.
        const auto [position, isNew] = positions.emplace(key, plan.moduleVersions.size());
        if (isNew)
            plan.moduleVersions.emplace_back();
        plan.moduleVersions[position->second] = {key, MetadataNode::Kind::Map, {}, module.children};
    }
}

} // namespace

void planMetadata(const Checkpoint& source, const ExportOptions& options, const ExportNames& names, ExportPlan& plan)
{
    // Modules load their weights wrongly without their versions, so these are kept in any case.
    renameModuleVersions(source, options, names, plan);
    plan.isMetadataStripped = options.stripMetadata;
    if (!options.stripMetadata) {
        plan.metadata.children = source.metadata.children;
        dropStaleHashes(plan);
        dropKeysOfQuantizedFile(source, plan);
        renameRecordedTies(source, options, names, plan);
        if (source.metadata.child(orderKey) != nullptr && source.orderIsRecorded)
            plan.recordOrder();
        plan.recordFollowing();
        if (mentions(source.format, {"pytorch", "pt2"}) && source.metadata.child("format") == nullptr)
            plan.setMetadata("format", "pt"); // transformers asks for it.
    }
    for (const auto& [key, text] : options.metadata) {
        if (text.empty() && plan.metadata.child(key) == nullptr)
            plan.warnings.push_back("there is no metadata key '" + key + "' to remove");
        plan.setMetadata(key, text);
    }
}

} // namespace tl
