#include "model/compare/explanations.h"
#include "model/core/display.h"
#include "model/tensor/rearrange.h"
#include "model/tensor/slice.h"
#include <algorithm>
#include <fmt/core.h>

namespace tl {
namespace {

class Rearranger {
public:
    explicit Rearranger(const AlignedPair& pair) : m_pair(pair), m_shape(pair.a.shape)
    {
        for (std::size_t axis = 0; axis < m_shape.size(); ++axis) {
            if (m_shape[axis] > 1)
                m_axes.push_back(axis);
        }
    }

    std::vector<Cause> all()
    {
        constexpr std::size_t mostAxes = 6;
        if (m_axes.size() > mostAxes)
            return {};
        addPermutations();
        for (const std::size_t axis : m_axes)
            addConvention(CauseKind::ChannelsReversed,
                          fmt::format("B is A reversed along axis {}{}", axis,
                                      m_shape[axis] == 3 ? ", as when RGB and BGR are mixed up" : ""),
                          ReverseStep{fromEnd(axis)});
        for (const std::size_t axis : m_axes)
            addShifts(axis);
        for (auto axis = m_axes.rbegin(); axis != m_axes.rend(); ++axis)
            addInterleavings(*axis);
        addHeadSwaps();
        return std::move(m_causes);
    }

private:
    void add(CauseKind kind, std::string detail, const Tensor& undone)
    {
        m_causes.push_back(
            {kind, std::move(detail), AlignedPair{m_pair.a, reshapedTensor(undone, m_shape), m_pair.isMasked}});
    }

    void addConvention(CauseKind kind, std::string detail, const LayoutStep& step)
    {
        add(kind, std::move(detail), laidOut(m_pair.b, {step}));
        m_causes.back().convention = {step};
    }

    /// An axis counted from the end is the same one in every step of a generation, and with or without a batch.
    std::int64_t fromEnd(std::size_t axis) const { return static_cast<std::int64_t>(axis) - std::ssize(m_shape); }

    /// B's values, taken as lying in `shape`, with two neighbouring axes swapped.
    Tensor swapped(const Shape& shape, std::size_t axis) const
    {
        std::vector<std::size_t> order = axesInOrder(shape.size());
        std::swap(order[axis], order[axis + 1]);
        return permutedTensor(reshapedTensor(m_pair.b, shape), order);
    }

    /// The largest first, and a bounded number.
    static Shape divisorsOf(std::uint64_t size)
    {
        constexpr std::uint64_t largestPart = 512;
        Shape divisors{size};
        for (std::uint64_t part = std::min(size / 2, largestPart); part >= 2 && divisors.size() < 16; --part) {
            if (size % part == 0)
                divisors.push_back(part);
        }
        return divisors;
    }

    /// B may hold a permutation of A even where the axes differ in size, if it was then labelled with A's shape.
    void addPermutations()
    {
        std::vector<std::size_t> order = axesInOrder(m_axes.size());
        for (int tried = 0; tried < 24 && std::ranges::next_permutation(order).found; ++tried) {
            Shape stored;
            Shape named;
            std::vector<std::size_t> inverse(order.size());
            for (std::size_t i = 0; i < order.size(); ++i) {
                stored.push_back(m_shape[m_axes[order[i]]]);
                named.push_back(m_axes[order[i]]);
                inverse[order[i]] = i;
            }
            const std::string what =
                order.size() == 2 ? "transposed" : "with its axes in the order " + displayList(named);
            const bool keepsShape = stored == withoutUnitAxes(m_shape);
            add(CauseKind::Permuted, "B is A " + what + (keepsShape ? "" : ", then reshaped back to A's shape"),
                permutedTensor(reshapedTensor(m_pair.b, stored), inverse));
            if (keepsShape && order.size() == 2)
                m_causes.back().convention = {TransposeStep{fromEnd(m_axes[0]), fromEnd(m_axes[1])}};
            if (!keepsShape)
                add(CauseKind::Permuted, "A is B " + what + ", then reshaped back to B's shape",
                    permutedTensor(reshapedTensor(m_pair.b, withoutUnitAxes(m_shape)), order));
        }
    }

    void addShifts(std::size_t axis)
    {
        for (std::uint64_t distance = 1; distance <= 8 && 2 * distance < m_shape[axis]; ++distance) {
            Slice early = wholeSlice(m_shape);
            early[axis].count -= distance;
            Slice late = early;
            late[axis].start = distance;
            for (const bool isLate : {true, false}) {
                m_causes.push_back({CauseKind::Shifted,
                                    fmt::format("B is A shifted by {} towards the {} of axis {}",
                                                counted(distance, "place"), isLate ? "end" : "start", axis),
                                    AlignedPair{slicedTensor(m_pair.a, isLate ? early : late),
                                                slicedTensor(m_pair.b, isLate ? late : early), m_pair.isMasked}});
            }
        }
    }

    /// Rotary embeddings pair either neighbours or the two halves of a head; fused projections come in thirds.
    void addInterleavings(std::size_t axis)
    {
        for (const std::uint64_t ways : {2, 3}) {
            for (const std::uint64_t group : divisorsOf(m_shape[axis])) {
                if (group % ways != 0 || group == ways)
                    continue;
                const std::string what =
                    fmt::format(" interleaves the {} of {}axis {}, as in another {} layout",
                                ways == 2 ? "two halves" : "three thirds",
                                group == m_shape[axis] ? "" : fmt::format("each block of {} on ", group), axis,
                                ways == 2 ? "rotary" : "fused QKV");
                const InterleaveStep step{fromEnd(axis), static_cast<std::int64_t>(group),
                                          static_cast<std::int64_t>(ways)};
                addConvention(CauseKind::Interleaved, "B" + what, inverseOf(step, m_shape));
                addConvention(CauseKind::Interleaved, "A" + what, step);
            }
        }
    }

    /// Heads that were merged, or split, without the transpose.
    void addHeadSwaps()
    {
        if (m_axes.size() < 2)
            return;
        const std::uint64_t tokens = m_shape[m_axes[m_axes.size() - 2]];
        const std::uint64_t width = m_shape[m_axes.back()];
        const std::uint64_t outer = m_pair.a.elementCount() / tokens / width;
        for (const std::uint64_t head : divisorsOf(width)) {
            if (head == width)
                continue;
            const std::string what =
                fmt::format(" merged its {} heads of size {} without transposing heads and tokens (axis {})",
                            width / head, head, m_axes[m_axes.size() - 2]);
            add(CauseKind::Permuted, "B" + what, swapped({outer, width / head, tokens, head}, 1));
            add(CauseKind::Permuted, "A" + what, swapped({outer, tokens, width / head, head}, 1));
        }
    }

    const AlignedPair& m_pair;
    Shape m_shape;
    /// Those longer than 1.
    std::vector<std::size_t> m_axes;
    std::vector<Cause> m_causes;
};

} // namespace

std::vector<Cause> rearrangements(const AlignedPair& pair)
{
    return Rearranger(pair).all();
}

} // namespace tl
