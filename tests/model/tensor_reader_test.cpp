#include "model/tensor/decode.h"
#include "model/tensor/tensor_reader.h"
#include "tests/support/suite.h"
#include "tests/support/tensors.h"

#include <random>

namespace tl::test {

class TensorReaderTest : public QObject {
    Q_OBJECT

    /// Permuted, stepped, broadcast or overlapping, at an odd offset.
    static Tensor randomView(std::mt19937& random, std::uint64_t longestAxis, std::size_t rank, std::string& storage)
    {
        constexpr std::array dtypes{DType::U8, DType::BF16, DType::F32, DType::I64, DType::C128};
        Tensor tensor{.dtype = dtypes[random() % dtypes.size()], .shape = Shape(rank), .strides = Shape(rank)};
        std::vector<std::size_t> axes(rank);
        std::iota(axes.begin(), axes.end(), 0);
        std::ranges::shuffle(axes, random);
        std::uint64_t step = 1;
        for (const std::size_t axis : axes) {
            tensor.shape[axis] = 1 + random() % longestAxis;
            tensor.strides[axis] = random() % 8 == 0 ? random() % 3 : step * (1 + random() % 4 / 3);
            step = std::max(step, tensor.strides[axis] * tensor.shape[axis] + random() % 4 / 3);
        }
        const std::uint64_t offset = random() % 9;
        storage.resize(offset + tensor.byteSpan());
        std::ranges::generate(storage, [&] { return static_cast<char>(random()); });
        tensor.attach(memorySource(storage, "memory"), offset);
        return tensor;
    }

private slots:
    void anyRunOfAnyViewReadsRightly()
    {
        std::mt19937 random(1);
        for (int trial = 0; trial < 412; ++trial) {
            std::string storage;
            const Tensor tensor =
                trial < 400 ? randomView(random, 6, random() % 6, storage) : randomView(random, 400, 2, storage);
            const std::size_t width = elementBytes(tensor.dtype);
            const std::uint64_t first = random() % tensor.elementCount();
            const std::size_t count = 1 + random() % (tensor.elementCount() - first);
            const Shape strides = tensor.effectiveStrides();
            std::string expected;
            for (std::uint64_t position = first; position < first + count; ++position) {
                const Shape index = unravelIndex(position, tensor.shape);
                const auto place = std::inner_product(index.begin(), index.end(), strides.begin(), std::uint64_t{0});
                expected.append(storage, tensor.byteOffset + place * width, width);
            }
            std::string found(count * width, '\0');
            TensorReader(tensor).read(first, count, found.data());
            QVERIFY2(found == expected, qPrintable(QString("trial %1").arg(trial)));
        }
    }

    void nibblesStartAnywhere()
    {
        const Tensor tensor = tensorOfBytes(DType::F4, {4}, "\x21\xF7");
        QCOMPARE(TensorReader(tensor).readValues(1, 3), (Values{1, 6, -6}));
    }

    void aViewBeyondItsStorageIsDamaged()
    {
        Tensor tensor{.dtype = DType::F32, .shape = {2, 2}, .strides = {3, 1}};
        tensor.attach(memorySource(std::string(16, '\0'), "memory"), 0);
        QVERIFY(tensor.damaged);
        VERIFY_CONTAINS(errorOf([&] { valuesOf(tensor); }), "4 of its 20 bytes missing");
    }

    void everyNarrowFloatRoundsToItself()
    {
        for (const DType dtype :
             {DType::F16, DType::BF16, DType::F8E4M3, DType::F8E5M2, DType::F8E4M3Fnuz, DType::F8E5M2Fnuz}) {
            for (const double value : patternValues(dtype))
                QVERIFY(sameValues({roundTo(dtype, value)}, {value}));
        }
    }

    void roundingIsAsInPyTorch()
    {
        QCOMPARE(roundTo(DType::BF16, 1 + 0x1p-8), 1.0);
        QCOMPARE(roundTo(DType::BF16, 1 + 3 * 0x1p-8), 1 + 0x1p-6);
        QCOMPARE(roundTo(DType::F16, 65519), 65504.0);
        QCOMPARE(roundTo(DType::F16, 65520), HUGE_VAL);
        QCOMPARE(roundTo(DType::F16, 0x1p-25), 0.0);
        QCOMPARE(roundTo(DType::F8E4M3, HUGE_VAL), 448.0);
    }
};

TL_SUITE(TensorReaderTest)

} // namespace tl::test

#include "tensor_reader_test.moc"
