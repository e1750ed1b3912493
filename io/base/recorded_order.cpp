#include "io/base/recorded_order.h"

#include "io/base/json/json_events.h"
#include "model/core/display.h"
#include "model/core/limits.h"
#include <algorithm>
#include <fmt/core.h>
#include <unordered_map>

namespace tl::io {

void applyRecordedOrder(Checkpoint& checkpoint)
{
    const MetadataNode* recorded = checkpoint.metadata.child(orderKey);
    if (recorded == nullptr)
        return;
    MetadataNode names;
    try {
        names =
            recorded->kind == MetadataNode::Kind::String ? parseJsonTree(recorded->text, limits::tensors) : *recorded;
        if (names.kind != MetadataNode::Kind::List)
            throw Error("not a list of names");
    } catch (const Error& error) {
        checkpoint.warnings.push_back(fmt::format("{} is ignored: {}", orderKey, error.cause()));
        return;
    }
    std::unordered_map<std::string_view, std::size_t> ranks;
    for (const MetadataNode& name : names.children)
        ranks.emplace(name.text, ranks.size());
    const auto rankOf = [&](const Tensor& tensor) {
        const auto found = ranks.find(tensor.name);
        return found == ranks.end() ? ranks.size() : found->second;
    };
    const auto unlisted = std::ranges::count(checkpoint.tensors, ranks.size(), rankOf);
    if (unlisted != 0)
        checkpoint.warnings.push_back(
            fmt::format("{} leaves out {}", orderKey, counted(static_cast<std::uint64_t>(unlisted), "tensor")));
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
