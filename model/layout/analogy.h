#pragma once

#include "model/layout/name_pattern.h"
#include <array>
#include <functional>
#include <stop_token>
#include <unordered_set>

namespace tl {

/// Two names that are known to be partners, as positions in the indices.
struct ExamplePair {
    std::size_t a = 0;
    std::size_t b = 0;
    /// Only examples of one kind can follow the same rule.
    std::string kind;
};

/// What it says of a rule that it would make two names partners.
enum class Evidence : std::uint8_t {
    /// They are an example of the same kind.
    Supports,
    /// Nothing is known of them, and they could be.
    Extends,
    Neutral,
    Contradicts,
    /// No number of supporters makes up for it.
    Forbids
};

/// What the finder of rules needs to know from its caller. Each takes the position of an example.
struct AnalogyClient {
    /// False once an earlier rule has dealt with it.
    std::function<bool(std::size_t example)> isOpen;
    std::function<Evidence(std::size_t example, std::size_t a, std::size_t b)> weigh;
    /// Gets the best rule that the example follows, and all the partners that it gives.
    std::function<void(std::size_t example, const PartnerPatterns&, const PartnerPatterns::Partners&)> adopt;
};

/// Finds the patterns behind pairs of names: that `layers.2.q_proj` goes with `blk.2.q` suggests the same of every
/// layer and every call. Its cost grows about linearly with the number of names.
class AnalogyFinder {
public:
    /// The indices must outlive it. Without `usesAnyNumber` no pattern has a `{*}`.
    AnalogyFinder(const NameIndex& a, const NameIndex& b, bool usesAnyNumber);

    /// Starts with the rules that most examples follow, so that an odd one out cannot set the rule. An example that
    /// follows none gets a rule of its own.
    void generalize(const std::vector<ExamplePair>& examples, const AnalogyClient& client, const std::stop_token& stop);

private:
    struct Analogy;
    struct Trial;
    /// What is known of one of the numbers of a skeleton.
    struct Column {
        bool isUnique = true;
        int paddedWidth = 0;
    };

    const std::vector<Column>& columnsOf(std::size_t side, const std::string& skeleton);
    std::vector<Analogy> analogiesOf(const ExamplePair& example);
    std::optional<Trial> tryOut(const Analogy& analogy, std::size_t position, const ExamplePair& example,
                                const AnalogyClient& client);

    std::array<const NameIndex*, 2> m_names;
    bool m_usesAnyNumber;
    std::array<std::unordered_map<std::string, std::vector<Column>>, 2> m_columns;
    /// The rules that have failed, so that they are not tried again for each example.
    std::unordered_set<std::string> m_refuted;
};

} // namespace tl
