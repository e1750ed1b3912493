#include "io/schemes/settings.h"

#include "io/base/file_names.h"
#include "io/base/json/config_file.h"
#include "model/core/error.h"
#include "model/core/text.h"

#include <algorithm>
#include <fmt/format.h>

namespace tl::io {
namespace {

const MetadataNode* settingIn(const MetadataNode& section, std::string_view key)
{
    const MetadataNode* node = section.child(key);
    return node != nullptr && node->kind != MetadataNode::Kind::Null ? node : nullptr;
}

} // namespace

const MetadataNode* QuantizerSettings::find(std::string_view key)
{
    for (const MetadataNode& section : sections()) {
        if (const MetadataNode* node = settingIn(section, key))
            return node;
    }
    return nullptr;
}

std::string QuantizerSettings::text(std::string_view key)
{
    const MetadataNode* first = find(key);
    if (first == nullptr)
        return {};
    for (const MetadataNode& section : sections()) {
        const MetadataNode* node = settingIn(section, key);
        if (node != nullptr && asciiLower(node->text) != asciiLower(first->text))
            throw Error(fmt::format("the configuration gives {} both as '{}' and as '{}'", key, elided(first->text, 40),
                                    elided(node->text, 40)));
    }
    return asciiLower(elided(first->text, 80));
}

std::optional<std::uint64_t> QuantizerSettings::wholeNumber(std::string_view key)
{
    const MetadataNode* node = find(key);
    return node != nullptr ? node->wholeNumber() : std::nullopt;
}

const std::set<std::optional<std::uint64_t>>& QuantizerSettings::numbersInExceptions(const std::string& key)
{
    if (const auto known = m_numbersInExceptions.find(key); known != m_numbersInExceptions.end())
        return known->second;
    std::set<std::optional<std::uint64_t>> numbers;
    for (const MetadataNode* exceptions : {find("dynamic"), find("extra_config")}) {
        if (exceptions == nullptr)
            continue;
        for (const MetadataNode& layer : exceptions->children) {
            if (layer.child(key) != nullptr)
                numbers.insert(layer.wholeNumberAt(key));
        }
    }
    return m_numbersInExceptions[key] = std::move(numbers);
}

const std::string& QuantizerSettings::modelType()
{
    sections();
    return m_modelType;
}

WeightGroups QuantizerSettings::weightGroups()
{
    WeightGroups weights;
    const MetadataNode* groups = find("config_groups");
    if (groups == nullptr)
        return weights;
    for (const MetadataNode& group : groups->children) {
        if (const MetadataNode* node = settingIn(group, "weights"))
            weights.push_back(node);
    }
    return weights;
}

void QuantizerSettings::requireMethod(std::initializer_list<std::string_view> methods)
{
    if (const std::string method = text("quant_method"); !method.empty() && !isOneOf(method, methods))
        throw Error("it is quantized by the method '" + method + "', whose layout of these parts is not known");
}

const std::vector<MetadataNode>& QuantizerSettings::sections()
{
    if (!m_sections) {
        m_sections.emplace();
        for (const std::string name : settingsFileNames) {
            try {
                readFile(name, *m_sections);
            } catch (const Error& error) {
                m_fault = name + " may say how it is quantized, and cannot be read: " + error.cause();
            }
        }
    }
    if (!m_fault.empty())
        throw Error(m_fault);
    return *m_sections;
}

void QuantizerSettings::readFile(const std::string& name, std::vector<MetadataNode>& sections)
{
    const SourcePtr file = m_find(name);
    if (!file)
        return;
    const MetadataNode root = parseConfig(*file);
    m_hash = m_hash * 31 + std::hash<std::string>()(file->readText(0, file->size()));
    if (name != settingsFileNames.front())
        return sections.push_back(root);

    m_modelType = root.textAt("model_type");
    // A model for text and images may have the settings in its text model.
    for (const MetadataNode* config : {&root, root.child("text_config")}) {
        for (const char* key : quantizerConfigKeys) {
            const MetadataNode* section = config != nullptr ? config->child(key) : nullptr;
            if (section != nullptr && section->kind == MetadataNode::Kind::Map && !section->children.empty())
                sections.push_back(*section);
        }
    }
}

} // namespace tl::io
