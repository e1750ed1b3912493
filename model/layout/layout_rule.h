#pragma once

#include "model/layout/layout.h"
#include "model/layout/name_pattern.h"

namespace tl {

/// How B stores a tensor. Only an export that has no B to look at needs this.
struct StoredForm {
    /// Absent if it is A's.
    std::optional<DType> dtype;
    /// Absent if it follows from the steps. A size that differs between the tensors of a rule is -1.
    std::optional<std::vector<std::int64_t>> shape;

    bool operator==(const StoredForm&) const = default;
};

/// What speaks for two tensors being partners.
enum class Certainty : std::uint8_t {
    /// Their names, their values, or a user.
    Sure,
    /// Their values, which others have too, and then their order.
    ByOrder,
    /// Only their shapes and places.
    ByShape
};

/// Pairs the tensors that two patterns name, through a layout.
struct LayoutRule {
    PartnerPatterns names;
    /// Nothing is accepted in it.
    Layout layout;
    StoredForm stored;
    Certainty certainty = Certainty::Sure;

    /// `A_NAME [| STEPS] = B_NAME [| STEPS] [| stored as DTYPE [SHAPE]] [| by order] [| guessed]`
    static LayoutRule parse(std::string_view text);

    bool operator==(const LayoutRule&) const = default;
    std::string text() const;
    /// The same pairs for a comparison whose sides are swapped.
    LayoutRule swapped() const;
};

/// A difference that is only a convention, and the steps that undo it in B.
struct Acceptance {
    /// For either name of a pair.
    NamePattern name;
    /// They keep the shape: none is a slice or a reshape.
    Steps steps;

    /// `NAME = STEPS`
    static Acceptance parse(std::string_view text);

    bool operator==(const Acceptance&) const = default;
    std::string text() const;
    Acceptance swapped() const;
};

} // namespace tl
