#include "model/compare/transposed_matrices.h"

#include "model/compare/alignment.h"
#include "model/compare/rules.h"
#include "model/compare/value_sample.h"
#include "model/core/display.h"
#include "model/core/text.h"
#include "model/tensor/naming.h"
#include <fmt/core.h>

namespace tl {
namespace {

/// A block's name has a number. Tables that are looked up keep their axes where the matrices of products do not.
bool isMatrixOfBlock(const TensorPair& pair)
{
    const std::string name = asciiLower(pair.nameA() + ' ' + pair.nameB());
    return name.find_first_of("0123456789") != std::string::npos && !mentions(name, {"embed", "bias", "mask", "table"});
}

/// The shapes of a pair with its slices taken, if both are matrices of a block.
std::optional<std::array<Shape, 2>> matrixShapesOf(const TensorPair& pair)
{
    std::array<Shape, 2> shapes{pair.a->shape, pair.b->shape};
    for (const std::size_t side : {0, 1}) {
        for (const LayoutStep& step : pair.layout.stepsOf(side)) {
            if (std::holds_alternative<ReshapeStep>(step))
                return std::nullopt;
            if (std::holds_alternative<SliceStep>(step))
                shapes[side] = shapeAfter(shapes[side], {step}).value_or(Shape());
        }
        if (shapes[side].size() != 2 || shapes[side][0] < 2 || shapes[side][1] < 2)
            return std::nullopt;
    }
    return isMatrixOfBlock(pair) ? std::optional(shapes) : std::nullopt;
}

bool transposesSquare(const TensorPair& pair)
{
    return pair.metrics && hasStep<TransposeStep>(pair.layout.b) && isSquareMatrix(pair.comparedShape());
}

} // namespace

MatrixCensus::MatrixCensus(const Comparison& comparison)
    : m_counts(!comparison.options.sameShapes && (comparison.options.rule == Rule::Weights || holdsWeights(comparison)))
{
}

void MatrixCensus::add(std::span<const TensorPair> pairs)
{
    for (const TensorPair& pair : m_counts ? pairs : pairs.first(0)) {
        const auto shapes = matrixShapesOf(pair);
        if (!shapes || isSquareMatrix((*shapes)[0]))
            continue;
        const auto& [a, b] = *shapes;
        if (a == b)
            m_upright.push_back(pair.nameA());
        else if (a[0] == b[1] && a[1] == b[0])
            ++m_transposed;
    }
}

void MatrixCensus::transposeSquareOnes(Comparison& comparison) const
{
    if (m_transposed == 0)
        return;
    std::size_t undecided = 0;
    for (TensorPair& pair : comparison.pairs) {
        const auto shapes = matrixShapesOf(pair);
        if (!shapes || !isSquareMatrix((*shapes)[0]) || (*shapes)[0] != (*shapes)[1] ||
            pair.layout.has<TransposeStep>() || pair.layout.has<PermuteStep>())
            continue;
        if (!m_upright.empty()) {
            ++undecided;
            continue;
        }
        pair.layout.b.emplace_back(TransposeStep());
        pair.isLaidOutByPairing = true;
        pair.notes.emplace_back("expected to be transposed, as the other matrices of the blocks are");
    }
    if (constexpr std::size_t mostNamed = 3; undecided != 0)
        comparison.warnings.push_back(
            fmt::format("B transposes {} of the blocks' matrices but not {}, so {} square ones are taken as they are",
                        groupDigits(m_transposed), displayNames(m_upright, mostNamed), groupDigits(undecided)));
}

bool mayHaveForgottenTransposition(const TensorPair& pair, const std::stop_token& stop)
try {
    if (!transposesSquare(pair))
        return false;
    throwIfStopped(stop);
    const AlignedPair sides = laidOutSides(pair);
    return distanceBetween(sampleOf(sides.a), sampleOf(laidOut(sides.b, {TransposeStep()}))) < roundingDistance;
} catch (const Error&) {
    return true; // The search for a cause reports it.
}

bool isForgottenTransposition(const TensorPair& pair, const Cause& cause)
{
    return transposesSquare(pair) && cause.convention == Steps{TransposeStep()};
}

} // namespace tl
