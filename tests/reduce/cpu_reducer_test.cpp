#include "model/reduce/chunks.h"
#include "model/reduce/cpu_reducer.h"
#include "model/reduce/simd_kernels.h"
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
        std::set<std::string> tried;
        const std::vector<std::int64_t> targets = simd::supportedTargets();
        for (const std::int64_t target : targets) {
            simd::forceTarget(target);
            tried.insert(simd::targetName());
            verifyContract(Chunks::pieceBytes / 2 + 1001);
        }
        QCOMPARE(tried.size(), targets.size());
    }

    void chunksMergeRightly()
    {
#ifdef _GLIBCXX_ASSERTIONS
        QSKIP("Too slow without optimisation; runtime_test takes the sanitizers across chunks.");
#else
        verifyContract(Chunks::chunkElements + 1001);
#endif
    }
};

TL_SUITE(CpuReducerTest)

} // namespace tl::test

#include "cpu_reducer_test.moc"
