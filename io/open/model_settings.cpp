#include "io/open/model_settings.h"

#include "io/base/json/config_file.h"

namespace tl::io {

void findModelSettings(Checkpoint& checkpoint, const SourcePtr& config)
try {
    if (!config)
        return;
    const MetadataNode root = parseConfig(*config);
    const MetadataNode* text = root.child("text_config");
    const MetadataNode& model = text != nullptr ? *text : root;
    for (const MetadataNode* section : {&model, model.child("rope_parameters")}) {
        if (section == nullptr)
            continue;
        for (const MetadataNode& setting : section->children) {
            if (setting.kind == MetadataNode::Kind::Number && setting.number())
                checkpoint.modelSettings[setting.key] = *setting.number();
        }
    }
} catch (const Error&) {
    return; // A comparison says when it has had no settings to go by.
}

} // namespace tl::io
