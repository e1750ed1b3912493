#pragma once

#include "model/layout/steps.h"
#include "model/tensor/checkpoint.h"

namespace tl {

/// Where llama.cpp's converter puts a tensor of a Hugging Face model.
struct GgufTarget {
    std::string name;
    /// Its position in a stack of experts.
    std::optional<std::int64_t> expert;
    /// The part of the source that goes there, if that is not all of it.
    Steps partOfSource;
};

/// What llama.cpp's converter does to a Hugging Face model. It follows from the architecture that a GGUF names and
/// never from the values, so that a step which was forgotten shows as a difference.
class GgufConversion {
public:
    /// Empty for a file that names none.
    static std::string_view architectureOf(const Checkpoint& checkpoint);
    /// Nothing unless the file's architecture is a known one.
    static std::optional<GgufConversion> of(const Checkpoint& gguf);

    /// Empty if the converter has no place for it. Fused experts go to two places.
    std::vector<GgufTarget> targetsOf(std::string_view name, const Shape& shape) const;
    /// The steps that turn the GGUF's tensor back into its source. Throws if they do not fit it.
    Steps stepsUndoing(const GgufTarget& target, const Shape& shape) const;
    /// Whether the converter leaves out the source's rows beyond those of the GGUF's tensor.
    bool dropsPadding(const GgufTarget& target, const Shape& source, const Shape& shape) const;

private:
    explicit GgufConversion(const Checkpoint& gguf) : m_metadata(&gguf.metadata), m_architecture(architectureOf(gguf))
    {
    }

    std::string_view moduleNameOf(std::string_view module) const;
    std::vector<GgufTarget> expertTargetsOf(const std::string& block, std::string_view rest, const Shape& shape) const;
    InterleaveStep stepUndoingHeads(bool isKey, const Shape& shape) const;

    const MetadataNode* m_metadata;
    std::string_view m_architecture;
};

inline constexpr std::string_view ropeFrequenciesName = "rope_freqs.weight";
inline constexpr std::string_view longRopeFactorsName = "rope_factors_long.weight";
inline constexpr std::string_view shortRopeFactorsName = "rope_factors_short.weight";

/// Whether the converter works a GGUF's tensor out from the configuration, so that it has no source.
bool isAddedByConverter(std::string_view ggufName);
/// Whether it leaves out a tensor of the source, which the model can work out again.
bool isDroppedByConverter(std::string_view sourceName);

} // namespace tl
