#include "model/compare/near_ties.h"

#include "model/compare/layer_sample.h"
#include "model/compare/paired_values.h"
#include "model/compare/precision.h"
#include "model/core/display.h"
#include "model/core/text.h"
#include "model/tensor/decode.h"
#include "model/tensor/naming.h"
#include <algorithm>
#include <fmt/core.h>
#include <set>

namespace tl {
namespace {

/// A row of scores is held in memory.
constexpr std::uint64_t mostScoresInARow = 1 << 22;

/// One row of a router.
struct RoutedRow {
    std::vector<double> scoresOfA;
    std::vector<double> scoresOfB;
    std::vector<std::size_t> picksOfA;
    std::vector<std::size_t> picksOfB;

    /// Only picked scores count, since a masked one may be huge, and differ hugely.
    double largestErrorAt(const std::vector<std::size_t>& picks) const
    {
        double largest = 0;
        for (const std::size_t pick : picks)
            largest = std::max(largest, std::abs(scoresOfB[pick] - scoresOfA[pick]));
        return largest;
    }

    /// Whether A's scores for the two sides' picks are within a few errors of each other.
    bool isNear(double errorElsewhere) const
    {
        const double error = std::max({errorElsewhere, largestErrorAt(picksOfA), largestErrorAt(picksOfB)});
        return std::ranges::equal(picksOfA, picksOfB, [&](std::size_t ofA, std::size_t ofB) {
            return std::abs(scoresOfA[ofA] - scoresOfA[ofB]) <= 4 * error;
        });
    }

    /// Rounding changes the scores, but a sound port still takes the best of those that it has.
    bool areBestPicksBy(const std::vector<double>& scores, double slack) const
    {
        const auto ranked = [&](const std::vector<std::size_t>& picks) {
            std::multiset<double> picked;
            for (const std::size_t pick : picks)
                picked.insert(std::isnan(scores[pick]) ? HUGE_VAL : scores[pick]);
            return picked;
        };
        return std::ranges::equal(ranked(picksOfA), ranked(picksOfB),
                                  [&](double ofA, double ofB) { return ofB >= ofA - slack; });
    }

    bool picksOneTwice() const { return std::set(picksOfB.begin(), picksOfB.end()).size() != picksOfB.size(); }
};

/// Rows of indices into rows of scores.
class Picks {
public:
    Picks(const AlignedPair& picks, const AlignedPair& scores)
        : m_a(picks.a),
          m_b(picks.b),
          m_scoresOfA(scores.a),
          m_scoresOfB(scores.b),
          m_choices(rowLengthOf(scores.a.shape)),
          m_rows(m_scoresOfA.size() / m_choices),
          m_width(m_a.size() / m_rows)
    {
    }

    std::uint64_t rows() const { return m_rows; }

    bool fitsScores(const Shape& shape) const
    {
        return m_width != 0 && m_width * m_rows == m_a.size() && (m_width == 1 || m_width == rowLengthOf(shape)) &&
               m_width <= m_choices && m_choices > 1 && m_choices <= mostScoresInARow;
    }

    /// The largest error of a picked score in a sample of rows. Nothing if the integers are no picks: others, such as
    /// token ids, may be in range by chance, but do not point at high scores.
    std::optional<double> sampleErrorOfScores() const
    {
        constexpr std::uint64_t rowsTried = 64;
        std::uint64_t tried = 0;
        std::uint64_t high = 0;
        double error = 0;
        for (std::uint64_t index = 0; index < m_rows; index += m_rows / rowsTried + 1) {
            const RoutedRow row = read(index);
            error = std::max(error, row.largestErrorAt(row.picksOfA));
            for (const std::size_t pick : row.picksOfA) {
                const auto better =
                    std::ranges::count_if(row.scoresOfA, [&](double score) { return score > row.scoresOfA[pick]; });
                high += std::cmp_less(better, std::max(m_width, m_choices / 2)) ? 1 : 0;
                ++tried;
            }
        }
        return 4 * high >= 3 * tried ? std::optional(error) : std::nullopt;
    }

    /// The number of rows that differ. Nothing if any of them is no tie.
    std::optional<std::uint64_t> countTiedRows(const std::function<bool(const RoutedRow&)>& isTie,
                                               const std::stop_token& stop) const
    {
        const std::uint64_t rowsAtOnce = (1 << 16) / m_width + 1;
        std::uint64_t tied = 0;
        for (std::uint64_t first = 0; first < m_rows; first += rowsAtOnce) {
            const std::uint64_t count = std::min(rowsAtOnce, m_rows - first);
            const std::vector<double> a = m_a.readValues(first * m_width, count * m_width);
            const std::vector<double> b = m_b.readValues(first * m_width, count * m_width);
            for (std::uint64_t index = 0; index < count; ++index) {
                throwIfStopped(stop);
                if (std::ranges::equal(std::span(a).subspan(index * m_width, m_width),
                                       std::span(b).subspan(index * m_width, m_width), isSameValue))
                    continue;
                const RoutedRow row = read(first + index);
                if (row.picksOfA.size() != m_width || row.picksOfB.size() != m_width || !isTie(row))
                    return std::nullopt;
                ++tied;
            }
        }
        return tied;
    }

private:
    RoutedRow read(std::uint64_t row) const
    {
        return {m_scoresOfA.readValues(row * m_choices, m_choices), m_scoresOfB.readValues(row * m_choices, m_choices),
                picksInRange(m_a, row), picksInRange(m_b, row)};
    }

    std::vector<std::size_t> picksInRange(const SideReader& side, std::uint64_t row) const
    {
        std::vector<std::size_t> picks;
        for (const double pick : side.readValues(row * m_width, m_width)) {
            if (pick >= 0 && pick < static_cast<double>(m_choices))
                picks.push_back(static_cast<std::size_t>(pick));
        }
        return picks;
    }

    SideReader m_a;
    SideReader m_b;
    SideReader m_scoresOfA;
    SideReader m_scoresOfB;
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
    const Picks rows(pickSides, scoreSides);
    const std::optional<double> error = rows.fitsScores(pickSides.a.shape) ? rows.sampleErrorOfScores() : std::nullopt;
    if (!error)
        return std::nullopt;
    // A softmax or a sigmoid between the scores and the picks rounds once more.
    const double slack = 8 * noiseOf(comparison.precision).tolerance;
    const auto isTie = [&](const RoutedRow& row) {
        if (!row.isNear(*error) || row.picksOneTwice())
            return false;
        if (row.areBestPicksBy(row.scoresOfB, slack))
            return true;
        // A port that followed may have picked from the reference's scores, in its own dtype.
        std::vector<double> followed = row.scoresOfA;
        roundAll(workingDType(scores, WhichSide::B), followed);
        return scores.b->isFollowed && row.areBestPicksBy(followed, slack);
    };
    const std::optional<std::uint64_t> tied = rows.countTiedRows(isTie, stop);
    if (!tied)
        return std::nullopt;
    return Cause{.kind = CauseKind::NearTie,
                 .detail =
                     fmt::format("B picks {} in {} of {}, where the scores in {} are so near that rounding decides",
                                 namesARouter(picks.name()) ? "other experts" : "differently", groupDigits(*tied),
                                 counted(rows.rows(), "row"), scores.name()),
                 .relL2After = scores.metrics.value().relL2};
}

} // namespace tl
