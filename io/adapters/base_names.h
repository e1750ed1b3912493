#pragma once

#include "model/tensor/checkpoint.h"

#include <optional>
#include <unordered_map>

namespace tl::io {

/// Finds the tensors of a base model by the names that an adapter gives them.
class BaseNames {
public:
    explicit BaseNames(const Checkpoint& base);

    /// The position of the tensor that PEFT calls so. The base may lack the first part of the name, or have wrappers or
    /// other parts before it. Throws if several fit.
    std::optional<std::size_t> findPeft(const std::string& name) const;
    /// The same for the weight of one of kohya's modules, such as `lora_unet_conv_in`.
    std::optional<std::size_t> findKohya(const std::string& module) const;

private:
    using Index = std::unordered_map<std::string, std::vector<std::size_t>>;

    std::optional<std::size_t> onlyOne(const Index& index, const std::string& key) const;

    const Checkpoint& m_base;
    Index m_byName;
    /// By each name less one or two of its first parts.
    Index m_byEnding;
    /// By the part of a pipeline, which may be unknown, and the underscored name: `unet/conv_in_weight`.
    Index m_byUnderscored;
};

} // namespace tl::io
