#include "model/tensor/rearrange.h"
#include "model/values/arrangement.h"
#include "model/values/elements.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"
#include <random>

namespace tl::test {

class SliceTest : public QObject {
    Q_OBJECT

    const Tensor m_cube = makeTensor("cube", {2, 3, 4}, ramp(24));

    Values sliced(const char* text) const { return valuesOf(slicedTensor(m_cube, parseSlice(text, m_cube.shape))); }

private slots:
    void followsNumPy()
    {
        QCOMPARE(sliced("1, -1"), (Values{20, 21, 22, 23}));
        QCOMPARE(sliced("[..., 1]"), (Values{1, 5, 9, 13, 17, 21}));
        QCOMPARE(sliced("0, ::2, 1:3"), (Values{1, 2, 9, 10}));
        QCOMPARE(sliced("::-1, 0, ::-3"), (Values{15, 12, 3, 0}));
        QCOMPARE(sliced("0, 0, -99:99,"), (Values{0, 1, 2, 3}));
        QCOMPARE(sliced("0, 2:1"), Values{});
        QCOMPARE(sliced(""), ramp(24));
    }

    void saysWhatIsWrong()
    {
        VERIFY_CONTAINS(errorOf([&] { sliced("0, 3"); }), "outside axis 1");
        VERIFY_CONTAINS(errorOf([&] { sliced("0, 0, 0, 0"); }), "too many");
        VERIFY_CONTAINS(errorOf([&] { sliced("::0"); }), "step");
        for (const char* text : {"x", "1.5", ",,", "1:2:3:4", "99999999999999999999"})
            VERIFY_CONTAINS(errorOf([&] { sliced(text); }), "expected an index");
    }

    void randomSlicesPickTheirIndicesAndSurviveAsText()
    {
        std::mt19937 random(4);
        for (int trial = 0; trial < 300; ++trial) {
            std::string text;
            for (int axis = 0; axis < 3; ++axis) {
                const auto number = [&] {
                    return random() % 3 == 0 ? "" : std::to_string(static_cast<int>(random() % 11) - 5);
                };
                text += number() + ":" + number() + std::array{",", ":2,", ":-1,", ":-2,"}[random() % 4];
            }
            const Slice slice = parseSlice(text, m_cube.shape);
            QCOMPARE(parseSlice(sliceText(slice, m_cube.shape), m_cube.shape), slice);
            const Tensor part = slicedTensor(m_cube, slice);
            for (std::uint64_t i = 0; i < part.elementCount(); ++i) {
                const Shape at = unravelIndex(i, part.shape);
                QCOMPARE(readElements(part, i, 1)[0].text,
                         std::to_string(12 * slice[0].indexAt(at[0]) + 4 * slice[1].indexAt(at[1]) +
                                        slice[2].indexAt(at[2])));
            }
        }
    }

    void packedValuesSliceToo()
    {
        const Tensor nibbles = tensorOfBytes(DType::F4, {2, 2}, "\x21\x7F");
        QCOMPARE(valuesOf(slicedTensor(nibbles, parseSlice(":, 1", nibbles.shape))), (Values{1, 6}));
        QCOMPARE(readElements(nibbles, 2, 1)[0].bits, "0xF");
    }

    void elementsAreExact()
    {
        const Tensor large = tensorOfBytes(
            DType::I64, {2}, littleEndianBytes((1ULL << 60) + 1, 8) + littleEndianBytes((1ULL << 60) + 2, 8));
        QCOMPARE(readElements(large, 0, 1)[0].text, "1152921504606846977");
        QCOMPARE(locate(large, Landmark::Maximum, 0, {}), Shape{1});
        const Tensor tenth = makeTensor("tenth", {}, {0.1});
        QCOMPARE(readElements(tenth, 0, 1)[0].text, "0.1");
        QCOMPARE(readElements(tenth, 0, 1, Digits::Float64)[0].text, "0.10000000149011612");
        QCOMPARE(readElements(tenth, 0, 1)[0].bits, "0x3DCCCCCD");
    }

    void theNextFaultWrapsAround()
    {
        const Tensor faults = makeTensor("faults", {2, 3}, {0, NAN, 9, -INFINITY, 9, NAN});
        QCOMPARE(locate(faults, Landmark::Nan, 2, {}), (Shape{1, 2}));
        QCOMPARE(locate(faults, Landmark::NonFinite, 6, {}), (Shape{0, 1}));
        QCOMPARE(locate(faults, Landmark::Maximum, 0, {}), (Shape{0, 2}));
        QCOMPARE(locate(faults, Landmark::Minimum, 0, {}), (Shape{0, 0}));
        QCOMPARE(locate(m_cube, Landmark::Inf, 0, {}), std::nullopt);
    }

    void guessesTheAxesOfImages()
    {
        const auto rolesOf = [](const Shape& shape) {
            std::string letters;
            for (std::size_t axis = 0; axis < shape.size(); ++axis)
                letters += "GCHW."[static_cast<int>(Arrangement::asImages(shape)->roleOf(axis))];
            return letters;
        };
        QCOMPARE(rolesOf({2, 6, 12, 16, 3}), ".GHWC");
        QCOMPARE(rolesOf({2, 5, 3, 12, 16, 1}), "..GHW.");
        QCOMPARE(rolesOf({64, 3, 7, 7}), "GCHW");
        QCOMPARE(rolesOf({8, 256, 14, 14}), ".GHW");
        QCOMPARE(rolesOf({512, 256, 3, 3}), ".GHW");
        QVERIFY(!Arrangement::asImages({1, 768}));
    }

    void revealingAnElementMovesTheSlice()
    {
        Arrangement arrangement = Arrangement::asMatrix({5, 6, 7});
        arrangement.setSlice(parseSlice("0, ::-2, :3", {5, 6, 7}), false);
        for (const Shape& index : {Shape{4, 3, 2}, Shape{1, 2, 6}})
            QCOMPARE(arrangement.indexAt(arrangement.reveal(index)), index);
    }
};

TL_SUITE(SliceTest)

} // namespace tl::test

#include "slice_test.moc"
