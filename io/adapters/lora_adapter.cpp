#include "io/adapters/lora_adapter.h"

#include "io/adapters/peft_config.h"
#include "model/tensor/naming.h"
#include "model/tensor/tensor_reader.h"

#include <algorithm>

namespace tl::io {
namespace {

/// By module, the tensors under what follows the module's name.
using ModuleParts = std::map<std::string, std::map<std::string, const Tensor*>>;

bool isKohyaFactor(const Tensor& tensor)
{
    return tensor.name.ends_with(".lora_down.weight");
}

/// Takes a tensor out of a module's parts. Null if there is none.
const Tensor* takePart(std::map<std::string, const Tensor*>& parts, const std::string& name)
{
    const auto part = parts.extract(name);
    return part ? part.mapped() : nullptr;
}

std::shared_ptr<const Tensor> sharedCopyOf(const Tensor* tensor)
{
    return tensor != nullptr ? std::make_shared<const Tensor>(*tensor) : nullptr;
}

/// The other parts have been taken, so any that is left belongs to another method.
LoraAdapter::Module moduleOf(const std::string& name, std::map<std::string, const Tensor*>& parts,
                             const std::string& downName, const std::string& upName)
{
    const Tensor* down = takePart(parts, downName);
    const Tensor* up = takePart(parts, upName);
    if (!parts.empty())
        throw Error("it is no part of a plain LoRA, so the adapter cannot be merged", {}, parts.begin()->second->name);
    if (down == nullptr || up == nullptr)
        throw Error("the adapter lacks its " + (down == nullptr ? downName : upName), {}, name);
    return {{name, *up, *down}};
}

LoraAdapter readKohya(const Checkpoint& file)
{
    ModuleParts modules;
    for (const Tensor& tensor : file.tensors) {
        const std::size_t dot = std::min(tensor.name.find('.'), tensor.name.size());
        modules[tensor.name.substr(0, dot)][tensor.name.substr(dot)] = &tensor;
    }
    LoraAdapter adapter{.isKohya = true};
    for (auto& [name, parts] : modules) {
        const Tensor* alpha = takePart(parts, ".alpha");
        LoraAdapter::Module& module =
            adapter.modules.emplace_back(moduleOf(name, parts, ".lora_down.weight", ".lora_up.weight"));
        module.validate();
        if (alpha != nullptr && alpha->elementCount() != 1)
            throw Error("it is not one number", {}, alpha->name);
        if (alpha != nullptr)
            module.scale = TensorReader(*alpha).readValues(0, 1).front() / static_cast<double>(module.rank());
        module.validate();
    }
    return adapter;
}

LoraAdapter readPeft(const Checkpoint& file, const PeftConfig& config)
{
    LoraAdapter adapter{.savedModules = config.savedModules, .claimsTransposed = config.fanInFanOut};
    ModuleParts modules;
    for (const Tensor& tensor : file.tensors) {
        const std::string name = withoutWrappers(savedAdapterName(tensor.name).value_or(tensor.name));
        const std::size_t part = name.find(".lora_");
        if (part == std::string::npos)
            adapter.replacements.emplace_back(tensor).name = name;
        else if (!modules[name.substr(0, part)].emplace(name.substr(part + 1), &tensor).second)
            throw Error("the file holds two adapters for its module", {}, tensor.name);
    }
    for (auto& [name, parts] : modules) {
        const bool isEmbedding = parts.contains("lora_embedding_A");
        const Tensor* bias = takePart(parts, "lora_B.bias");
        const Tensor* magnitudes = takePart(parts, "lora_magnitude_vector");
        if (magnitudes == nullptr)
            magnitudes = takePart(parts, "lora_magnitude_vector.weight");
        if (config.usesDora != (magnitudes != nullptr))
            throw Error(std::string("use_dora in ") + adapterConfigName + " does not go with its tensors", {}, name);
        LoraAdapter::Module& module =
            adapter.modules.emplace_back(isEmbedding ? moduleOf(name, parts, "lora_embedding_A", "lora_embedding_B")
                                                     : moduleOf(name, parts, "lora_A.weight", "lora_B.weight"));
        module.isEmbedding = isEmbedding;
        module.bias = sharedCopyOf(bias);
        module.magnitudes = sharedCopyOf(magnitudes);
        module.validate();
        module.scale = config.scaleOf(name, module.rank());
    }
    if (adapter.modules.empty())
        throw Error("the adapter has no lora_A or lora_B");
    return adapter;
}

} // namespace

bool hasLoraFactors(const Checkpoint& file)
{
    return std::ranges::any_of(file.tensors, [](const Tensor& tensor) {
        return mentions(tensor.name, {".lora_"}) &&
               mentions(tensor.name, {".lora_A", ".lora_embedding_A", ".lora_down."});
    });
}

LoraAdapter readLoraAdapter(const Checkpoint& file, const std::optional<ArchiveEntry>& config)
{
    if (std::ranges::any_of(file.tensors, isKohyaFactor))
        return readKohya(file);
    if (!config && !hasLoraFactors(file))
        throw Error("this is not a LoRA: it has no lora_A or lora_down tensors");
    if (!config)
        throw Error(std::string("there is no ") + adapterConfigName +
                    " beside it, so the scale of its update is unknown");
    return readPeft(file, PeftConfig(*config));
}

void attachUpdates(Checkpoint& file, const std::optional<ArchiveEntry>& config)
try {
    std::map<std::string, std::shared_ptr<const LoraUpdate>> byFactor;
    for (const LoraAdapter::Module& module : readLoraAdapter(file, config).modules)
        byFactor[module.up.name] = byFactor[module.down.name] = updateOf(module);
    for (Tensor& tensor : file.tensors) {
        if (const auto found = byFactor.find(tensor.name); found != byFactor.end())
            tensor.update = found->second;
    }
} catch (const Error&) {
    return; // Its tensors are all there to see, and merging it says what is wrong.
}

} // namespace tl::io
