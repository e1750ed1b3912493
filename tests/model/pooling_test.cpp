#include "model/browse/layer_grid.h"
#include "model/reduce/cpu_reducer.h"
#include "model/stats/inspector.h"
#include "model/tensor/computed_source.h"
#include "model/tensor/decode.h"
#include "model/tensor/rearrange.h"
#include "model/values/picture.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"
#include <random>

namespace tl::test {

class PoolingTest : public QObject {
    Q_OBJECT

private slots:
    void everyCellHoldsItsBlock()
    {
        std::mt19937 random(2);
        for (const Shape& shape : {Shape{70, 4200}, Shape{3, 90'000}, Shape{37, 5}, Shape{1, 9}}) {
            Values values = noise(shape[0] * shape[1], 3);
            values[random() % values.size()] = NAN;
            const Tensor matrix = makeTensor("matrix", shape, values);
            const auto rows = BlockedSpan::covering(0, 1e9, shape[0], 1.0 / (1 + random() % 9));
            const auto columns = BlockedSpan::covering(4, 1e9, shape[1], 1.0 / (1 + random() % 9));
            std::vector<Pool> expected(rows.blocks() * columns.blocks());
            for (std::size_t i = 0; i < values.size(); ++i) {
                if (const double x = values[i]; i % shape[1] >= columns.first)
                    expected[i / shape[1] / rows.block * columns.blocks() +
                             (i % shape[1] - columns.first) / columns.block]
                        .merge(std::isnan(x) ? Pool{.hasNan = 1} : Pool{x, x, x, 1});
            }
            constexpr std::array<std::size_t, 2> flip{1, 0};
            for (const Tensor& stored :
                 {matrix, permutedTensor(contiguousTensor(permutedTensor(matrix, flip)), flip)}) {
                const auto isSame = [](const Pool& a, const Pool& b) {
                    return a.min == b.min && a.max == b.max && a.finite == b.finite && a.hasNan == b.hasNan &&
                           std::abs(a.sum - b.sum) < 1e-9;
                };
                QVERIFY(std::ranges::equal(poolMatrix(stored, rows, columns, {}).cells, expected, isSame));
            }
        }
    }

    void profilesRevealAnOutlierChannel()
    {
        const PooledMatrix pooled =
            poolMatrix(makeTensor("matrix", {2, 3}, {1, 30, INFINITY, 1, -40, 2}), {0, 2}, {0, 3}, {});
        QCOMPARE(pooled.columnProfile[1].rms(), std::sqrt(1250.0));
        QCOMPARE(pooled.columnProfile[2].maxAbs, 2.0);
        QCOMPARE(pooled.rowProfile[1].maxAbs, 40.0);
        QVERIFY(pooled.at(0, 2).hasPosInf);
    }

    void castLossCountsWhatRoundingRuins()
    {
        const Values values{0, 65519, 65520, 464, 465, 61440, 0x1p-25, 0x1.01p-25, -0x1p-10, INFINITY, NAN};
        const std::array targets{DType::F16, DType::F8E4M3, DType::F8E5M2};
        CpuReducer cpu;
        const Tensor tensor = makeTensor("values", {values.size()}, values);
        std::vector<std::uint64_t> counts;
        for (const CastLoss& loss : Inspector(tensor, cpu, {}).castLoss(targets))
            counts.insert(counts.end(), {loss.overflows, loss.flushes});
        QCOMPARE(counts, (std::vector<std::uint64_t>{1, 1, 4, 3, 3, 2}));
    }

    void everyPatternRoundsToItselfAndTiesGoToEven()
    {
        for (const DType dtype :
             {DType::BF16, DType::F16, DType::F8E4M3, DType::F8E5M2, DType::F8E4M3Fnuz, DType::F8E5M2Fnuz, DType::F4}) {
            const std::span<const float> values = patternValues(dtype);
            for (std::size_t i = 0; i + 1 < values.size() / 2 && std::isfinite(values[i + 1]); ++i) {
                const float middle = std::midpoint(values[i], values[i + 1]);
                QVERIFY(roundTo(dtype, -values[i]) == -values[i] && roundTo(dtype, middle) == values[i + i % 2]);
                QVERIFY(roundTo(dtype, std::nextafter(double{middle}, HUGE_VAL)) == values[i + 1]);
            }
        }
    }

    void namesFallIntoLayersAndModules()
    {
        const LayerGrid grid(std::array<std::string_view, 6>{
            "wte", "layer1.10.conv", "layer1.2.conv", "layer1.2.experts.0.w", "layer1.2.experts.7.w", "ln_1.bias"});
        QCOMPARE(grid.layers, (Names{"layer1.2", "layer1.10"}));
        QCOMPARE(grid.modules, (Names{"conv", "experts.*.w"}));
        QCOMPARE(grid.cells.at({1, 0}).size(), 2U);
    }
};

TL_SUITE(PoolingTest)

} // namespace tl::test

#include "pooling_test.moc"
