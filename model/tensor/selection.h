#pragma once

#include "model/tensor/checkpoint.h"

namespace tl {

/// Chooses tensors by name with shell patterns.
struct Selection {
    /// Empty means every tensor.
    std::vector<std::string> include;
    std::vector<std::string> exclude;

    bool matches(const std::string& name) const;
    TensorList apply(const Checkpoint& checkpoint) const;
};

/// As Python's `fnmatch`: `*`, `?` and `[…]`, and a backslash is an ordinary character.
bool matchesGlob(const std::string& pattern, const std::string& name);

struct Totals {
    std::uint64_t tensors = 0;
    std::uint64_t elements = 0;
    std::uint64_t bytes = 0;

    void add(const Tensor& tensor);
    Totals& operator+=(const Totals& other);
    /// `160 tensors, 137 M values, 523 MiB`
    std::string describe() const;
};

Totals totalsOf(const TensorList& tensors);

} // namespace tl
