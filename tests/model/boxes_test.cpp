#include "model/tensor/boxes.h"
#include "model/tensor/slice.h"
#include "model/tensor/tensor_reader.h"
#include "tests/support/suite.h"
#include "tests/support/tensors.h"

#include <random>

namespace tl::test {

class BoxesTest : public QObject {
    Q_OBJECT

    /// Cuts a box of `whole` in two, again and again.
    static void cut(const Tensor& whole, const Shape& origin, const Shape& shape, int depth, std::mt19937& random,
                    std::vector<PlacedBox>& boxes)
    {
        const std::size_t axis = random() % shape.size();
        if (depth == 0) {
            Slice slice;
            for (std::size_t i = 0; i < shape.size(); ++i)
                slice.push_back({origin[i], shape[i]});
            return boxes.push_back({slicedTensor(whole, slice), origin, shape});
        }
        if (shape[axis] == 1)
            return cut(whole, origin, shape, depth - 1, random, boxes);
        Shape first = shape;
        Shape second = shape;
        Shape later = origin;
        first[axis] = 1 + random() % (shape[axis] - 1);
        second[axis] -= first[axis];
        later[axis] += first[axis];
        cut(whole, origin, first, depth - 1, random, boxes);
        cut(whole, later, second, depth - 1, random, boxes);
    }

private slots:
    void anyStretchOfAnyCuttingIsTheOriginal()
    {
        std::mt19937 random(1);
        for (int round = 0; round < 300; ++round) {
            Shape shape(1 + random() % 4);
            std::ranges::generate(shape, [&] { return 1 + random() % 7; });
            const Values values = ramp(elementsOf(shape));
            std::vector<PlacedBox> boxes;
            cut(makeTensor("w", shape, values), Shape(shape.size()), shape, round % 7, random, boxes);
            std::ranges::shuffle(boxes, random);
            QVERIFY(!anyOverlap(boxes));
            const TensorReader reader(tensorOfBoxes(shape, boxes));
            QCOMPARE(reader.readValues(0, values.size()), values);
            const std::size_t first = random() % values.size();
            const std::size_t count = 1 + random() % (values.size() - first);
            QCOMPARE(reader.readValues(first, count), Values(&values[first], values.data() + first + count));

            boxes.push_back({{}, unravelIndex(first, shape), Shape(shape.size(), 1)});
            QVERIFY(anyOverlap(boxes));
        }
    }

    void aBoxMustLieWithinTheWhole()
    {
        QVERIFY(liesWithin({{}, {1, 2}, {3, 2}}, {4, 4}));
        QVERIFY(!liesWithin({{}, {2, 2}, {3, 2}}, {4, 4}));
        QVERIFY(!liesWithin({{}, {UINT64_MAX, 0}, {2, 2}}, {4, 4}));
        QVERIFY(!liesWithin({{}, {0}, {4}}, {4, 4}));
    }
};

TL_SUITE(BoxesTest)

} // namespace tl::test

#include "boxes_test.moc"
