#include "model/compare/near_ties.h"

#include "model/compare/paired_values.h"
#include "model/core/display.h"
#include "model/core/text.h"
#include "model/tensor/naming.h"
#include <algorithm>
#include <fmt/core.h>

namespace tl {
namespace {

/// A row of scores is held in memory.
constexpr std::uint64_t mostScoresInARow = 1 << 22;

/// Rows of indices into A's rows of scores.
class Picks {
public:
    Picks(const AlignedPair& picks, const Tensor& scores)
        : m_a(picks.a),
          m_b(picks.b),
          m_scores(scores),
          m_choices(rowLengthOf(scores.shape)),
          m_rows(m_scores.size() / m_choices),
          m_width(m_a.size() / m_rows)
    {
    }

    std::uint64_t rows() const { return m_rows; }

    bool fitsScores(const Shape& shape) const
    {
        return m_width != 0 && m_width * m_rows == m_a.size() && (m_width == 1 || m_width == rowLengthOf(shape)) &&
               m_width <= m_choices && m_choices > 1 && m_choices <= mostScoresInARow;
    }

    /// Other integers, such as token ids, may be in range by chance, but do not point at high scores.
    bool favoursHighScores() const
    {
        constexpr std::uint64_t rowsTried = 64;
        std::uint64_t tried = 0;
        std::uint64_t high = 0;
        for (std::uint64_t row = 0; row < m_rows; row += m_rows / rowsTried + 1) {
            const std::vector<double> scores = scoresOf(row);
            for (const double pick : m_a.readValues(row * m_width, m_width)) {
                if (!isChoice(pick))
                    continue;
                const double picked = scores[static_cast<std::size_t>(pick)];
                const auto better = std::ranges::count_if(scores, [&](double score) { return score > picked; });
                high += std::cmp_less(better, std::max(m_width, m_choices / 2)) ? 1 : 0;
                ++tried;
            }
        }
        return 4 * high >= 3 * tried;
    }

    /// The number of rows that differ. Nothing if, in any of them, A's scores for the two picks are further apart.
    std::optional<std::uint64_t> countTiedRows(double largestGap, const std::stop_token& stop) const
    {
        const std::uint64_t rowsAtOnce = (1 << 16) / m_width + 1;
        std::uint64_t tied = 0;
        for (std::uint64_t first = 0; first < m_rows; first += rowsAtOnce) {
            const std::uint64_t count = std::min(rowsAtOnce, m_rows - first);
            const std::vector<double> a = m_a.readValues(first * m_width, count * m_width);
            const std::vector<double> b = m_b.readValues(first * m_width, count * m_width);
            for (std::uint64_t row = 0; row < count; ++row) {
                throwIfStopped(stop);
                const std::span ofA = std::span(a).subspan(row * m_width, m_width);
                const std::span ofB = std::span(b).subspan(row * m_width, m_width);
                if (std::ranges::equal(ofA, ofB, isSameValue))
                    continue;
                if (!isTie(scoresOf(first + row), ofA, ofB, largestGap))
                    return std::nullopt;
                ++tied;
            }
        }
        return tied;
    }

private:
    bool isChoice(double pick) const { return pick >= 0 && pick < static_cast<double>(m_choices); }
    std::vector<double> scoresOf(std::uint64_t row) const { return m_scores.readValues(row * m_choices, m_choices); }

    bool isTie(const std::vector<double>& scores, std::span<const double> a, std::span<const double> b,
               double largestGap) const
    {
        std::vector<double> sorted(b.begin(), b.end());
        const auto isNear = [&](double ofA, double ofB) {
            return isChoice(ofA) && isChoice(ofB) &&
                   std::abs(scores[static_cast<std::size_t>(ofA)] - scores[static_cast<std::size_t>(ofB)]) <=
                       largestGap;
        };
        if (!std::ranges::equal(a, b, isNear))
            return false;
        // No rounding picks one expert twice.
        std::ranges::sort(sorted);
        return std::ranges::adjacent_find(sorted) == sorted.end();
    }

    SideReader m_a;
    SideReader m_b;
    SideReader m_scores;
    std::uint64_t m_choices;
    std::uint64_t m_rows;
    std::uint64_t m_width;
};

} // namespace

bool namesARouter(std::string_view name)
{
    return mentions(asciiLower(name), {"gate", "rout", "expert", "moe"});
}

std::optional<Cause> findNearTie(const Comparison& comparison, const TensorPair& picks, const TensorPair& scores,
                                 const std::stop_token& stop)
{
    const AlignedPair pickSides = alignedSides(comparison, picks);
    const AlignedPair scoreSides = laidOutSides(scores);
    const Picks rows(pickSides, scoreSides.a);
    if (!rows.fitsScores(pickSides.a.shape) || !rows.favoursHighScores())
        return std::nullopt;
    const std::optional<std::uint64_t> tied = rows.countTiedRows(4 * scores.metrics.value().maxAbs, stop);
    if (!tied)
        return std::nullopt;
    return Cause{.kind = CauseKind::NearTie,
                 .detail =
                     fmt::format("B picks {} in {} of {}, where the scores in {} are so near that rounding decides",
                                 namesARouter(picks.name()) ? "other experts" : "differently", groupDigits(*tied),
                                 counted(rows.rows(), "row"), scores.name()),
                 .relL2After = scores.metrics->relL2};
}

} // namespace tl
