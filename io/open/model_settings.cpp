#include "io/open/model_settings.h"

#include "io/base/json/config_file.h"
#include "model/core/text.h"

namespace tl::io {

void findModelSettings(Checkpoint& checkpoint, const SourcePtr& config)
try {
    if (!config)
        return;
    const MetadataNode root = parseConfig(*config);
    const MetadataNode* text = root.child("text_config");
    const MetadataNode& model = text != nullptr ? *text : root;
    const MetadataNode* rope = model.child("rope_parameters");
    // Gemma 3 has these settings for each kind of layer, and a GGUF has those of the full ones.
    if (rope != nullptr && rope->child("full_attention") != nullptr)
        rope = rope->child("full_attention");
    for (const MetadataNode* section : {&model, model.child("rope_scaling"), rope}) {
        if (section == nullptr)
            continue;
        for (const char* key : {"type", "rope_type"}) {
            if (section != &model && !section->textAt(key).empty())
                checkpoint.ropeType = elided(section->textAt(key), 40);
        }
        for (const MetadataNode& setting : section->children) {
            if (setting.kind == MetadataNode::Kind::Number && setting.number())
                checkpoint.modelSettings[setting.key] = *setting.number();
        }
    }
} catch (const Error&) {
    return; // A comparison says when it has had no settings to go by.
}

} // namespace tl::io
