#pragma once

#include "io/schemes/group_targets.h"
#include "model/tensor/byte_source.h"
#include "model/tensor/metadata.h"

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <set>

namespace tl::io {

/// Gives a file that lies beside the weights, or null if there is none. Throws if there is one that does not open.
using SiblingFinder = std::function<SourcePtr(const std::string& name)>;

/// The files that a quantizer may have written its settings to.
inline constexpr std::array settingsFileNames{"config.json", "quantize_config.json", "quant_config.json"};
/// The keys of `config.json` that hold such settings.
inline constexpr std::array quantizerConfigKeys{"quantization", "quantization_config", "compression_config"};

/// What the files beside a checkpoint say of its quantization. They are read on first use, and each call throws if one
/// of them cannot be.
class QuantizerSettings {
public:
    explicit QuantizerSettings(SiblingFinder find) : m_find(std::move(find)) {}

    /// Whether any file says that the model is quantized.
    bool exist() { return !sections().empty(); }
    /// From the first file that has the key; null if none has, or its value is null.
    const MetadataNode* find(std::string_view key);
    /// In lower case; empty if there is none. Throws if two files disagree.
    std::string text(std::string_view key);
    std::optional<std::uint64_t> wholeNumber(std::string_view key);
    /// What GPTQ's exceptions for single layers give under a key. One that is no whole number, such as -1, is nothing.
    const std::set<std::optional<std::uint64_t>>& numbersInExceptions(const std::string& key);
    /// Empty if there is none.
    const std::string& modelType();
    /// The settings for weights of each of compressed-tensors' groups.
    WeightGroups weightGroups();
    /// Throws unless `quant_method` is absent or among these.
    void requireMethod(std::initializer_list<std::string_view> methods);
    /// Of the text of the files that have been read.
    std::uint64_t hash() const { return m_hash; }

private:
    const std::vector<MetadataNode>& sections();
    void readFile(const std::string& name, std::vector<MetadataNode>& sections);

    SiblingFinder m_find;
    std::optional<std::vector<MetadataNode>> m_sections;
    /// There may be an exception for each layer, and each layer asks.
    std::map<std::string, std::set<std::optional<std::uint64_t>>> m_numbersInExceptions;
    std::string m_modelType;
    std::string m_fault;
    std::uint64_t m_hash = 0;
};

} // namespace tl::io
