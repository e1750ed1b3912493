#include "model/export/value_warnings.h"
#include "model/reduce/cpu_reducer.h"
#include "tests/support/suite.h"
#include "tests/support/tensors.h"

#include <atomic>

namespace tl::test {

class ValueWarningsTest : public QObject {
    Q_OBJECT

    /// Counts the passes over its bytes, as the readers that read anything.
    class PassCountingSource final : public ByteSource {
    public:
        PassCountingSource(SourcePtr inner, std::atomic<int>& passes) : m_inner(std::move(inner)), m_passes(passes) {}

        std::uint64_t size() const override { return m_inner->size(); }
        const std::string& file() const override { return m_inner->file(); }

        std::shared_ptr<const ByteReader> open() const override
        {
            return std::make_shared<Reader>(m_inner->open(), m_passes);
        }

    private:
        struct Reader final : ByteReader {
            Reader(std::shared_ptr<const ByteReader> bytes, std::atomic<int>& count)
                : inner(std::move(bytes)), passes(count)
            {
            }

            void read(std::uint64_t offset, std::span<std::byte> out) const override
            {
                passes += hasRead.exchange(true) ? 0 : 1;
                inner->read(offset, out);
            }

            std::shared_ptr<const ByteReader> inner;
            std::atomic<int>& passes;
            mutable std::atomic<bool> hasRead = false;
        };

        SourcePtr m_inner;
        std::atomic<int>& m_passes;
    };

    CheckpointPtr watched(const Values& values, DType dtype = DType::F32)
    {
        Tensor tensor = makeTensor("x", {values.size()}, values, dtype);
        tensor.source = std::make_shared<PassCountingSource>(tensor.source, m_passes);
        return makeCheckpoint({tensor});
    }

    Names warningsOf(const CheckpointPtr& source, const ExportOptions& options)
    {
        m_passes = 0;
        return valueWarnings(planExport(*source, allTensors(*source), options), m_cpu, {});
    }

    CpuReducer m_cpu;
    std::atomic<int> m_passes = 0;

private slots:
    void onlyANewCastReadsAgain()
    {
        const CheckpointPtr source = watched({1, 1e3, 1e5, NAN});
        const std::string nan = "there is NaN in 'x' (1 value)";
        QCOMPARE(warningsOf(source, {}), Names{nan});
        QCOMPARE(m_passes.load(), 1);
        for (const int passes : {1, 0}) {
            QCOMPARE(warningsOf(source, {.dtype = DType::F16}),
                     (Names{nan, "the cast to F16 overflows in 'x' (1 value)"}));
            QCOMPARE(m_passes.load(), passes);
            QCOMPARE(warningsOf(source, {.dtype = DType::F8E4M3}).at(1),
                     "the cast to F8_E4M3 overflows in 'x' (2 values)");
            QCOMPARE(m_passes.load(), passes);
        }
        QCOMPARE(warningsOf(source, {}), Names{nan});
        QCOMPARE(m_passes.load(), 0);
    }

    void eachSliceIsRememberedApart()
    {
        const CheckpointPtr source = watched({1, 2, 3, NAN});
        for (const int passes : {1, 0}) {
            QCOMPARE(warningsOf(source, {.slices = {{"x", ":2"}}}), Names{});
            QCOMPARE(m_passes.load(), passes);
            QCOMPARE(warningsOf(source, {.slices = {{"x", "2:"}}}).size(), 1U);
            QCOMPARE(m_passes.load(), passes);
        }
    }

    void oneCensusServesTheFirstCast()
    {
        QCOMPARE(warningsOf(watched({1, 1e-20}, DType::BF16), {.dtype = DType::F16}),
                 Names{"the cast to F16 flushes values to zero in 'x' (1 value)"});
        QCOMPARE(m_passes.load(), 1);
    }

    void aCastThatCanLoseNothingTakesNoPass()
    {
        for (const CheckpointPtr& source : {watched({0.002, 448}, DType::F8E4M3), watched({0, 0})}) {
            warningsOf(source, {});
            QCOMPARE(warningsOf(source, {.dtype = DType::F16}), Names{});
            QCOMPARE(m_passes.load(), 0);
        }
    }

    void aChecksumIsVerifiedOnce()
    {
        int verifications = 0;
        ExportPlan plan;
        plan.checksums.push_back(
            {"entry", memorySource("bytes", "memory"), [&](const ByteSource&, const std::stop_token&) {
                 ++verifications;
                 return false;
             }});
        VERIFY_CONTAINS(valueWarnings(plan, m_cpu, {}).at(0), "the checksum is wrong");
        VERIFY_CONTAINS(valueWarnings(plan, m_cpu, {}).at(0), "the checksum is wrong");
        QCOMPARE(verifications, 1);
    }
};

TL_SUITE(ValueWarningsTest)

} // namespace tl::test

#include "value_warnings_test.moc"
