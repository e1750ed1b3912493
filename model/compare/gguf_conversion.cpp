#include "model/compare/gguf_conversion.h"

#include "model/core/display.h"
#include "model/tensor/naming.h"

#include <algorithm>
#include <charconv>
#include <fmt/format.h>

namespace tl {
namespace {

using ModuleNames = std::map<std::string_view, std::string_view>;

std::string_view nameIn(const ModuleNames& names, std::string_view module)
{
    const auto found = names.find(module);
    return found != names.end() ? found->second : std::string_view();
}

bool takePrefix(std::string_view& name, std::string_view prefix)
{
    const bool isThere = name.starts_with(prefix);
    name.remove_prefix(isThere ? prefix.size() : 0);
    return isThere;
}

/// Takes a number and the dot after it.
std::optional<std::int64_t> takeNumberedPart(std::string_view& name)
{
    std::uint32_t number = 0;
    const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), number);
    const auto length = static_cast<std::size_t>(end - name.data());
    if (error != std::errc() || !name.substr(length).starts_with('.'))
        return std::nullopt;
    name.remove_prefix(length + 1);
    return number;
}

/// `mlp.up_proj.weight` gives `mlp.up_proj` and `.weight`.
std::pair<std::string_view, std::string_view> moduleAndLeafOf(std::string_view name)
{
    const std::size_t lastDot = std::min(name.rfind('.'), name.size());
    return {name.substr(0, lastDot), name.substr(lastDot)};
}

} // namespace

std::string_view GgufConversion::architectureOf(const Checkpoint& checkpoint)
{
    return checkpoint.metadata.textAt(architectureKey);
}

std::optional<GgufConversion> GgufConversion::of(const Checkpoint& gguf)
{
    constexpr std::array<std::string_view, 9> known{"llama",  "qwen2",  "qwen3", "qwen3moe", "gemma",
                                                    "gemma2", "gemma3", "phi3",  "gpt2"};
    if (std::ranges::count(known, architectureOf(gguf)) == 0)
        return std::nullopt;
    return GgufConversion(gguf);
}

std::string_view GgufConversion::moduleNameOf(std::string_view module) const
{
    static const ModuleNames ofLaterGemmas{{"pre_feedforward_layernorm", "ffn_norm"},
                                           {"post_attention_layernorm", "post_attention_norm"},
                                           {"post_feedforward_layernorm", "post_ffw_norm"}};
    static const ModuleNames ofAll{
        {"input_layernorm", "attn_norm"},
        {"ln_1", "attn_norm"},
        {"self_attn.q_proj", "attn_q"},
        {"self_attn.k_proj", "attn_k"},
        {"self_attn.v_proj", "attn_v"},
        {"self_attn.q_norm", "attn_q_norm"},
        {"self_attn.k_norm", "attn_k_norm"},
        {"self_attn.qkv_proj", "attn_qkv"},
        {"attn.c_attn", "attn_qkv"},
        {"self_attn.o_proj", "attn_output"},
        {"attn.c_proj", "attn_output"},
        {"post_attention_layernorm", "ffn_norm"},
        {"ln_2", "ffn_norm"},
        {"mlp.gate_proj", "ffn_gate"},
        {"mlp.gate", "ffn_gate_inp"},
        {"block_sparse_moe.gate", "ffn_gate_inp"},
        {"mlp.up_proj", "ffn_up"},
        {"mlp.gate_up_proj", "ffn_up"},
        {"mlp.c_fc", "ffn_up"},
        {"mlp.down_proj", "ffn_down"},
        {"mlp.c_proj", "ffn_down"},
    };
    const bool isLaterGemma = m_architecture == "gemma2" || m_architecture == "gemma3";
    return nameIn(isLaterGemma && ofLaterGemmas.contains(module) ? ofLaterGemmas : ofAll, module);
}

std::vector<GgufTarget> GgufConversion::expertTargetsOf(const std::string& block, std::string_view rest,
                                                        const Shape& shape) const
{
    static const ModuleNames stacks{{"gate_proj", "ffn_gate_exps"}, {"up_proj", "ffn_up_exps"},
                                    {"down_proj", "ffn_down_exps"}, {"w1", "ffn_gate_exps"},
                                    {"w3", "ffn_up_exps"},          {"w2", "ffn_down_exps"}};
    if (const std::optional<std::int64_t> expert = takeNumberedPart(rest)) {
        const auto [module, leaf] = moduleAndLeafOf(rest);
        if (!stacks.contains(module))
            return {};
        return {{fmt::format("{}{}{}", block, stacks.at(module), leaf), expert}};
    }
    // The model's own state dict has the experts stacked already, and the gate fused with the up projection.
    if (rest == "down_proj")
        return {{block + "ffn_down_exps.weight"}};
    if (rest != "gate_up_proj" || shape.size() != 3 || shape[1] < 2)
        return {};
    const auto half = static_cast<std::int64_t>(shape[1] / 2);
    return {{.name = block + "ffn_gate_exps.weight", .partOfSource = {SliceStep{1, 0, half}}},
            {.name = block + "ffn_up_exps.weight", .partOfSource = {SliceStep{1, half}}}};
}

std::vector<GgufTarget> GgufConversion::targetsOf(std::string_view name, const Shape& shape) const
{
    static const ModuleNames outsideBlocks{{"embed_tokens", "token_embd"}, {"wte", "token_embd"},
                                           {"wpe", "position_embd"},       {"norm", "output_norm"},
                                           {"ln_f", "output_norm"},        {"lm_head", "output"}};
    for (const std::string_view prefix : {"model.", "language_model.", "model.", "transformer."})
        takePrefix(name, prefix);

    std::string block;
    if (takePrefix(name, "layers.") || takePrefix(name, "h.")) {
        const std::optional<std::int64_t> layer = takeNumberedPart(name);
        if (!layer)
            return {};
        block = fmt::format("blk.{}.", *layer);
        if (takePrefix(name, "mlp.experts.") || takePrefix(name, "block_sparse_moe.experts."))
            return expertTargetsOf(block, name, shape);
    }
    const auto [module, leaf] = moduleAndLeafOf(name);
    const std::string_view converted = block.empty() ? nameIn(outsideBlocks, module) : moduleNameOf(module);
    if (converted.empty())
        return {};
    return {{fmt::format("{}{}{}", block, converted, leaf)}};
}

InterleaveStep GgufConversion::stepUndoingHeads(bool isKey, const Shape& shape) const
{
    std::string key = "llama.attention.head_count";
    if (isKey && m_metadata->child(key + "_kv") != nullptr)
        key += "_kv";
    const std::uint64_t heads = m_metadata->wholeNumberAt(key).value_or(0);
    const std::uint64_t rows = shape.empty() ? 0 : shape.front();
    if (heads == 0 || heads > rows / 2 || rows % (2 * heads) != 0)
        throw Error(fmt::format("{} does not cut its {} into heads", key, counted(rows, "row")));
    return {.axis = 0, .block = static_cast<std::int64_t>(rows / heads), .isUndone = true};
}

Steps GgufConversion::stepsUndoing(const GgufTarget& target, const Shape& shape) const
{
    const std::string& name = target.name;
    if (target.expert) {
        if (shape.size() != 3 || std::cmp_greater_equal(*target.expert, shape.front()) || elementsOf(shape) == 0)
            throw Error(fmt::format("it is {}, and has no expert {}", displayList(shape), *target.expert));
        return {SliceStep{0, *target.expert, *target.expert + 1}};
    }
    if (m_architecture == "llama" &&
        mentions(name, {".attn_q.weight", ".attn_q.bias", ".attn_k.weight", ".attn_k.bias"}))
        return {stepUndoingHeads(mentions(name, {".attn_k."}), shape)};
    if (m_architecture.starts_with("gemma") && name.ends_with("norm.weight"))
        return {OffsetStep{-1}};
    if (m_architecture == "gpt2" && name.starts_with("blk.") && shape.size() == 2)
        return {TransposeStep()};
    return {};
}

bool GgufConversion::dropsPadding(const GgufTarget& target, const Shape& source, const Shape& shape) const
{
    const bool isVocabulary = target.name == "token_embd.weight" || target.name == "output.weight";
    const MetadataNode* tokens = m_metadata->child("tokenizer.ggml.tokens");
    if (m_architecture != "gemma3" || !isVocabulary || tokens == nullptr || source.size() != 2 || shape.size() != 2)
        return false;
    const std::uint64_t tokenCount = tokens->wholeNumberAt("count").value_or(tokens->children.size());
    return shape[0] == tokenCount && shape[0] != 0 && source[0] > shape[0];
}

bool isAddedByConverter(std::string_view ggufName)
{
    return ggufName == ropeFrequenciesName || ggufName == longRopeFactorsName || ggufName == shortRopeFactorsName;
}

bool isDroppedByConverter(std::string_view sourceName)
{
    return sourceName.ends_with(".attn.bias") || sourceName.ends_with(".attn.masked_bias") ||
           sourceName.ends_with("rotary_emb.inv_freq");
}

} // namespace tl
