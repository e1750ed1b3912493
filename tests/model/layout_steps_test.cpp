#include "model/layout/assembly.h"
#include "model/layout/step_text.h"
#include "model/tensor/tensor_reader.h"
#include "tests/support/suite.h"
#include "tests/support/tensors.h"
#include <random>

namespace tl::test {

class LayoutStepsTest : public QObject {
    Q_OBJECT

    std::mt19937 m_random{14};

    std::int64_t below(std::uint64_t limit) { return static_cast<std::int64_t>(m_random() % limit); }

    std::int64_t divisorOf(std::uint64_t size)
    {
        std::int64_t divisor = 1 + below(size);
        while (size % divisor != 0)
            ++divisor;
        return divisor;
    }

    Shape randomShape()
    {
        Shape shape(1 + below(4));
        for (std::uint64_t& size : shape)
            size = std::array{1, 2, 3, 4, 6, 8}.at(below(6));
        return shape;
    }

    /// Any step but a slice.
    LayoutStep randomStep(const Shape& shape)
    {
        const std::int64_t axis = below(shape.size());
        const std::int64_t block = divisorOf(shape[axis]);
        PermuteStep permute{axesInOrder(shape.size())};
        std::ranges::shuffle(permute.order, m_random);
        const Steps steps{ReshapeStep{{divisorOf(elementsOf(shape)), -1}},
                          permute,
                          TransposeStep{axis, -1},
                          InterleaveStep{axis - std::ssize(shape), block, divisorOf(block), below(2) == 0},
                          ReverseStep{axis},
                          ScaleStep{below(2) == 0 ? -0.125 : 4},
                          OffsetStep{-1.5}};
        return steps[below(steps.size())];
    }

    /// Steps that, all together, take each value of a shape once.
    std::vector<Steps> randomParts(const Shape& shape, int depth)
    {
        if (depth == 0)
            return {Steps()};
        Steps firstSteps;
        const std::int64_t axis = below(shape.size());
        if (const std::int64_t block = divisorOf(shape[axis]); block > 1 && below(2) == 0) {
            const std::int64_t cut = 1 + below(block - 1);
            firstSteps = {SliceStep{axis, cut - block, std::nullopt, block}, SliceStep{axis, 0, cut, block}};
        } else {
            firstSteps = {randomStep(shape)};
        }
        std::vector<Steps> parts;
        for (const LayoutStep& step : firstSteps) {
            for (const Steps& rest : randomParts(shapeAfter(shape, {step}).value(), depth - 1))
                parts.push_back(followedBy({step}, rest));
        }
        return parts;
    }

    static Values through(const Shape& shape, const std::string& steps)
    {
        return valuesOf(laidOut(makeTensor("x", shape, ramp(elementsOf(shape))), parseSteps(steps)));
    }

private slots:
    void eachStepMovesTheValuesAsItsNameSays()
    {
        QCOMPARE(through({2}, "offset(-1)"), (Values{-1, 0}));
        QCOMPARE(through({2, 4}, "slice(-1, 1:3)"), (Values{1, 2, 5, 6}));
        QCOMPARE(through({3, 2}, "slice(0, -1:)"), (Values{4, 5}));
        QCOMPARE(through({12}, "slice(0, 2:4, 6)"), (Values{2, 3, 8, 9}));
        QCOMPARE(through({2, 3}, "transpose"), (Values{0, 3, 1, 4, 2, 5}));
        QCOMPARE(through({8}, ".view(2, -1, 2).permute(2, 0, 1)"), (Values{0, 2, 4, 6, 1, 3, 5, 7}));
        QCOMPARE(through({6}, "interleave(0, 6)"), (Values{0, 3, 1, 4, 2, 5}));
        QCOMPARE(through({6}, "deinterleave(0, 6)"), (Values{0, 2, 4, 1, 3, 5}));
        QCOMPARE(through({4, 2}, "interleave(0, 4)"), (Values{0, 1, 4, 5, 2, 3, 6, 7}));
        QCOMPARE(through({3}, "reverse(-1) scale(1/2)"), (Values{1, 0.5, 0}));
    }

    void anyLayoutFollowedByItsInverseChangesNothing()
    {
        for (int round = 0; round < 300; ++round) {
            const Shape shape = randomShape();
            const Tensor tensor = makeTensor("x", shape, noise(elementsOf(shape), round), DType::F64);
            const std::vector<Steps> layouts = randomParts(shape, 1 + round % 4);
            std::vector<LaidOutPart> parts;
            for (const Steps& steps : layouts) {
                QVERIFY(parseSteps(stepsText(steps)) == steps);
                parts.push_back({steps, laidOut(tensor, steps)});
                QCOMPARE(parts.back().values.shape, shapeAfter(shape, steps));
            }
            std::ranges::shuffle(parts, m_random);
            const Tensor again = assembled(shape, parts);
            QCOMPARE(coveredElements(shape, layouts), elementsOf(shape));
            QCOMPARE(again.shape, shape);
            QVERIFY2(denseBytesOf(again) == denseBytesOf(tensor), stepsText(layouts.front()).c_str());
            const std::uint64_t first = below(elementsOf(shape));
            const std::uint64_t count = 1 + below(elementsOf(shape) - first);
            QCOMPARE(TensorReader(again).readValues(first, count), TensorReader(tensor).readValues(first, count));
        }
    }

    void whatNoPartTakesIsZeroAndNotCounted()
    {
        const Steps first = parseSteps("slice(-1, 0:2)");
        const Steps overlapping = parseSteps("slice(-1, 1:3)");
        const Steps across = parseSteps("slice(0, 0:1)");
        QCOMPARE(coveredElements({2, 4}, {first, first}), 4U);
        QVERIFY(coveredElements({2, 4}, {first, overlapping}) <= 6);
        QVERIFY(coveredElements({2, 4}, {first, across}) <= 6);
        QCOMPARE(coveredElements({2, 4}, {first, {}}), 8U);
        QCOMPARE(valuesOf(assembled({2, 4}, {{overlapping, makeTensor("x", {2, 2}, {1, 2, 3, 4})}})),
                 (Values{0, 1, 2, 0, 0, 3, 4, 0}));
    }

    void aStepThatDoesNotFitGivesNoShape()
    {
        for (const char* steps :
             {"slice(2, 0:1)", "slice(1, 0:7)", "slice(1, 3:3)", "slice(1, -7:)", "slice(1, 0:1, 4)", "reshape(5, -1)",
              "reshape(-1, -1)", "reshape(0, 24)", "reshape(4)", "permute(2, 0, 1)", "transpose(0, 2)",
              "interleave(1, 4)", "interleave(1, 3)", "interleave(1, 0)", "reverse(-3)"})
            QVERIFY2(!shapeAfter({4, 6}, parseSteps(steps)), steps);
    }

    void badTextNamesItsFault()
    {
        const auto errorIn = [](const std::string& text) { return errorOf([&] { parseSteps(text); }); };
        VERIFY_CONTAINS(errorIn("slize(0, 1:2)"), "found 'slize'");
        VERIFY_CONTAINS(errorIn("slice(0, 1)"), "START:STOP");
        VERIFY_CONTAINS(errorIn("slice(0, 1:2"), "')' is missing");
        VERIFY_CONTAINS(errorIn("reshape(2, x)"), "'x' is not a whole number");
        VERIFY_CONTAINS(errorIn("permute(0, 0)"), "each axis once");
        VERIFY_CONTAINS(errorIn("scale(0)"), "between");
        VERIFY_CONTAINS(errorIn("scale(0,5)"), "scale(FACTOR)");
        VERIFY_CONTAINS(errorIn("t t t t t t t t t t t t t t t t t"), "steps of a layout");
    }
};

TL_SUITE(LayoutStepsTest)

} // namespace tl::test

#include "layout_steps_test.moc"
