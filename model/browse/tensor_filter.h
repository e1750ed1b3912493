#pragma once

#include "model/stats/summary.h"
#include "model/tensor/tensor.h"

#include <array>

namespace tl {

/// What is typed in a filter box. Every word must hold, whatever its case: part of the name, a pattern with `*`
/// or `?`, `dtype:bf16`, `is:nan`, `is:inf` or `is:damaged`. A leading `-` negates a word.
class TensorFilter {
public:
    /// What the words are held against: a tensor, or a pair of them.
    struct Entry {
        std::string_view name;
        /// A plain word may be part of this instead of the name.
        std::string_view status;
        /// Either may be null. `dtype:` and `is:damaged` hold if they do for one.
        std::array<const Tensor*, 2> tensors{};
        bool hasNan = false;
        bool hasInf = false;
    };

    explicit TensorFilter(std::string_view query = {});

    bool operator==(const TensorFilter&) const = default;
    bool isEmpty() const { return m_terms.empty(); }
    bool needsSummaries() const;
    bool matches(const Entry& entry) const;
    /// `summary` is null until the tensor has been scanned.
    bool matches(const Tensor& tensor, const Summary* summary) const;

private:
    struct Term {
        enum class Kind : std::uint8_t { Text, Pattern, DType, Nan, Inf, Damaged };
        Kind kind;
        std::string text;
        bool negated;

        bool operator==(const Term&) const = default;
    };

    std::vector<Term> m_terms;
};

} // namespace tl
