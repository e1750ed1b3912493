#pragma once

#include "model/core/glob.h"
#include "model/tensor/checkpoint.h"

namespace tl {

/// Chooses tensors by name with shell patterns.
struct Selection {
    /// Empty means every tensor.
    std::vector<std::string> include;
    std::vector<std::string> exclude;

    bool matches(const std::string& name) const;
    /// Whether either name is included, and neither is excluded.
    bool matchesPair(const std::string& one, const std::string& other) const;
    TensorList apply(const Checkpoint& checkpoint) const;
    /// The entries of the checkpoint's account that concern the selected tensors. An unread file or part may hold any
    /// name, so it stays unless `exclude` names it.
    std::vector<Unread> unreadOf(const Checkpoint& checkpoint) const;
    /// A warning for each pattern that matches nothing in any of the checkpoints.
    std::vector<std::string> warningsOfIdlePatterns(std::initializer_list<const Checkpoint*> checkpoints) const;
};

struct Totals {
    std::uint64_t tensors = 0;
    std::uint64_t elements = 0;
    std::uint64_t bytes = 0;

    void add(const Tensor& tensor);
    Totals& operator+=(const Totals& other);
    double bitsPerValue() const
    {
        return elements == 0 ? 0 : 8 * static_cast<double>(bytes) / static_cast<double>(elements);
    }
    /// `160 tensors, 137 M values, 523 MiB`
    std::string describe() const;
};

Totals totalsOf(const TensorList& tensors);

} // namespace tl
