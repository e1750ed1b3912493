#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tl {

/// Everything in a file that is not a tensor, as a tree. Keys and texts are valid UTF-8.
struct MetadataNode {
    /// `Other` is a value that JSON lacks, described by its text.
    enum class Kind : std::uint8_t { Map, List, String, Number, Boolean, Null, Other };

    std::string key;
    Kind kind = Kind::Map;
    /// A leaf's value; for a map or list, its class if it has one.
    std::string text;
    /// A string has children where its text has been unfolded as JSON.
    std::vector<MetadataNode> children;

    bool isContainer() const { return kind == Kind::Map || kind == Kind::List; }

    const MetadataNode* child(std::string_view name) const
    {
        for (const MetadataNode& node : children) {
            if (node.key == name)
                return &node;
        }
        return nullptr;
    }

    /// What the text spells, if that is a number of this kind.
    std::optional<std::uint64_t> wholeNumber() const;
    std::optional<double> number() const;
    std::optional<std::uint64_t> wholeNumberAt(std::string_view name) const;
    /// The text of a child that is a leaf. Empty if there is none, or it is null.
    std::string_view textAt(std::string_view name) const;
};

/// The class of a map that stands for an array too long to keep. It has the array's `count`, its `first` items and
/// the `crc32_of_rest`.
inline constexpr std::string_view foldedArrayClass = "folded array";

} // namespace tl
