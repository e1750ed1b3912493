#include "io/documents/comparison_report.h"
#include "model/tensor/decode.h"
#include "tests/compare/compared.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"

namespace tl::test {

class VerdictTest : public QObject {
    Q_OBJECT

    static constexpr std::size_t rows = 16;
    static constexpr std::size_t width = 48;
    const Values m_a = noise(rows * width, 1);

    double at(std::size_t row, std::size_t column) const { return m_a[row * width + column]; }

    Tensor made(const std::string& name, const std::function<double(std::size_t, std::size_t)>& value,
                DType dtype = DType::F32) const
    {
        Values values;
        for (std::size_t i = 0; i < rows * width; ++i)
            values.push_back(value(i / width, i % width));
        return makeTensor(name, {rows, width}, values, dtype);
    }

    Tensor noisy(const std::string& name, double error, DType dtype = DType::F32) const
    {
        const Values extra = noise(m_a.size(), 9);
        return made(
            name, [&](auto row, auto column) { return at(row, column) + error * extra[row * width + column]; }, dtype);
    }

    /// Through a chain of pairs with these errors.
    Comparison chain(const Values& errors, const CompareOptions& options = {}) const
    {
        std::vector<Tensor> a;
        std::vector<Tensor> b;
        for (const double error : errors) {
            a.push_back(noisy("t" + std::to_string(a.size()), 0));
            b.push_back(noisy(a.back().name, error));
        }
        return compared(a, b, options);
    }

    /// Found alike in f32 and under the noise of bf16.
    void expectCause(const std::string& expected, const std::function<double(std::size_t, std::size_t)>& value) const
    {
        for (const DType dtype : {DType::F32, DType::BF16}) {
            const Comparison comparison = compared({noisy("x", 0)}, {made("x", value, dtype)});
            QCOMPARE(comparison.firstDivergence, 0U);
            const auto& cause = comparison.pairs[0].cause;
            VERIFY_CONTAINS(cause ? std::string(nameOf(cause->kind)) + ": " + cause->detail : "none", expected);
            QVERIFY(!cause || cause->relL2After < (dtype == DType::F32 ? 1e-6 : 1e-2));
        }
    }

private slots:
    void findsTheJumpAndNotTheLargestError()
    {
        const Comparison comparison = chain({0, 2e-7, 5e-7, 1e-3, 3e-3, 1e-7});
        QCOMPARE(comparison.firstDivergence, 3U);
        QCOMPARE(comparison.pairs[4].status, PairStatus::Downstream);
        QCOMPARE(comparison.pairs[5].status, PairStatus::Close);
        VERIFY_CONTAINS(verdictText(comparison).headline, "at t3");
        VERIFY_CONTAINS(verdictText(comparison).figures, "Relative error 0.001");
        VERIFY_CONTAINS(verdictText(comparison).figures, "3 pairs agree, up to t2");
        QCOMPARE(chain({2e-6, 6e-6, 1.5e-5, 4e-5}).verdict, Verdict::Drift);
    }

    void infersPrecisionFromValuesSavedAsF32()
    {
        for (const auto& [dtype, precision] : {std::pair(DType::BF16, Precision::Bf16), {DType::F16, Precision::F16}}) {
            const Comparison comparison =
                compared({noisy("x", 0)}, {makeTensor("x", {rows, width}, valuesOf(noisy("x", 0, dtype)))});
            QCOMPARE(comparison.precision, precision);
            QCOMPARE(comparison.verdict, Verdict::Close);
        }
    }

    void aLimitJudgesItsNamesAlone()
    {
        QCOMPARE(chain({0, 1e-3, 2e-3}, {.limits = {{"t1", 0.01}}}).verdict, Verdict::Close);
        QCOMPARE(chain({2e-6, 3e-6}, {.limits = {{"t1", 1e-6}}}).firstDivergence, 1U);
    }

    void exactAndAllcloseDoWhatTheySay()
    {
        QCOMPARE(chain({0, 0}, {.rule = Rule::Exact}).verdict, Verdict::Identical);
        QCOMPARE(chain({0, 1e-7}, {.rule = Rule::Exact}).firstDivergence, 1U);
        const auto verdictFor = [](double b, const CompareOptions& options) {
            return compared({makeTensor("x", {2}, {NAN, 100})}, {makeTensor("x", {2}, {NAN, b})}, options).verdict;
        };
        QCOMPARE(verdictFor(102, {.atol = 1, .rtol = 0.01}), Verdict::Close);
        QCOMPARE(verdictFor(102.01, {.atol = 1, .rtol = 0.01}), Verdict::Different);
        QCOMPARE(verdictFor(INFINITY, {.atol = 1e30}), Verdict::Different);
    }

    void aMaskLeavesOutPadding()
    {
        Values keeps(rows, 0);
        std::fill_n(keeps.begin(), 5, 1);
        const Tensor mask = makeTensor("attention_mask", {1, rows}, keeps, DType::I64);
        const auto verdictFor = [&](std::size_t firstWrongRow) {
            return compared({mask, noisy("x", 0)},
                            {mask, made("x", [&](auto row,
                                                 auto column) { return row < firstWrongRow ? at(row, column) : NAN; })},
                            {.mask = "attention_mask"})
                .verdict;
        };
        QCOMPARE(verdictFor(5), Verdict::Identical);
        QCOMPARE(verdictFor(4), Verdict::Different);
    }

    void aMaskThatFitsSeveralAxesGetsAWarning()
    {
        const auto warningsFor = [](const Shape& shape) {
            const std::vector tensors{makeTensor("mask", {2, 3}, {1, 1, 1, 0, 1, 1}, DType::I64),
                                      makeTensor("keys", shape, noise(elementsOf(shape), 1))};
            return compared(tensors, tensors, {.mask = "mask"}).warnings;
        };
        VERIFY_CONTAINS(warningsFor({2, 3, 3, 8}).at(0), "fits several axes of keys");
        VERIFY_CONTAINS(warningsFor({2, 2, 3, 8}).at(0), "fits several axes of keys");
        for (const Shape& shape : {Shape{2, 4, 3, 8}, Shape{2, 3, 3}, Shape{2, 3}, Shape{1, 2, 3, 1}})
            QCOMPARE(warningsFor(shape), Names());
    }

    void weightsTellFrozenFromCastFromChanged()
    {
        const Comparison comparison =
            compared({noisy("a.weight", 0), noisy("b.weight", 0), noisy("c.weight", 0)},
                     {noisy("a.weight", 0), noisy("b.weight", 0, DType::F8E4M3), noisy("c.weight", 1e-3, DType::BF16)});
        QCOMPARE(comparison.pairs[0].status, PairStatus::Identical);
        QCOMPARE(comparison.pairs[1].status, PairStatus::Cast);
        QCOMPARE(comparison.pairs[2].status, PairStatus::Changed);
        QVERIFY(!comparison.firstDivergence);
    }

    void findsRearrangements()
    {
        expectCause("permuted: B is A transposed", [&](auto row, auto column) {
            return at((row * width + column) % rows, (row * width + column) / rows);
        });
        expectCause("permuted: B merged its 4 heads of size 12 without transposing heads and tokens (axis 0)",
                    [&](auto row, auto column) {
                        const std::size_t position = row * width + column;
                        return at(position / 12 % rows, position / 12 / rows * 12 + position % 12);
                    });
        expectCause("channels_reversed: B is A reversed along axis 1",
                    [&](auto row, auto column) { return at(row, width - 1 - column); });
        expectCause("shifted: B is A shifted by 1 place towards the end of axis 0",
                    [&](auto row, auto column) { return row == 0 ? 0 : at(row - 1, column); });
        expectCause("interleaved: B interleaves the two halves of each block of 16", [&](auto row, auto column) {
            return at(row, column / 16 * 16 + column % 2 * 8 + column % 16 / 2);
        });
    }

    void findsScalesOffsetsAndConfinedDamage()
    {
        expectCause("scaled: B is A times 0.125 (1/8",
                    [&](auto row, auto column) { return at(row, column) / 7.99999; });
        expectCause("offset: B is A plus ", [&](auto row, auto column) { return at(row, column) + 1; });
        expectCause("missing bias", [&](auto row, auto column) { return at(row, column) + at(0, column); });
        expectCause("another normalisation",
                    [&](auto row, auto column) { return at(row, column) * static_cast<double>(1 + row); });
        expectCause("localized: the difference is confined to index 15 of axis 0",
                    [&](auto row, auto column) { return row == 15 ? 0 : at(row, column); });
        expectCause("indices 12 to 23 of axis 1 (head 1 of 4)", [&](auto row, auto column) {
            return column / 12 == 1 ? at(row, column) + 5 * at(column % rows, row) : at(row, column);
        });
        expectCause("localized",
                    [&](auto row, auto column) { return row == 3 && column == 4 ? NAN : at(row, column); });
    }

    void findsRoundingDespiteNoiseUpstream()
    {
        const Comparison comparison =
            compared({noisy("x", 0)}, {noisy("x", 2e-6, DType::F16)}, {.precision = Precision::F32});
        QCOMPARE(comparison.pairs[0].cause->detail, "B is A rounded to F16");
    }

    void findsAReshapeWhereShapesMustAgree()
    {
        const Comparison comparison =
            compared({noisy("x", 0)}, {makeTensor("x", {rows, 4, 12}, m_a)}, {.sameShapes = true});
        QCOMPARE(comparison.pairs[0].cause->detail, "B is A reshaped to [16, 4, 12]");
    }

    void unrelatedNoiseGetsNoCause()
    {
        for (unsigned seed = 2; seed < 22; ++seed) {
            const Values extra = noise(m_a.size(), seed);
            const double size = std::array{0.06, 0.2, 1.0, 100.0}[seed % 4];
            expectCause("none",
                        [&](auto row, auto column) { return at(row, column) + size * extra[row * width + column]; });
        }
    }

    void reportsKeepNamesAsText()
    {
        const std::string name = "=cmd|\"<script>\x1b";
        const Comparison comparison = compared({noisy(name, 0)}, {noisy(name, 1)});
        VERIFY_CONTAINS(io::comparisonCsv(comparison), "\n\"'=cmd|\"\"<script>\\x1");
        const std::string html = io::comparisonHtml(comparison);
        VERIFY_CONTAINS(html, "First divergence at =cmd|&#34;&#60;script&#62;");
        QVERIFY(html.find("<script") == std::string::npos && html.find("http:") == std::string::npos);
    }
};

TL_SUITE(VerdictTest)

} // namespace tl::test

#include "verdict_test.moc"
