#include "io/open/gguf_parts.h"

#include "io/base/file_names.h"
#include "io/base/member_merging.h"
#include "model/core/display.h"
#include "model/tensor/naming.h"
#include "model/tensor/shard_name.h"

#include <fmt/format.h>

namespace tl::io {
namespace {

/// What a part says of its place. A file that is not split is the first of one.
struct SplitPlace {
    std::uint64_t number = 0;
    std::uint64_t count = 1;
    std::optional<std::uint64_t> tensorCount;

    explicit SplitPlace(const MetadataNode& metadata)
        : number(metadata.wholeNumberAt("split.no").value_or(0)),
          count(std::max<std::uint64_t>(metadata.wholeNumberAt("split.count").value_or(1), 1)),
          tensorCount(metadata.wholeNumberAt("split.tensors.count"))
    {
    }

    std::string text() const { return fmt::format("part {} of {}", number + 1, count); }
};

/// Empty if the part is sound, and belongs at this position among the later ones.
std::string faultOfPart(const MemberFile& part, std::size_t position, const SplitPlace& first)
{
    if (!part.content)
        return part.cause.empty() ? "is missing" : "cannot be read: " + part.cause;
    const SplitPlace place(part.content->metadata);
    if (place.number != position + 1 || place.count != first.count)
        return "says that it is " + place.text();
    return place.tensorCount != first.tensorCount ? "belongs to a model with another number of tensors" : "";
}

void addLaterParts(const Input& set, const std::vector<std::string>& names, const ShardFinder& find, Checkpoint& model)
{
    std::vector<MemberFile> parts = readNamedFiles(set, names, find);
    const SplitPlace first(model.metadata);
    model.content = nullptr;
    for (std::size_t i = 0; i < parts.size(); ++i) {
        if (const std::string fault = faultOfPart(parts[i], i, first); !fault.empty())
            model.damage.emplace_back(fmt::format("the part {} {}", names[i], fault), model.path);
        if (!parts[i].content)
            continue;
        for (Tensor& tensor : parts[i].content->tensors)
            model.add(std::move(tensor));
        adoptReports(*parts[i].content, {.label = names[i]}, model);
    }
    if (model.damage.empty() && first.tensorCount.value_or(model.tensors.size()) != model.tensors.size())
        model.damage.emplace_back(fmt::format("the model has {}, and its parts hold {}",
                                              counted(*first.tensorCount, "tensor"), groupDigits(model.tensors.size())),
                                  model.path);
}

} // namespace

std::vector<std::string> laterGgufPartsOf(const std::string& name)
{
    const std::optional<ShardName> shard = parseShardName(name);
    const bool isFirstPart = shard && shard->number == 1 && shard->digits == 5 && shard->count <= UINT16_MAX;
    std::vector<std::string> names;
    for (int number = 2; isFirstPart && lowerExtensionOf(name) == ".gguf" && number <= shard->count; ++number)
        names.push_back(fmt::format("{}{:05}{}", shard->before, number, shard->after));
    return names;
}

void completeGguf(const Input& set, const std::string& name, const ShardFinder& find, Checkpoint& model)
{
    const std::vector<std::string> later = laterGgufPartsOf(name);
    if (!later.empty())
        addLaterParts(set, later, find, model);
    // A GGUF in an archive has been completed there, under its own name.
    if (!model.format.starts_with("gguf") || mentions(model.format, {"+tar", "+zip"}))
        return;

    const SplitPlace place(model.metadata);
    if (place.number != 0 && later.empty())
        return model.warnings.push_back("this is only " + place.text() + "; the first part opens the whole model");
    if (place.number != 0 || place.count != later.size() + 1)
        model.damage.emplace_back(fmt::format("it says that it is {}, and the parts are found by names such as "
                                              "model-00001-of-{:05}.gguf",
                                              place.text(), place.count),
                                  model.path);
    if (model.damage.empty() && model.find("output.weight") == nullptr && model.find("token_embd.weight") != nullptr)
        model.droppedTies.emplace("output.weight", "token_embd.weight");
}

} // namespace tl::io
