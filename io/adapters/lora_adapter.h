#pragma once

#include "io/base/archive.h"
#include "model/lora/lora_product.h"
#include "model/tensor/checkpoint.h"

#include <optional>

namespace tl::io {

inline constexpr const char* adapterConfigName = "adapter_config.json";

/// A LoRA as PEFT or kohya's scripts save it.
struct LoraAdapter {
    struct Module : LoraModule {
        /// Its factors multiply to the transpose of the table.
        bool isEmbedding = false;
        /// What is added to the module's bias, before scaling. Null for most.
        std::shared_ptr<const Tensor> bias;
    };

    /// True for kohya's names, which begin with the part of the pipeline and have underscores for dots.
    bool isKohya = false;
    std::vector<Module> modules;
    /// Tensors that take the place of the base's, under the base's names.
    std::vector<Tensor> replacements;
    /// The modules that were trained whole, and so may be new to the base.
    std::vector<std::string> savedModules;
    /// Whether the configuration says that weights are stored as [in, out].
    bool claimsTransposed = false;
};

bool hasLoraFactors(const Checkpoint& file);

/// Throws if the file is no LoRA, or one that a sum cannot merge. `config` is the file of that name beside it.
LoraAdapter readLoraAdapter(const Checkpoint& file, const std::optional<ArchiveEntry>& config);

/// Gives the factors of an adapter that is opened by itself their `update`. It leaves any other file as it is.
void attachUpdates(Checkpoint& file, const std::optional<ArchiveEntry>& config);

} // namespace tl::io
