// DeepSpeed ZeRO: the model states name and shape the parameters, whose values lie in the ranks' optimizer states.

#include "io/base/file_names.h"
#include "io/formats/torch/reader.h"
#include "io/pieces/zero_partitions.h"
#include "model/core/arithmetic.h"
#include "model/runtime/scheduler.h"
#include "model/tensor/computed_source.h"
#include "model/tensor/naming.h"

#include <fmt/core.h>

#include <unordered_set>

namespace tl::io {
namespace {

constexpr std::string_view zeroOptimizerPattern = "*zero_pp_rank_#_mp_rank_#_optim_states.pt";
constexpr std::string_view zeroRankModelPattern = "zero_pp_rank_#_mp_rank_#_model_states.pt";
constexpr std::string_view zeroModulePrefix = "module.";
constexpr std::string_view zeroFrozenPrefix = "frozen_param_fragments.";

/// By rank.
struct ZeroFileNames {
    std::map<std::size_t, std::string> optimizer;
    std::map<std::size_t, std::string> model;
};

ZeroFileNames sortZeroFiles(const PieceFiles& files)
{
    ZeroFileNames names;
    for (const auto& [name, entry] : files.entries) {
        const auto optimizer = numbersInName(zeroOptimizerPattern, name);
        auto numbers = optimizer ? optimizer : numbersInName(zeroRankModelPattern, name);
        if (name == "mp_rank_00_model_states.pt")
            numbers = {0, 0};
        if (!numbers || numbers->back() != 0)
            throw Error(name + " is of a tensor-parallel, pipeline or expert model, whose files cannot be joined");
        const auto [earlier, isNew] = (optimizer ? names.optimizer : names.model).emplace(numbers->front(), name);
        if (!isNew)
            throw Error(fmt::format("{} and {} are both of rank {}", earlier->second, name, earlier->first));
    }
    return names;
}

std::span<const MetadataNode> childrenAt(const RankFile& file, std::string_view key)
{
    const MetadataNode* node = file.content.metadata.child(key);
    return node != nullptr ? std::span(node->children) : std::span<const MetadataNode>();
}

std::vector<ZeroParameter> zeroParametersIn(std::span<const MetadataNode> shapes)
{
    std::vector<ZeroParameter> parameters;
    for (const MetadataNode& entry : shapes) {
        ZeroParameter& parameter = parameters.emplace_back(ZeroParameter{entry.key});
        for (const MetadataNode& size : entry.children)
            parameter.shape.push_back(size.wholeNumber().value_or(UINT64_MAX));
        if (!entry.isContainer() || std::ranges::count(parameter.shape, UINT64_MAX) != 0)
            throw Error("the model states give it no valid shape", {}, entry.key);
    }
    return parameters;
}

/// Frozen parameters are in no partition of the optimizer. Stage 3 gives each rank a share of them too.
void declareFrozen(const std::vector<RankFile>& models, ZeroSettings settings, RankJoiner& joiner)
{
    const std::vector<ZeroParameter> frozen = zeroParametersIn(childrenAt(models.front(), "frozen_param_shapes"));
    for (const RankFile& file : models) {
        std::unordered_map<std::string_view, const Tensor*> fragments;
        for (const Tensor& tensor : file.content.tensors)
            fragments.emplace(tensor.name, &tensor);
        for (const auto& [name, shape] : frozen) {
            const auto found = fragments.find(std::string(zeroFrozenPrefix) + name);
            if (found == fragments.end())
                throw Error(file.name + " lacks the values of this frozen parameter", {}, name);
            const Tensor& fragment = *found->second;
            WholeTensors::Whole& whole = joiner.wholes.declareFlat(name, fragment.dtype, shape);
            const std::uint64_t share =
                divideRoundingUp(elementsOf(shape), settings.stage == 3 ? settings.worldSize : 1);
            placeStretch(file, fragment, 0, share, share * file.rank, whole);
        }
    }
}

/// By alias, the name that has the values. Stage 3 lists them on rank 0 only.
std::map<std::string, std::string> zeroAliasesOf(const std::vector<RankFile>& models)
{
    std::map<std::string, std::string> aliases;
    for (const RankFile& file : models) {
        for (const MetadataNode& alias : childrenAt(file, "shared_params"))
            aliases.emplace(alias.key, alias.text);
    }
    return aliases;
}

/// `module` is the model's state dict. Only what is no parameter is taken from it, since it rounds the others.
void declareRestOfModule(const std::vector<RankFile>& models, const std::unordered_set<std::string>& parameters,
                         RankJoiner& joiner)
{
    std::unordered_set<std::string_view> buffers;
    for (const MetadataNode& name : childrenAt(models.front(), "buffer_names"))
        buffers.insert(name.text);
    for (const RankFile& file : models) {
        for (const Tensor& tensor : file.content.tensors) {
            if (tensor.name.starts_with(zeroFrozenPrefix))
                continue;
            if (!tensor.name.starts_with(zeroModulePrefix)) {
                joiner.addLeftover(file, tensor);
                continue;
            }
            const std::string name = tensor.name.substr(zeroModulePrefix.size());
            if (parameters.contains(name)) {
                joiner.addCopy(file, tensor);
                continue;
            }
            const bool isBuffer = buffers.contains(name);
            // Stage 3 leaves an empty tensor in the place of each parameter.
            if (!isBuffer && tensor.shape == Shape{0}) {
                if (&file == &models.front())
                    joiner.result.unread.push_back(
                        {Unread::Kind::Array, name, "the model states name it, but no file holds its values"});
                continue;
            }
            const bool widens = isBuffer && tensor.source && isFloat(tensor.dtype) && tensor.dtype != DType::F32;
            Tensor values = widens ? castTensor(tensor, DType::F32) : tensor;
            values.name = tensor.name;
            if (!isBuffer)
                values.storageNote = "the optimizer has no master copy of it";
            WholeTensors::Whole& whole = joiner.wholes.declare(name, values.dtype, values.shape);
            RankJoiner::place(file, values, Shape(values.shape.size()), whole);
        }
    }
}

void addZeroAliases(const std::map<std::string, std::string>& aliases, Checkpoint& result)
{
    for (const auto& [alias, original] : aliases) {
        const Tensor* tensor = result.find(original);
        if (tensor == nullptr || result.find(alias) != nullptr)
            continue;
        Tensor copy = *tensor;
        copy.name = alias;
        result.add(std::move(copy));
    }
}

Checkpoint joinZero(const PieceFiles& files)
{
    const ZeroFileNames names = sortZeroFiles(files);
    RankJoiner joiner(files, "pytorch-zero");
    const std::vector<RankFile> optimizers = joiner.read(names.optimizer);
    const std::vector<RankFile> models = joiner.read(names.model);
    if (optimizers.empty() || models.empty()) {
        const std::string lack = optimizers.empty() ? "there is no *_optim_states.pt, where ZeRO keeps the F32 "
                                                      "weights, so the save never finished or those were deleted"
                                                    : "there is no *_model_states.pt, which names the parameters";
        throw Error(joiner.result.damage.empty() ? lack : joiner.result.damage.front().cause());
    }
    const ZeroSettings settings = zeroSettingsOf(optimizers);
    const std::string precision = optimizers.front().name.substr(0, optimizers.front().name.rfind("zero_pp_rank_"));
    joiner.requireRanks(names.optimizer, settings.worldSize, [&](std::size_t rank) {
        return fmt::format("{}zero_pp_rank_{}_mp_rank_00_optim_states.pt", precision, rank);
    });
    joiner.requireRanks(names.model, settings.stage == 3 ? settings.worldSize : 1, [](std::size_t rank) {
        return fmt::format("zero_pp_rank_{}_mp_rank_00_model_states.pt", rank);
    });

    ZeroGroups groups;
    for (const MetadataNode& group : childrenAt(models.front(), "param_shapes"))
        groups.push_back(zeroParametersIn(group.children));
    if (groups.empty())
        throw Error(models.front().name + " has no param_shapes");
    declareZeroParameters(optimizers, groups, settings, joiner);
    declareFrozen(models, settings, joiner);

    const std::map<std::string, std::string> aliases = zeroAliasesOf(models);
    std::unordered_set<std::string> parameters;
    groups.push_back(zeroParametersIn(childrenAt(models.front(), "frozen_param_shapes")));
    for (const std::vector<ZeroParameter>& group : groups) {
        for (const ZeroParameter& parameter : group)
            parameters.insert(parameter.name);
    }
    for (const auto& [alias, original] : aliases) {
        if (parameters.contains(original))
            parameters.insert(alias);
    }
    declareRestOfModule(models, parameters, joiner);
    joiner.joinWholes();
    addZeroAliases(aliases, joiner.result);

    // The order of the groups is not that of the model.
    joiner.result.orderIsRecorded = false;
    joiner.result.moduleVersions.clear();
    joiner.result.metadata = models.front().content.metadata;
    std::erase_if(joiner.result.metadata.children, [](const MetadataNode& node) {
        return isOneOf(node.key, {"module", "param_shapes", "frozen_param_shapes", "frozen_param_fragments",
                                  "shared_params", "buffer_names"});
    });
    return joiner.finish();
}

bool isZeroFile(const std::string& name, const ArchiveEntry& /*entry*/)
{
    return (name.ends_with("_model_states.pt") || name.ends_with("-model_states.pt") ||
            name.ends_with("_optim_states.pt")) &&
           mentions(name, {"mp_rank_", "layer_"});
}

std::optional<RankName> parseZeroName(const std::string& name)
{
    constexpr std::string_view word = "zero_pp_rank_";
    const std::size_t start = name.find(word);
    return start != std::string::npos ? rankNameAt(name, start + word.size()) : std::nullopt;
}

/// Without ZeRO, DeepSpeed writes the model states alone, and they are whole. With it, they have `param_shapes`.
bool showsZero(const std::string& name, const ArchiveEntry& entry)
try {
    bool isOfZero = parseZeroName(name).has_value();
    if (!isOfZero && entry.bytes && name == "mp_rank_00_model_states.pt") {
        static constexpr NestedReader nothingNested{};
        withMainPickle({.nested = nothingNested, .bytes = entry.bytes, .stop = currentStop()},
                       [&](const pickle::Pickle& content, const StorageFinder&) {
                           isOfZero = !content.root().get("param_shapes").isNone();
                       });
    }
    return isOfZero;
} catch (const Error&) {
    return false; // Reading it as a file of its own says what is wrong with it.
}

} // namespace

const PieceLayout zeroLayout{"DeepSpeed ZeRO", false, isZeroFile, showsZero, joinZero, parseZeroName};

} // namespace tl::io
