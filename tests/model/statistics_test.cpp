#include "model/reduce/cpu_reducer.h"
#include "model/stats/findings.h"
#include "model/stats/inspector.h"
#include "tests/support/suite.h"
#include "tests/support/tensors.h"

#include <random>

namespace tl::test {

class StatisticsTest : public QObject {
    Q_OBJECT

    CpuReducer m_reducer;

    ScanResult scanned(const Tensor& tensor, std::uint32_t bins = 0)
    {
        ScanResult kept;
        Progress progress;
        scan(TensorList{&tensor}, {bins}, m_reducer, progress, {},
             [&](std::size_t, ScanResult result) { kept = std::move(result); });
        return kept;
    }

private slots:
    void randomTensorsAgreeWithPlainArithmetic()
    {
        std::mt19937 random(2);
        for (const DType dtype :
             {DType::F64, DType::F32, DType::F16, DType::BF16, DType::F8E5M2, DType::I8, DType::I32, DType::I64}) {
            for (unsigned trial = 0; trial < 6; ++trial) {
                Values given = noise(1 + random() % 3000, trial);
                for (double& value : given)
                    value = isFloat(dtype) && random() % 50 == 0 ? (random() % 2 == 0 ? NAN : -HUGE_VAL) : value * 20;
                const CheckpointPtr file = makeCheckpoint({makeTensor("t", {given.size()}, given, dtype)});
                Values finite = valuesOf(file->tensors[0]);
                std::erase_if(finite, [](double value) { return !std::isfinite(value); });
                std::ranges::sort(finite);
                const auto count = static_cast<double>(finite.size());
                const double mean = std::reduce(finite.begin(), finite.end()) / count;
                double squares = 0;
                for (const double value : finite)
                    squares += (value - mean) * (value - mean);

                const Inspector inspector(file->tensors[0], m_reducer, {});
                const Summary summary = inspector.distribution()->summary;
                QCOMPARE(summary.finiteCount(), finite.size());
                QCOMPARE(summary.zeros, std::uint64_t(std::ranges::count(finite, 0.0)));
                QCOMPARE(rangeOf(*summary.finite), (ValueRange{finite.front(), finite.back()}));
                VERIFY_NEAR(summary.finite->mean, mean, 1e-12);
                VERIFY_NEAR(summary.finite->std, std::sqrt(squares / count), 1e-11);
                const Values quantiles = inspector.quantiles();
                for (std::size_t i = 0; i < shownQuantiles.size(); ++i) {
                    const double rank = shownQuantiles[i] * (count - 1);
                    const double below = finite[std::size_t(rank)];
                    VERIFY_NEAR(quantiles[i],
                                std::lerp(below, finite[std::size_t(std::ceil(rank))], rank - std::floor(rank)), 1e-11);
                }
                const Histogram zoomed = inspector.histogram(Bins(-3, 5, 4));
                QCOMPARE(zoomed.counts[1],
                         std::uint64_t(std::ranges::count_if(finite, [](double x) { return x >= -1 && x < 1; })));
            }
        }
    }

    void aLargeMeanKeepsASmallSpread()
    {
        Values values(10'000, 1e12);
        std::fill_n(values.begin(), 5000, 1e12 + 0.25);
        VERIFY_NEAR(scanned(makeTensor("t", {10'000}, values, DType::F64)).summary->finite->std, 0.125, 1e-12);
    }

    void largeIntegersKeepASmallSpread()
    {
        std::vector<std::int64_t> values(6000, (std::int64_t{1} << 60) + 1);
        std::fill_n(values.begin(), 3000, values[0] + 6);
        for (const DType dtype : {DType::I64, DType::U64}) {
            const std::string bytes(reinterpret_cast<const char*>(values.data()), values.size() * 8);
            VERIFY_NEAR(scanned(tensorOfBytes(dtype, {values.size()}, bytes)).summary->finite->std, 3, 1e-12);
        }
    }

    void extremeDoublesNeitherOverflowNorVanish()
    {
        for (const double size : {1e308, 1e-300}) {
            const ScanResult result = scanned(makeTensor("t", {2}, {-size, size}, DType::F64), 2);
            VERIFY_NEAR(result.summary->finite->std / size, 1, 1e-14);
            QCOMPARE(result.histogram.counts, (BinCounts{1, 1}));
        }
    }

    void integerExtremesAreExact()
    {
        const Summary summary = *scanned(tensorOfBytes(DType::U64, {1}, "\xFE" + std::string(7, '\xFF'))).summary;
        QCOMPARE(displayNumber(summary.finite->max), "18446744073709551614");
    }

    void aConstantGetsHalfAUnitEachWay()
    {
        const Histogram histogram = scanned(makeTensor("t", {3}, {2, 2, 2}), 2).histogram;
        QCOMPARE(histogram.edges, (Values{1.5, 2, 2.5}));
        QCOMPARE(histogram.counts, (BinCounts{0, 3}));
    }

    void nothingFiniteMeansNoStatistics()
    {
        QVERIFY(!scanned(makeTensor("t", {2}, {NAN, HUGE_VAL}), 4).summary->finite);
        QVERIFY(!scanned(makeTensor("t", {0, 3}, {}), 4).summary->finite);
    }

    void aBroadcastIsCountedWithoutBeingVisited()
    {
        Tensor tensor = makeTensor("t", {2}, {0, 4});
        tensor.shape = {std::uint64_t{1} << 40, 2};
        tensor.strides = {0, 1};
        const Summary summary = *scanned(tensor).summary;
        QCOMPARE(summary.zeros, std::uint64_t{1} << 40);
        QCOMPARE(summary.finite->mean, 2.0);
    }

    void findingsGiveTheFirstIndexOfTheView()
    {
        Tensor tensor = makeTensor("t", {3, 2}, {0, NAN, NAN, 0, -HUGE_VAL, 0});
        tensor.shape = {2, 3};
        tensor.strides = {1, 2};
        std::vector<Finding> findings = findNonFinite(scanned(tensor), {});
        sortFindings(findings);
        QCOMPARE(findings.size(), 2U);
        QCOMPARE(findings[0].kind, Finding::Kind::Inf);
        QCOMPARE(*findings[0].firstIndex, (Shape{0, 2}));
        QCOMPARE(findings[1].count, 2U);
        QCOMPARE(*findings[1].firstIndex, (Shape{0, 1}));
    }
};

TL_SUITE(StatisticsTest)

} // namespace tl::test

#include "statistics_test.moc"
