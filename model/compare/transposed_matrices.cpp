#include "model/compare/transposed_matrices.h"

#include "model/compare/alignment.h"
#include "model/compare/rules.h"
#include "model/compare/value_sample.h"
#include "model/core/display.h"
#include "model/core/text.h"
#include "model/tensor/naming.h"
#include <algorithm>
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
            if (std::holds_alternative<SliceStep>(step))
                shapes[side] = shapeAfter(shapes[side], {step}).value_or(Shape());
        }
    }
    const auto isMatrix = [](const Shape& shape) { return shape.size() == 2 && shape[0] > 1 && shape[1] > 1; };
    const bool areMatrices = std::ranges::all_of(shapes, isMatrix) || holdSquareMatrix(shapes[0], shapes[1]);
    return areMatrices && isMatrixOfBlock(pair) && !pair.isConverted ? std::optional(shapes) : std::nullopt;
}

bool isSquareMatrixOfBlock(const TensorPair& pair)
{
    const auto shapes = matrixShapesOf(pair);
    return shapes && holdSquareMatrix((*shapes)[0], (*shapes)[1]);
}

} // namespace

MatrixCensus::MatrixCensus(const Comparison& comparison)
    : m_counts(!comparison.options.sameShapes &&
               (comparison.options.rule == Rule::Weights || !involvesHookDump(comparison)))
{
}

void MatrixCensus::add(std::span<const TensorPair> pairs)
{
    for (const TensorPair& pair : m_counts ? pairs : pairs.first(0)) {
        const auto shapes = matrixShapesOf(pair);
        if (!shapes || holdSquareMatrix((*shapes)[0], (*shapes)[1]))
            continue;
        const auto& [a, b] = *shapes;
        if (a == b)
            m_upright.push_back(pair.nameA());
        else if (a[0] == b[1] && a[1] == b[0])
            ++m_transposed;
    }
}

bool MatrixCensus::lacksEvidenceFor(std::span<const TensorPair> pairs) const
{
    return m_counts && m_transposed == 0 && m_upright.empty() && std::ranges::any_of(pairs, isSquareMatrixOfBlock);
}

void MatrixCensus::transposeSquareOnes(Comparison& comparison) const
{
    if (m_transposed == 0)
        return;
    std::size_t undecided = 0;
    for (TensorPair& pair : comparison.pairs) {
        if (!isSquareMatrixOfBlock(pair))
            continue;
        const bool isTransposed = pair.layout.has<TransposeStep>() || pair.layout.has<PermuteStep>();
        pair.isExpectedTransposed = m_upright.empty() && (isTransposed || !pair.layout.has<ReshapeStep>());
        if (isTransposed || pair.layout.has<ReshapeStep>())
            continue;
        if (!m_upright.empty()) {
            ++undecided;
            continue;
        }
        pair.layout.b =
            followedBy(pair.layout.b, stepsTransposingSquare(shapeAfter(pair.b->shape, pair.layout.b).value()));
        pair.isLaidOutByPairing = true;
        pair.notes.emplace_back("expected to be transposed, as the other matrices of the blocks are");
    }
    if (constexpr std::size_t mostNamed = 3; undecided != 0)
        comparison.warnings.push_back(
            fmt::format("B transposes {} of the blocks' matrices but not {}, so {} square ones are taken as they are",
                        groupDigits(m_transposed), displayNames(m_upright, mostNamed), groupDigits(undecided)));
}

Steps stepsTransposingSquare(const Shape& shape)
{
    if (shape.size() == 2)
        return {TransposeStep()};
    const auto side = static_cast<std::int64_t>(std::max(shape.front(), shape.back()));
    return {ReshapeStep{{side, side}}, TransposeStep()};
}

bool holdSquareMatrix(const Shape& one, const Shape& other)
{
    const auto splits = [](const Shape& heads, const Shape& square) {
        return isSquareMatrix(square) && heads.size() == 3 && std::ranges::count(heads, 1U) == 0 &&
               alignsPlainly(heads, square);
    };
    return (isSquareMatrix(one) && one == other) || splits(one, other) || splits(other, one);
}

bool agreesOnceTransposed(const TensorPair& pair)
try {
    const AlignedPair sides = laidOutSides(pair);
    if (!isSquareMatrix(sides.b.shape) && sides.b.shape.size() != 3)
        return false;
    const Steps undoing = stepsTransposingSquare(sides.b.shape);
    return shapeAfter(sides.b.shape, undoing) &&
           distanceBetween(sampleOf(sides.a), sampleOf(laidOut(sides.b, undoing))) < roundingDistance;
} catch (const Error&) {
    return false; // It was read a moment ago, and differs in any case.
}

bool hasForgottenTransposition(const TensorPair& pair)
{
    return pair.isExpectedTransposed && pair.metrics && agreesOnceTransposed(pair);
}

} // namespace tl
