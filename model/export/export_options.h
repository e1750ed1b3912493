#pragma once

#include "model/tensor/renaming.h"
#include "model/tensor/selection.h"
#include <optional>

namespace tl {

/// What a user may ask of an export, in the order in which it is applied to the selected tensors.
struct ExportOptions {
    /// How the tensors were chosen. It tells which of them were asked for by name.
    Selection selection;
    /// A pattern for original names, and the slice to take of them.
    std::vector<std::pair<std::string, std::string>> slices;
    /// Only this group, without its name.
    std::string root;
    bool stripWrappers = false;
    std::vector<RenameRule> renames;
    /// For floats only.
    std::optional<DType> dtype;
    /// Patterns for the original names of tensors that are not cast.
    std::vector<std::string> keptDtypes;
    /// Write the source's own objects, rather than one flat dict.
    bool keepStructure = false;
    bool stripMetadata = false;
    /// Keys to set. An empty value removes its key.
    std::vector<std::pair<std::string, std::string>> metadata;
};

inline constexpr std::array castTargets{DType::F64,        DType::F32,        DType::BF16,
                                        DType::F16,        DType::F8E4M3,     DType::F8E5M2,
                                        DType::F8E4M3Fnuz, DType::F8E5M2Fnuz, DType::F8E8M0};

/// One of `castTargets`, in any case, as safetensors or PyTorch spells it.
DType parseCastTarget(std::string_view text);

/// `5GB`, `500 MB`, `2GiB`, or a number of bytes.
std::uint64_t parseByteSize(std::string_view text);

/// `KEY=VALUE`, split at the first `=`.
std::pair<std::string, std::string> parseMetadataEdit(std::string_view text);

/// `GLOB=SLICE`, or a bare slice for every tensor.
std::pair<std::string, std::string> parseSliceRule(std::string_view text);

} // namespace tl
