#include "io/export/tensor_copy.h"
#include "model/compare/pair_profile.h"
#include "model/tensor/computed_source.h"
#include "model/tensor/read_ahead.h"
#include "model/tensor/rearrange.h"
#include "tests/compare/compared.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"
#include <cstring>

namespace tl::test {

/// Tensors of several tiles whose axes are stored in another order. Cost is counted in reads and bytes.
class PermutedTest : public QObject {
    Q_OBJECT

    using Order = std::vector<std::size_t>;

    std::atomic<std::uint64_t> m_reads = 0;
    std::atomic<std::uint64_t> m_bytes = 0;

    /// The bytes of F32 values that are all different, and not whole.
    static std::string distinctFloats(std::size_t count)
    {
        std::vector<std::uint32_t> patterns(count);
        std::iota(patterns.begin(), patterns.end(), 0);
        for (std::uint32_t& pattern : patterns)
            pattern = 0x3C000000 + pattern * 2'654'435'761U % (1U << 25);
        return {reinterpret_cast<const char*>(patterns.data()), count * 4};
    }

    Tensor counting(const Shape& shape, const std::string& bytes)
    {
        const auto stored = std::make_shared<const std::string>(bytes);
        Tensor tensor = computedTensor(DType::F32, shape, {memorySource("", "memory")}, [=, this](const CacheScope&) {
            return [=, this](std::uint64_t first, std::size_t count, std::byte* out) {
                ++m_reads;
                m_bytes += 4 * count;
                std::memcpy(out, stored->data() + 4 * first, 4 * count);
            };
        });
        tensor.name = "x";
        m_reads = m_bytes = 0;
        return tensor;
    }

    /// Works out the place of each element on its own, as the reader does not.
    static std::string permutedBytes(const std::string& bytes, const Tensor& view)
    {
        std::string permuted(bytes.size(), '\0');
        Shape index(view.shape.size());
        std::uint64_t* const at = index.data();
        const std::uint64_t* const sizes = view.shape.data();
        const std::uint64_t* const strides = view.strides.data();
        const char* from = bytes.data();
        for (char *to = permuted.data(), *end = to + permuted.size(); to != end; to += 4) {
            std::memcpy(to, from, 4);
            for (std::size_t axis = index.size(); axis-- > 0; at[axis] = 0) {
                from += 4 * strides[axis];
                if (++at[axis] < sizes[axis])
                    break;
                from -= 4 * strides[axis] * sizes[axis];
            }
        }
        return permuted;
    }

    /// Short gaps between runs are read along with them, which never amounts to a second pass.
    void expectCheap(std::uint64_t bytesOnce)
    {
        QVERIFY2(m_bytes < 2 * bytesOnce, qPrintable(QString("%1 bytes of %2").arg(m_bytes).arg(bytesOnce)));
        QVERIFY2(m_reads < bytesOnce / 1500, qPrintable(QString("%1 reads for %2 bytes").arg(m_reads).arg(bytesOnce)));
    }

    static std::vector<std::pair<Shape, Order>> layouts()
    {
        return {{{1, 24, 300, 300}, {0, 2, 3, 1}},
                {{1, 300, 300, 24}, {0, 3, 1, 2}},
                {{1500, 1601}, {1, 0}},
                {{3, 750'001}, {1, 0}},
                {{40, 40, 40, 33}, {3, 2, 1, 0}}};
    }

private slots:
    void aComparisonReadsEachSideOnceAndMeasuresAlike()
    {
        for (const auto& [shape, order] : layouts()) {
            const Tensor layout{.shape = shape};
            const std::string bytes = distinctFloats(layout.elementCount());
            std::string changed = bytes;
            for (const std::size_t position : {std::size_t{77}, bytes.size() / 12, bytes.size() / 4 - 5})
                changed[4 * position + 2] ^= 0x40;
            const Tensor a = counting(shape, bytes);
            const Tensor inOrder = counting(shape, changed);
            CpuReducer cpu;
            const PairMetrics expected = measurePair({a, inOrder}, cpu, {});

            const Tensor view = permutedTensor(inOrder, order);
            const Tensor b = counting(view.shape, permutedBytes(changed, view));
            const Comparison comparison = compared({a}, {b}, {.rule = Rule::Weights});
            expectCheap(2 * bytes.size());
            const PairMetrics& found = comparison.pairs[0].metrics.value();
            QCOMPARE(found.maxAbsIndex, expected.maxAbsIndex);
            VERIFY_NEAR(found.relL2, expected.relL2, 1e-12);
            VERIFY_NEAR(found.worstRow, expected.worstRow, 1e-9);

            m_reads = m_bytes = 0;
            const PairProfile profile = profilePair(alignedSides(comparison, comparison.pairs[0]), {});
            expectCheap(2 * bytes.size());
            QCOMPARE(profile.worst.size(), 3U);
            QCOMPARE(profile.worst[0].index, expected.maxAbsIndex);
        }
    }

    void anOrderThatTheSampleCannotTellIsStillFound()
    {
        const Shape shape{2, 200, 200};
        Values sparse(80'000);
        sparse[7] = 1;
        const Tensor a = makeTensor("x", shape, sparse);
        for (const Order& order : {Order{1, 2, 0}, Order{2, 1, 0}}) {
            Tensor b = contiguousTensor(permutedTensor(a, order));
            b.name = "x";
            QCOMPARE(compared({a}, {b}).verdict, Verdict::Identical);
        }
    }

    void anExportReadsItsSourceOnce()
    {
        const TempFolder folder;
        const auto copied = [&](const Tensor& tensor) {
            io::AtomicFile file(folder.path("copy"), tensor.byteCount(), io::Overwrite::Replace);
            Progress progress;
            io::copyTensor(tensor, file, 0, progress, {});
            file.commit();
            return contentOf(folder.path("copy"));
        };
        for (const auto& [shape, order] : layouts()) {
            const std::string bytes = distinctFloats(Tensor{.shape = shape}.elementCount());
            const Tensor view = permutedTensor(counting(shape, bytes), order);
            const std::string expected = permutedBytes(bytes, view);
            QVERIFY(copied(view) == expected);
            expectCheap(bytes.size());

            m_reads = m_bytes = 0;
            const std::string narrow = copied(castTensor(view, DType::BF16));
            expectCheap(bytes.size());
            QVERIFY(narrow == denseBytesOf(castTensor(tensorOfBytes(DType::F32, view.shape, expected), DType::BF16)));
        }
    }

    void readingFromFrontToBackTakesOnePassForEachStretch()
    {
        const Shape shape{100, 100, 48};
        const std::string bytes = distinctFloats(480'000);
        const Tensor view = permutedTensor(counting(shape, bytes), Order{2, 0, 1});
        ReadAhead reader(view, bytes.size() / 3);
        std::string found(bytes.size(), '\0');
        const std::span out = std::as_writable_bytes(std::span(found));
        for (std::size_t offset = 0; offset < out.size(); offset += 7000)
            reader.read(offset, out.subspan(offset, std::min<std::size_t>(7000, out.size() - offset)));
        QVERIFY(found == permutedBytes(bytes, view));
        QVERIFY(m_bytes <= 3 * bytes.size());
    }
};

TL_SUITE(PermutedTest)

} // namespace tl::test

#include "permuted_test.moc"
