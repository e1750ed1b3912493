#include "io/adapters/peft_config.h"

#include "io/base/json/config_file.h"
#include "model/core/error.h"
#include "model/core/limits.h"
#include "model/core/text.h"
#include "model/tensor/naming.h"

#include <algorithm>
#include <cmath>

namespace tl::io {
namespace {

bool isSwitchedOn(const MetadataNode* setting)
{
    if (setting == nullptr || setting->kind == MetadataNode::Kind::Null)
        return false;
    return setting->isContainer() ? !setting->children.empty() : setting->text != "false";
}

void refuseOtherMethods(const MetadataNode& config)
{
    if (const std::string_view type = config.textAt("peft_type"); type != "LORA")
        throw Error("its peft_type is " + (type.empty() ? "missing" : elided(type, 40)) +
                    ", and only LORA can be merged");
    for (const std::string key :
         {"target_parameters", "trainable_token_indices", "layer_replication", "alora_invocation_tokens", "use_qalora",
          "use_bdlora", "arrow_config", "kasa_config"}) {
        if (isSwitchedOn(config.child(key)))
            throw Error("an adapter with " + key + " cannot be merged");
    }
    const std::string start = asciiLower(config.textAt("init_lora_weights"));
    if (mentions(start, {"pissa", "olora", "loftq", "corda", "lora_ga"}))
        throw Error("it was initialised with " + elided(start, 40) +
                    ", which alters the base model, so it cannot be merged into the original");
}

double alphaIn(const MetadataNode* setting)
{
    const std::optional<double> alpha = setting != nullptr ? setting->number() : std::nullopt;
    if (!alpha || !std::isfinite(*alpha))
        throw Error("it gives no number for " + (setting != nullptr ? elided(setting->key, 80) : "lora_alpha"));
    return *alpha;
}

} // namespace

PeftConfig::PeftConfig(const ArchiveEntry& file)
try {
    if (!file.bytes)
        throw Error(file.fault);
    const MetadataNode config = parseConfig(*file.bytes);
    refuseOtherMethods(config);
    fanInFanOut = isSwitchedOn(config.child("fan_in_fan_out"));
    usesDora = isSwitchedOn(config.child("use_dora"));
    m_dividesByRoot = isSwitchedOn(config.child("use_rslora"));
    m_alpha = alphaIn(config.child("lora_alpha"));
    if (const MetadataNode* patterns = config.child("alpha_pattern")) {
        if (patterns->children.size() > limits::alphaPatterns)
            limits::refuse("keys of alpha_pattern", limits::alphaPatterns);
        for (const MetadataNode& pattern : patterns->children)
            m_alphaPatterns.emplace_back(Regex(R"((.*\.)?()" + pattern.key + ")$"), alphaIn(&pattern));
    }
    if (const MetadataNode* saved = config.child("modules_to_save")) {
        for (const MetadataNode& module : saved->children)
            savedModules.push_back(module.text);
    }
} catch (const Error& error) {
    throw Error(file.name + ": " + error.cause());
}

double PeftConfig::scaleOf(const std::string& module, std::uint64_t rank) const
{
    const auto found = std::ranges::find_if(m_alphaPatterns, [&](const auto& pattern) {
        return pattern.first.matchesStartOf(module, limits::targetPatternSteps);
    });
    const double alpha = found != m_alphaPatterns.end() ? found->second : m_alpha;
    return alpha / (m_dividesByRoot ? std::sqrt(rank) : static_cast<double>(rank));
}

} // namespace tl::io
