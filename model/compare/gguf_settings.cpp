#include "model/compare/gguf_settings.h"

#include "model/compare/gguf_conversion.h"
#include "model/core/display.h"

#include <algorithm>
#include <cmath>
#include <fmt/format.h>

namespace tl {
namespace {

constexpr std::string_view headsKey = "attention.head_count";
constexpr std::string_view keyHeadsKey = "attention.head_count_kv";
constexpr std::string_view ropeBaseKey = "rope.freq_base";

std::string wholeKeyIn(const Checkpoint& gguf, std::string_view key)
{
    return fmt::format("{}.{}", GgufConversion::architectureOf(gguf), key);
}

std::optional<double> numberIn(const Checkpoint& gguf, std::string_view key)
{
    const MetadataNode* node = gguf.metadata.child(wholeKeyIn(gguf, key));
    return node != nullptr ? node->number() : std::nullopt;
}

/// What llama.cpp takes if the key is absent. Nothing for a key that it requires.
std::optional<double> defaultIn(const Checkpoint& gguf, std::string_view key)
{
    if (key == keyHeadsKey)
        return numberIn(gguf, headsKey);
    if (key == ropeBaseKey)
        return 10'000;
    return std::nullopt;
}

/// The tensors into which the converter turns the source's way of stretching the rotary embedding, if it does.
std::vector<std::string_view> ropeTensorsFor(const Checkpoint& gguf, const Checkpoint& source)
{
    const std::string& type = source.ropeType;
    if (type == "llama3")
        return {ropeFrequenciesName};
    if (GgufConversion::architectureOf(gguf) == "phi3" && (type == "longrope" || type == "su" || type == "yarn"))
        return {longRopeFactorsName, shortRopeFactorsName};
    return {};
}

std::string describeRopeScaling(std::string_view type, double factor)
{
    const bool stretches = (type == "linear" || type == "yarn") && factor != 0 && factor != 1;
    return stretches ? fmt::format("{} by {}", type, displayNumber(factor, 5)) : "none";
}

std::string ropeScalingOfGguf(const Checkpoint& gguf)
{
    const std::string_view type = gguf.metadata.textAt(wholeKeyIn(gguf, "rope.scaling.type"));
    const double olderFactor = numberIn(gguf, "rope.scale_linear").value_or(1);
    return describeRopeScaling(type.empty() ? "linear" : type,
                               numberIn(gguf, "rope.scaling.factor").value_or(olderFactor));
}

/// As far as the converter puts it into settings.
std::string ropeScalingOfSource(const Checkpoint& gguf, const Checkpoint& source)
{
    const auto factor = source.modelSettings.find("factor");
    const bool isSetting = factor != source.modelSettings.end() && ropeTensorsFor(gguf, source).empty();
    return describeRopeScaling(source.ropeType, isSetting ? factor->second : 1);
}

bool isSameSetting(const MetadataNode& a, const MetadataNode& b)
{
    return a.text == b.text && std::ranges::equal(a.children, b.children, isSameSetting);
}

/// The rest says where a file comes from and how it is stored.
bool describesTheModel(const std::string& key)
{
    return key == architectureKey ||
           !(key.starts_with("general.") || key.starts_with("split.") || key.starts_with("quantize."));
}

} // namespace

std::vector<std::string> settingsThatDiffer(const Checkpoint& gguf, const Checkpoint& source)
{
    static const std::map<std::string, std::string_view> keysInGguf{
        {"num_attention_heads", headsKey},
        {"n_head", headsKey},
        {"num_key_value_heads", keyHeadsKey},
        {"num_hidden_layers", "block_count"},
        {"n_layer", "block_count"},
        {"num_experts_per_tok", "expert_used_count"},
        {"rms_norm_eps", "attention.layer_norm_rms_epsilon"},
        {"layer_norm_epsilon", "attention.layer_norm_epsilon"},
        {"rope_theta", ropeBaseKey}};
    std::vector<std::string> clauses;
    for (const auto& [setting, expected] : source.modelSettings) {
        if (!keysInGguf.contains(setting))
            continue;
        const std::string_view key = keysInGguf.at(setting);
        const bool isStated = gguf.metadata.child(wholeKeyIn(gguf, key)) != nullptr;
        const std::optional<double> found = isStated ? numberIn(gguf, key) : defaultIn(gguf, key);
        // A GGUF keeps its fractions in F32.
        if (!found || std::abs(*found - expected) <= 1e-6 * std::abs(expected))
            continue;
        const std::string inGguf = isStated ? "gives " + wholeKeyIn(gguf, key)
                                            : "lacks " + wholeKeyIn(gguf, key) + ", which llama.cpp then takes";
        clauses.push_back(fmt::format("the GGUF {} as {}, and config.json gives {} as {}", inGguf,
                                      displayExactNumber(*found), setting, displayExactNumber(expected)));
    }
    if (const std::string found = ropeScalingOfGguf(gguf), expected = ropeScalingOfSource(gguf, source);
        found != expected && !source.modelSettings.empty())
        clauses.push_back(fmt::format("the GGUF gives the rope scaling as {}, and config.json as {}", found, expected));
    for (const std::string_view name : ropeTensorsFor(gguf, source)) {
        if (gguf.find(name) == nullptr)
            clauses.push_back(
                fmt::format("the GGUF lacks {}, which the rope_type {} in config.json needs", name, source.ropeType));
    }
    return clauses;
}

std::vector<std::string> ggufKeysThatDiffer(const Checkpoint& a, const Checkpoint& b)
{
    if (GgufConversion::architectureOf(a).empty() || GgufConversion::architectureOf(b).empty())
        return {};
    std::map<std::string, std::array<const MetadataNode*, 2>> sidesByKey;
    for (const std::size_t side : {0, 1}) {
        for (const MetadataNode& node : (side == 0 ? a : b).metadata.children) {
            if (describesTheModel(node.key))
                sidesByKey[node.key][side] = &node;
        }
    }
    std::vector<std::string> keys;
    for (const auto& [key, sides] : sidesByKey) {
        if (sides[0] == nullptr || sides[1] == nullptr || !isSameSetting(*sides[0], *sides[1]))
            keys.push_back(key);
    }
    return keys;
}

} // namespace tl
