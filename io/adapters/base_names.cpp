#include "io/adapters/base_names.h"

#include "model/tensor/naming.h"

#include <algorithm>
#include <array>

namespace tl::io {
namespace {

/// What a diffusers folder or a single file of Stable Diffusion XL puts before the names of each part.
constexpr std::array<std::pair<std::string_view, std::string_view>, 6> pipelineParts{{
    {"unet/", "unet"},
    {"text_encoder/", "te"},
    {"text_encoder_2/", "te2"},
    {"model.diffusion_model.", "unet"},
    {"cond_stage_model.transformer.", "te"},
    {"conditioner.embedders.0.transformer.", "te"},
}};

std::string underscoredKeyOf(const Tensor& tensor)
{
    const auto* known =
        std::ranges::find_if(pipelineParts, [&](const auto& part) { return tensor.name.starts_with(part.first); });
    std::string name = tensor.name;
    std::string part;
    if (known != pipelineParts.end()) {
        part = known->second;
        name.erase(0, std::max<std::size_t>(known->first.size(), tensor.fileNameLength));
    }
    std::ranges::replace(name, '.', '_');
    return part + "/" + name;
}

/// Empty if there is only one.
std::string withoutFirstPart(const std::string& name)
{
    const std::size_t dot = name.find('.');
    return dot == std::string::npos ? "" : name.substr(dot + 1);
}

} // namespace

BaseNames::BaseNames(const Checkpoint& base) : m_base(base)
{
    for (std::size_t i = 0; i < base.tensors.size(); ++i) {
        const std::string name = withoutTrainingWrappers(base.tensors[i].name);
        m_byName[name].push_back(i);
        m_byEnding[withoutFirstPart(name)].push_back(i);
        m_byEnding[withoutFirstPart(withoutFirstPart(name))].push_back(i);
        m_byUnderscored[underscoredKeyOf(base.tensors[i])].push_back(i);
    }
}

std::optional<std::size_t> BaseNames::findPeft(const std::string& name) const
{
    if (const auto found = onlyOne(m_byName, name))
        return found;
    // `lm_head.weight` must not be taken for `weight`.
    const std::string shorter = withoutFirstPart(name);
    if (const auto found = mentions(shorter, {"."}) ? onlyOne(m_byName, shorter) : std::nullopt)
        return found;
    return name.empty() ? std::nullopt : onlyOne(m_byEnding, name);
}

std::optional<std::size_t> BaseNames::findKohya(const std::string& module) const
{
    for (const std::string part : {"unet", "te", "te1", "te2"}) {
        const std::string prefix = "lora_" + part + "_";
        if (!module.starts_with(prefix))
            continue;
        const std::string name = "/" + module.substr(prefix.size()) + "_weight";
        const auto inPart = onlyOne(m_byUnderscored, (part == "te1" ? "te" : part) + name);
        return inPart ? inPart : onlyOne(m_byUnderscored, name);
    }
    return std::nullopt;
}

std::optional<std::size_t> BaseNames::onlyOne(const Index& index, const std::string& key) const
{
    const auto found = index.find(key);
    if (found == index.end())
        return std::nullopt;
    const std::vector<std::size_t>& positions = found->second;
    if (positions.size() > 1)
        throw Error("it could be meant for '" + m_base.tensors[positions[0]].name + "' or for '" +
                    m_base.tensors[positions[1]].name + "' of the base");
    return positions.front();
}

} // namespace tl::io
