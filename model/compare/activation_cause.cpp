#include "model/compare/layer_sample.h"
#include "model/tensor/decode.h"
#include <algorithm>
#include <fmt/core.h>

namespace tl {
namespace {

constexpr std::size_t activationSampleSize = 4096;
/// The functions differ mostly below zero.
constexpr std::size_t fewestNegativeInputs = 100;
constexpr double largestMisfitOfACurve = 0.05;

/// One side's outputs against its inputs, where both are finite.
class ActivationPoints {
public:
    ActivationPoints(const LayerSample& sample, WhichSide side) : m_dtype(workingDType(sample.pair(), side))
    {
        const std::size_t count = std::min<std::uint64_t>(sample.size(), activationSampleSize);
        const std::vector<double> inputs = sample.input(side, count);
        const std::vector<double> outputs = sample.output(side, count);
        for (std::size_t i = 0; i < count; ++i) {
            if (std::isfinite(inputs[i]) && std::isfinite(outputs[i]))
                m_points.emplace_back(inputs[i], outputs[i]);
        }
    }

    /// A quick test that most layers fail: each of the functions keeps the sign and does not add to the size.
    bool couldBeActivation() const
    {
        std::size_t negative = 0;
        std::size_t impossible = 0;
        for (const auto& [x, y] : m_points) {
            negative += x < 0 ? 1 : 0;
            impossible += x * y < 0 || std::abs(y) > std::abs(x) ? 1 : 0;
        }
        return negative >= fewestNegativeInputs && impossible < m_points.size() / 20;
    }

    /// The L2 error below zero. In 16 bits, rounding each step outweighs the gap between two kinds of GELU, so it
    /// takes whichever way of rounding fits best.
    double misfitBelowZero(Activation function) const
    {
        std::array<double, 3> squares{};
        for (const auto& [x, y] : m_points) {
            if (x >= 0)
                continue;
            const double exact = activate(function, x);
            const bool rounds = isNarrow(m_dtype);
            const std::array predictions{exact, rounds ? roundTo(m_dtype, exact) : exact,
                                         rounds ? activateInSteps(function, x, m_dtype) : exact};
            for (std::size_t way = 0; way < squares.size(); ++way)
                squares[way] += (y - predictions[way]) * (y - predictions[way]);
        }
        return std::sqrt(std::ranges::min(squares));
    }

    Activation bestFit() const
    {
        std::array<double, allActivations.size()> misfits{};
        std::ranges::transform(allActivations, misfits.begin(), [&](Activation each) { return misfitBelowZero(each); });
        return allActivations[std::ranges::min_element(misfits) - misfits.begin()];
    }

    double relativeMisfit(Activation function) const
    {
        double squares = 0;
        for (const auto& [x, y] : m_points)
            squares += std::pow(y - activate(function, x), 2);
        return std::sqrt(squares) / norm();
    }

    bool showsClearly(Activation function, Activation other) const
    {
        // Far below zero all the functions vanish, and only F32's rounding would tell them apart.
        const double least = std::max(2 * misfitBelowZero(function), 1e-6 * norm());
        return relativeMisfit(function) <= largestMisfitOfACurve && misfitBelowZero(other) > least;
    }

    SeenActivation seenAs(Activation function) const
    {
        constexpr std::size_t mostPointsShown = 1024;
        SeenActivation seen{function};
        for (std::size_t i = 0; i < m_points.size(); i += (m_points.size() - 1) / mostPointsShown + 1) {
            seen.inputs.push_back(static_cast<float>(m_points[i].first));
            seen.outputs.push_back(static_cast<float>(m_points[i].second));
        }
        return seen;
    }

private:
    double norm() const
    {
        double squares = 0;
        for (const auto& [x, y] : m_points)
            squares += y * y;
        return std::sqrt(squares);
    }

    DType m_dtype;
    std::vector<std::pair<double, double>> m_points;
};

} // namespace

std::optional<Cause> findOtherActivation(const LayerSample& sample)
{
    const ActivationPoints a(sample, WhichSide::A);
    if (!a.couldBeActivation())
        return std::nullopt;
    const ActivationPoints b(sample, WhichSide::B);
    if (!b.couldBeActivation())
        return std::nullopt;
    const Activation ofA = a.bestFit();
    const Activation ofB = b.bestFit();
    if (ofA == ofB || !a.showsClearly(ofA, ofB) || !b.showsClearly(ofB, ofA))
        return std::nullopt;
    return Cause{.kind = CauseKind::Activation,
                 .detail = fmt::format("B applies {} where A applies {}", nameOf(ofB), nameOf(ofA)),
                 .relL2After = b.relativeMisfit(ofB),
                 .curves = ActivationCurves{sample.inputs().front()->name(), a.seenAs(ofA), b.seenAs(ofB)}};
}

} // namespace tl
