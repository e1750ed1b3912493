
#include "model/reduce/cpu_reducer.h"
#include "model/reduce/pieces.h"
#include "model/reduce/simd_counts.h"
#include "model/reduce/simd_targets.h"
#include "model/tensor/decode.h"
#include "tests/reduce/contract.h"
#include "tests/support/suite.h"

#include <set>

namespace tl::test {

class CpuReducerTest : public QObject {
    Q_OBJECT

    static void verifyContract(std::size_t largeCount)
    {
        CpuReducer reducer;
        for (const auto& [name, run] : reducerContract(largeCount)) {
            try {
                run(reducer);
            } catch (const std::exception& error) {
                QFAIL((name + " on " + simd::targetName() + ": " + error.what()).c_str());
            }
        }
    }

private slots:
    void cleanup() { simd::forceTarget(0); }

    void everyInstructionSetKeepsTheContract()
    {
        for (const std::int64_t target : simd::supportedTargets()) {
            simd::forceTarget(target);
            QCOMPARE(simd::supportedTargets().front(), target);
            verifyContract(cachedPieceBytes / 2 + 1001);
        }
    }

    void everyInstructionSetGivesTheSameBits()
    {
        std::set<std::string> answers;
        for (const std::int64_t target : simd::supportedTargets()) {
            simd::forceTarget(target);
            CpuReducer reducer(64 << 10);
            answers.insert(bitsOfResults(reducer, 100'000));
        }
        QCOMPARE(answers.size(), 1U);
    }

    void theQuickCheckKnowsEachPatternThatIsNotFinite()
    {
        for (std::size_t i = 0; i < dtypeTable.size(); ++i) {
            const auto dtype = static_cast<DType>(i);
            if (!isNarrow(dtype) || info(dtype).kind == NumberKind::Opaque)
                continue;
            std::vector<char> bytes(300 * elementBytes(dtype));
            for (std::uint32_t pattern = 0; pattern < 1U << info(dtype).bits; ++pattern) {
                char* place = &bytes[pattern % 300 * elementBytes(dtype)];
                std::memcpy(place, &pattern, elementBytes(dtype));
                QCOMPARE(simd::hasNonFinite(dtype, bytes.data(), 300), !std::isfinite(patternValues(dtype)[pattern]));
                std::fill_n(place, elementBytes(dtype), 0);
            }
        }
        for (const double value : {double{NAN}, -HUGE_VAL, double{-FLT_MAX}}) {
            const auto narrow = static_cast<float>(value);
            QCOMPARE(simd::hasNonFinite(DType::F64, &value, 1), !std::isfinite(value));
            QCOMPARE(simd::hasNonFinite(DType::F32, &narrow, 1), !std::isfinite(value));
        }
    }

    void chunksMergeRightly()
    {
#ifdef _GLIBCXX_ASSERTIONS
        QSKIP("Too slow without optimisation; runtime_test takes the sanitizers across chunks.");
#else
        verifyContract(defaultChunkBytes + 1001);
#endif
    }
};

TL_SUITE(CpuReducerTest)

} // namespace tl::test

#include "cpu_reducer_test.moc"
