#include "io/base/recorded_order.h"

#include "io/base/json/json_events.h"
#include "model/core/display.h"
#include "model/core/limits.h"
#include <algorithm>
#include <fmt/core.h>
#include <optional>
#include <unordered_map>
#include <unordered_set>

namespace tl::io {
namespace {

/// Nothing if the metadata lacks the key, or has something else under it, which gets a warning.
std::optional<MetadataNode> recordedNames(Checkpoint& checkpoint, std::string_view key)
try {
    const MetadataNode* recorded = checkpoint.metadata.child(key);
    if (recorded == nullptr)
        return std::nullopt;
    MetadataNode names =
        recorded->kind == MetadataNode::Kind::String ? parseJsonTree(recorded->text, limits::tensors) : *recorded;
    if (names.kind != MetadataNode::Kind::List)
        throw Error("not a list of names");
    return names;
} catch (const Error& error) {
    checkpoint.warnings.push_back(fmt::format("{} is ignored: {}", key, error.cause()));
    return std::nullopt;
}

} // namespace

void markFollowedTensors(Checkpoint& checkpoint)
{
    const MetadataNode* follows = checkpoint.metadata.child(followKey);
    if (follows == nullptr || follows->text == "0")
        return;
    if (follows->text != "1") {
        checkpoint.warnings.push_back(fmt::format("{} is ignored: it is neither 1 nor 0", followKey));
        return;
    }
    const MetadataNode names = recordedNames(checkpoint, unfollowedKey).value_or(MetadataNode());
    std::unordered_set<std::string_view> unfollowed;
    for (const MetadataNode& name : names.children)
        unfollowed.insert(name.text);
    for (Tensor& tensor : checkpoint.tensors)
        tensor.isFollowed = !unfollowed.contains(tensor.name);
}

void applyRecordedOrder(Checkpoint& checkpoint)
{
    const std::string_view key = checkpoint.metadata.child(orderKey) != nullptr ? orderKey : mappingOrderKey;
    const std::optional<MetadataNode> names = recordedNames(checkpoint, key);
    if (!names)
        return;
    std::unordered_map<std::string_view, std::size_t> ranks;
    for (const MetadataNode& name : names->children)
        ranks.emplace(name.text, ranks.size());
    const auto rankOf = [&](const Tensor& tensor) {
        const auto found = ranks.find(tensor.name);
        return found == ranks.end() ? ranks.size() : found->second;
    };
    const auto unlisted = std::ranges::count(checkpoint.tensors, ranks.size(), rankOf);
    if (unlisted != 0)
        checkpoint.warnings.push_back(
            fmt::format("{} leaves out {}", key, counted(static_cast<std::uint64_t>(unlisted), "tensor")));
    std::ranges::stable_sort(checkpoint.tensors, {}, rankOf);
    checkpoint.orderIsRecorded = unlisted < std::ssize(checkpoint.tensors);
}

void accountForUnrecorded(Checkpoint& checkpoint)
{
    for (const std::string_view key : {lostKey, unseenKey}) {
        const MetadataNode* sentences = checkpoint.metadata.child(key);
        if (sentences == nullptr)
            continue;
        try {
            for (const MetadataNode& sentence : parseJsonTree(sentences->text, limits::metadataValues).children) {
                if (key == lostKey)
                    checkpoint.unread.push_back({Unread::Kind::Part, "unrecorded", sentence.text});
                else
                    checkpoint.warnings.push_back("its recorder says: " + sentence.text);
            }
        } catch (const Error& error) {
            checkpoint.warnings.push_back(fmt::format("{} is ignored: {}", key, error.cause()));
        }
    }
}

} // namespace tl::io
