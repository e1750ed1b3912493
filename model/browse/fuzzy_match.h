#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tl {

/// A few typed letters, which match any text that has the letters of each word in order, whatever their case.
class FuzzyQuery {
public:
    explicit FuzzyQuery(std::string_view typed);

    bool isEmpty() const { return m_words.empty(); }
    /// Lower is better: letters that follow one another or start a word cost least, and then a short text wins. Nothing
    /// if the text does not match.
    std::optional<int> costOf(std::string_view text) const;

private:
    std::vector<std::string> m_words;
};

} // namespace tl
