#include "tests/compare/compared.h"
#include "tests/compare/sample_tensors.h"
#include "tests/support/suite.h"

#include <cfloat>

namespace tl::test {

/// The huge values of a mask, which must neither swamp an error nor go uncompared.
class FillValuesTest : public QObject, SampleTensors {
    Q_OBJECT

    static constexpr std::uint64_t futurePlaces = side * (side - 1) / 2;

    /// Causal attention scores, with the fill added as an additive mask does.
    static Tensor scores(double scale, double fill, DType dtype = DType::F32)
    {
        Values values = noise(side * side, 1);
        for (std::size_t i = 0; i < values.size(); ++i)
            values[i] = values[i] * scale + (i % side > i / side ? fill : 0);
        return makeTensor("scores", {side, side}, values, dtype);
    }

private slots:
    void fillValuesDoNotSwampTheError()
    {
        for (const double fill : {-1e4, -32767.0, -65504.0, -1e9, 1e9, -1e30, -double{FLT_MAX}}) {
            const Comparison wrong = compared({scores(1, fill)}, {scores(2, fill)});
            QCOMPARE(wrong.verdict, Verdict::Different);
            const TensorPair& pair = wrong.pairs[0];
            VERIFY_NEAR(pair.metrics->relL2, 1, 1e-6);
            QCOMPARE(pair.metrics->fills.count, futurePlaces);
            VERIFY_CONTAINS(pair.remarks(), "276 fill values left out of the norms");
            VERIFY_CONTAINS(pair.remarks(), "B is A times 2");
            QCOMPARE(compared({scores(1, fill)}, {scores(1 + 3e-7, fill)}).verdict, Verdict::Close);
        }
    }

    void eachDtypeMayHaveItsOwnFill()
    {
        const std::vector<std::tuple<double, double, DType>> cases{{-FLT_MAX, -65504, DType::F16},
                                                                   {-FLT_MAX, -0x1.FEp127, DType::BF16},
                                                                   {-1e9, -1e9, DType::BF16},
                                                                   {-1e4, -1e4, DType::BF16}};
        for (const auto& [fillA, fillB, dtype] : cases) {
            QCOMPARE(compared({scores(1, fillA)}, {scores(1, fillB, dtype)}).verdict, Verdict::Close);
            QCOMPARE(compared({scores(1, fillA)}, {scores(1.2, fillB, dtype)}).verdict, Verdict::Different);
        }
    }

    void fillValuesAreStillCompared()
    {
        const Comparison comparison = compared({scores(1, -1e9)}, {scores(1, -1.5e9)});
        QCOMPARE(comparison.verdict, Verdict::Different);
        VERIFY_NEAR(comparison.pairs[0].metrics->relL2, 0.5, 1e-6);
        QVERIFY(!comparison.pairs[0].cause);
        const Comparison exact =
            compared({scores(0, -FLT_MAX)}, {scores(0, -65504, DType::F16)}, {.rule = Rule::Exact});
        QCOMPARE(exact.verdict, Verdict::Different);
    }

    void dataThatIsMerelyLargeHasNoFills()
    {
        const Comparison comparison = compared({random("x", 1, 1e6)}, {random("x", 1, 1.25e6)});
        QCOMPARE(comparison.pairs[0].metrics->fills.count, 0U);
        VERIFY_NEAR(comparison.pairs[0].metrics->relL2, 0.25, 1e-6);
    }

    void smallAndScaledFillsAreFoundToo()
    {
        for (const auto& [fill, dtype] : {std::pair(-1e4 / 8, DType::F16), {-1e3, DType::BF16}, {-5e3, DType::BF16}}) {
            QCOMPARE(compared({scores(1, fill)}, {scores(1, fill, dtype)}).verdict, Verdict::Close);
            QCOMPARE(compared({scores(1, fill)}, {scores(1.2, fill, dtype)}).verdict, Verdict::Different);
        }
        const auto scaledByRow = [](double scale) {
            Values values = valuesOf(scores(scale, -1e9));
            for (std::size_t i = 0; i < values.size(); ++i)
                values[i] *= 1 + static_cast<double>(i - i % side) / 100;
            return makeTensor("scores", {side, side}, values);
        };
        QCOMPARE(compared({scaledByRow(1)}, {scaledByRow(2)}).pairs[0].metrics->fills.count, futurePlaces);
    }

    void anOutlierIsNoFill()
    {
        const auto fillsWith = [](double first) {
            Values a = noise(side * side, 1);
            Values b = noise(side * side, 2);
            a[0] = b[0] = first;
            return compared({makeTensor("x", {side, side}, a)}, {makeTensor("x", {side, side}, b)})
                .pairs[0]
                .metrics->fills.count;
        };
        QCOMPARE(fillsWith(2e4), 0U);
        QCOMPARE(fillsWith(-1e4), 1U);
        QCOMPARE(fillsWith(-1e9), 1U);
    }
};

TL_SUITE(FillValuesTest)

} // namespace tl::test

#include "fill_values_test.moc"
