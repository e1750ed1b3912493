#pragma once

#include "io/schemes/settings.h"
#include "io/schemes/tensors_by_name.h"
#include "model/tensor/checkpoint.h"

#include <unordered_set>

namespace tl::io {

/// What all the weights of one checkpoint share while they are folded.
struct FoldingContext {
    const Checkpoint& checkpoint;
    TensorsByName tensorsByName;
    QuantizerSettings settings;
    /// The parts that some scheme has taken to decode a weight.
    std::unordered_set<const Tensor*> usedParts;
    /// What had to be assumed, or what the user should know of the values.
    std::set<std::string> warnings;
    /// ComfyUI's table of layers from the metadata, once it has been read.
    std::optional<MetadataNode> comfyLayers;
    /// Likewise the layers of compressed-tensors' groups.
    std::optional<GroupTargets> groupTargets;
};

/// The name of a part of the weight `m.weight`. A key that is empty or starts with `_` or `.` is added to that name,
/// as in `m.weight_scale`. Any other takes the place of its last word, as in `m.qweight`.
std::string nameOfPart(std::string_view weight, std::string_view key);

/// Whether the last word of the name is `weight`.
bool isNamedWeight(std::string_view name);

/// The inverse of `nameOfPart`: the weight that has a part of this name under this key, if one could.
std::optional<std::string> weightWithPart(std::string_view name, std::string_view key);

/// The tensors that may make up one weight. Every error names the part that is at fault.
class WeightParts {
public:
    WeightParts(std::string name, FoldingContext& context)
        : m_name(std::move(name)), m_context(context), m_own(context.tensorsByName.find(m_name))
    {
    }

    const std::string& name() const { return m_name; }
    /// Without its last word.
    std::string module() const;
    FoldingContext& context() const { return m_context; }
    QuantizerSettings& settings() const { return m_context.settings; }

    /// Null if there is none.
    const Tensor* find(std::string_view key) const;
    bool has(std::string_view key) const { return find(key) != nullptr; }
    bool has(std::string_view key, bool (*isOfKind)(DType)) const { return has(key) && isOfKind(find(key)->dtype); }
    bool has(std::string_view key, DType dtype) const { return has(key) && find(key)->dtype == dtype; }

    /// Throws if it is missing, empty or damaged.
    const Tensor& get(std::string_view key) const;
    const Tensor& get(std::string_view key, DType dtype) const;
    const Tensor& floats(std::string_view key) const;
    const Tensor& integers(std::string_view key) const;
    /// Reads a part that has a single value.
    double number(std::string_view key) const;
    /// Reads a part whose bytes are a JSON object.
    MetadataNode json(std::string_view key) const;

private:
    std::string m_name;
    FoldingContext& m_context;
    /// The part whose key is empty.
    const Tensor* m_own;
};

[[noreturn]] void refusePart(const Tensor& part, const std::string& expected);

// Each gives back the part that it has checked, which therefore may not be a temporary.
const Tensor& requireShape(const Tensor& part, const Shape& shape);
const Tensor& requireCount(const Tensor& part, std::uint64_t count);
const Tensor& requireRank(const Tensor& part, std::size_t least, std::size_t most);
const Tensor& requireShape(Tensor&& part, const Shape& shape) = delete;
const Tensor& requireCount(Tensor&& part, std::uint64_t count) = delete;
const Tensor& requireRank(Tensor&& part, std::size_t least, std::size_t most) = delete;

/// A float of 8 bits that holds codes, as opposed to exponents.
bool isFp8(DType dtype);

} // namespace tl::io
