#pragma once

#include "model/layout/numbered_names.h"
#include <map>
#include <optional>

namespace tl {

/// What a pattern has in the place of one of a name's numbers.
struct NumberSlot {
    static constexpr std::string_view anyNumber = "*";

    /// A word, `anyNumber`, or empty for a fixed number.
    std::string placeholder;
    /// The fixed number, or what is added to the placeholder's value.
    NameNumber number;

    bool operator==(const NumberSlot&) const = default;
    bool isFixed() const { return placeholder.empty(); }
};

/// A name with placeholders for numbers, as in `layers.{n}.q_proj`.
struct NamePattern {
    /// The value of each placeholder.
    using Values = std::map<std::string, std::int64_t>;

    /// As `NumberedName::skeleton`, with a slot for each number.
    std::string skeleton;
    std::vector<NumberSlot> numberSlots;
    /// What follows a `#`. Without it the pattern matches every call.
    std::optional<NumberSlot> call;

    /// Throws if a brace is not closed, or holds no placeholder.
    static NamePattern parse(std::string_view text);
    static NamePattern exactly(const NumberedName& name);
    /// Matches every layer and every call of this name's module.
    static NamePattern forAllLayersOf(std::string_view name);

    bool operator==(const NamePattern&) const = default;
    std::string text() const;
    std::optional<Values> match(const NumberedName& name) const;
    /// The names that it matches, and perhaps more.
    const NameIndex::Positions& candidatesIn(const NameIndex& names) const;
};

/// Two patterns, which say that names are partners if their placeholders have the same values. If neither mentions
/// calls, the same calls are partners. If only one does, the other means the first call.
struct PartnerPatterns {
    NamePattern a;
    NamePattern b;

    using Partners = std::vector<std::pair<std::size_t, std::size_t>>;

    bool operator==(const PartnerPatterns&) const = default;
    /// Throws unless both have the same placeholders.
    void validate() const;
    /// Positions in the two indices, in A's order. Names that differ only in a `{*}` are taken in order, if both sides
    /// have as many.
    Partners partnersIn(const NameIndex& namesA, const NameIndex& namesB) const;
    /// Whether B's pattern matches a name.
    bool namesInB(const NumberedName& name) const;
    /// The name in B of the partner of this name of A, if it has one. Throws if B's pattern has a `{*}`.
    std::optional<std::string> partnerOf(const NumberedName& name) const;
};

} // namespace tl
