#include "model/browse/fuzzy_match.h"

#include "model/core/text.h"

#include <algorithm>
#include <cstdint>
#include <sstream>

namespace tl {
namespace {

constexpr int impossibleCost = 1 << 20;

enum class LetterClass : std::uint8_t { Letter, Digit, Separator };

LetterClass classOfLetter(char letter)
{
    if (letter >= '0' && letter <= '9')
        return LetterClass::Digit;
    return letter >= 'a' && letter <= 'z' ? LetterClass::Letter : LetterClass::Separator;
}

bool hasLettersInOrder(std::string_view text, std::string_view word)
{
    std::size_t from = 0;
    return std::ranges::all_of(word, [&](char letter) {
        from = text.find(letter, from);
        return from++ != std::string_view::npos;
    });
}

int costOfWord(std::string_view text, std::string_view word)
{
    constexpr int jumpToStart = 1;
    constexpr int jumpIntoWord = 4;
    constexpr int partOfNumber = 3;
    const auto continues = [&](std::size_t at) {
        return at > 0 && at < text.size() && classOfLetter(text[at]) == classOfLetter(text[at - 1]);
    };
    // For each place in the text, the least cost of the letters so far if the last of them is there.
    std::vector<int> costs(text.size(), impossibleCost);
    for (std::size_t letter = 0; letter < word.size(); ++letter) {
        // `5` should find layer 5 before layer 50.
        const bool endsNumber = classOfLetter(word[letter]) == LetterClass::Digit &&
                                (letter + 1 == word.size() || classOfLetter(word[letter + 1]) != LetterClass::Digit);
        int earlier = letter == 0 ? 0 : impossibleCost;
        int adjacent = impossibleCost;
        for (std::size_t at = 0; at < text.size(); ++at) {
            const int before = costs[at];
            costs[at] = impossibleCost;
            if (text[at] == word[letter]) {
                costs[at] = std::min(adjacent, earlier + (continues(at) ? jumpIntoWord : jumpToStart));
                costs[at] += endsNumber && continues(at + 1) ? partOfNumber : 0;
            }
            adjacent = before;
            earlier = std::min(earlier, before);
        }
    }
    return std::ranges::min(costs);
}

} // namespace

FuzzyQuery::FuzzyQuery(std::string_view typed)
{
    constexpr std::size_t longestQuery = 256;
    std::istringstream words(asciiLower(typed.substr(0, longestQuery)));
    for (std::string word; words >> word;)
        m_words.push_back(word);
}

std::optional<int> FuzzyQuery::costOf(std::string_view text) const
{
    constexpr int longestText = 1024;
    const std::string lowered = asciiLower(text.substr(0, longestText));
    if (!std::ranges::all_of(m_words, [&](const std::string& word) { return hasLettersInOrder(lowered, word); }))
        return std::nullopt;
    int cost = 0;
    for (const std::string& word : m_words)
        cost += costOfWord(lowered, word);
    return cost * longestText + static_cast<int>(lowered.size());
}

} // namespace tl
