#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace tl {

/// A number in a name, such as that of a layer.
struct NameNumber {
    std::int64_t value = 0;
    /// The count of its digits if it has a leading zero, and otherwise 0.
    int paddedWidth = 0;

    auto operator<=>(const NameNumber&) const = default;
    std::string text() const;
};

/// A name taken apart. `layers.3.fc1#2` has the skeleton `layers.0.fc0`, the numbers 3 and 1, and the call 2.
struct NumberedName {
    std::string skeleton;
    std::vector<NameNumber> numbers;
    /// Which call of its module the tensor is from. A recorder marks all but the first.
    std::int64_t call = 1;
    /// How many dotted parts follow the mark, as one does in `inputs#2.ids`.
    std::size_t partsAfterCall = 0;

    static NumberedName of(std::string_view name);
    /// The name without the mark of its call.
    std::string stem() const;
    std::string text() const;
};

/// The names of one side, arranged so that a pattern finds its own without looking at the others.
class NameIndex {
public:
    using Positions = std::vector<std::size_t>;

    explicit NameIndex(const std::vector<std::string_view>& names);

    const NumberedName& operator[](std::size_t position) const { return m_names[position]; }
    const Positions& withSkeleton(const std::string& skeleton) const;
    const Positions& withStem(const std::string& stem) const;
    bool hasRepeatedCalls() const { return m_hasRepeatedCalls; }

private:
    std::vector<NumberedName> m_names;
    std::unordered_map<std::string, Positions> m_bySkeleton;
    std::unordered_map<std::string, Positions> m_byStem;
    bool m_hasRepeatedCalls = false;
};

} // namespace tl
