#include "io/open/dropped_ties.h"

#include "model/core/glob.h"
#include "model/core/limits.h"

#include <algorithm>
#include <unordered_set>

namespace tl::io {
namespace {

using NameSet = std::unordered_set<std::string_view>;

/// The key is left out where it has its default, which is to tie. The file is not parsed, as Python writes values
/// such as `Infinity` that JSON lacks.
bool mayTieEmbeddings(const ByteSource& config)
try {
    std::string text = config.readText(0, std::min(config.size(), limits::headerBytes));
    std::erase_if(text, [](char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; });
    return text.find(R"("tie_word_embeddings":false)") == std::string::npos ||
           text.find(R"("tie_word_embeddings":true)") != std::string::npos;
} catch (const Error&) {
    return false;
}

const Tensor* wordEmbeddingOf(const Checkpoint& checkpoint)
{
    for (const std::string_view ending :
         {"shared.weight", "embed_tokens.weight", "wte.weight", "word_embeddings.weight", "tok_embeddings.weight",
          "embed_in.weight", "tokens_embed.weight", "word_embedding.weight", "embeddings.weight"}) {
        for (const Tensor& tensor : checkpoint.tensors) {
            if (tensor.name.ends_with(ending))
                return &tensor;
        }
    }
    return nullptr;
}

void addTiesOfConfig(const ByteSource& config, const NameSet& names, Checkpoint& checkpoint)
{
    const Tensor* embedding = wordEmbeddingOf(checkpoint);
    if (embedding == nullptr)
        return;
    const auto tie = [&](const std::string& dropped, const std::string& holder) {
        if (!names.contains(dropped) && names.contains(holder))
            checkpoint.droppedTies.emplace(dropped, holder);
    };
    // An encoder and a decoder share their embedding whatever the configuration says of the head.
    if (constexpr std::string_view shared = "shared.weight"; embedding->name.ends_with(shared)) {
        const std::string model = embedding->name.substr(0, embedding->name.size() - shared.size());
        tie(model + "encoder.embed_tokens.weight", embedding->name);
        tie(model + "decoder.embed_tokens.weight", embedding->name);
    }
    if (!mayTieEmbeddings(config))
        return;
    for (const char* head :
         {"lm_head", "language_model.lm_head", "lm_head.decoder", "cls.predictions.decoder", "predictions.decoder",
          "vocab_projector", "generator_lm_head", "proj_out", "embed_out", "output_projection", "lm_loss", "decoder"})
        tie(std::string(head) + ".weight", embedding->name);
    for (const std::string head : {"lm_head", "cls.predictions", "predictions"})
        tie(head + ".decoder.bias", head + ".bias");
}

} // namespace

void findDroppedTies(Checkpoint& checkpoint, const SourcePtr& config)
{
    std::vector<const MetadataNode*> candidates;
    for (const MetadataNode& entry : checkpoint.metadata.children) {
        if (entry.kind == MetadataNode::Kind::String && entry.key != "format" &&
            !entry.key.starts_with("tensorloupe.") && matchesGlob("*safetensors*", checkpoint.format))
            candidates.push_back(&entry);
    }
    if (candidates.empty() && !config)
        return;
    NameSet names;
    for (const Tensor& tensor : checkpoint.tensors)
        names.insert(tensor.name);
    for (const MetadataNode* entry : candidates) {
        if (names.contains(entry->text) && !names.contains(entry->key))
            checkpoint.droppedTies.emplace(entry->key, entry->text);
    }
    if (config)
        addTiesOfConfig(*config, names, checkpoint);
}

} // namespace tl::io
