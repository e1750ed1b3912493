#include "io/open.h"
#include "model/tensor/decode.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"
#include <tensorloupe/recorder.h>
#include <thread>

namespace tl::test {

class RecorderTest : public QObject {
    Q_OBJECT

private slots:
    void keepsOrderDtypesAndStrides()
    {
        const TempFolder folder;
        tensorloupe::HookRecorder recorder;
        QVERIFY(recorder.empty());
        std::array<float, 6> values{0, 1, 2, 3, 4, 5};
        const std::int64_t id = -7;
        recorder.record("z \"quoted\"\n", values.data(), tensorloupe::DType::F32, {3, 2}, {1, 3});
        recorder.record("backwards", &values[5], tensorloupe::DType::F32, {3}, {-2});
        recorder.record("id", &id, tensorloupe::DType::I64, {});
        recorder.record("empty", nullptr, tensorloupe::DType::U8, {0, 4});
        values.fill(9);
        QVERIFY_THROWS_EXCEPTION(std::invalid_argument, recorder.record("id", &id, tensorloupe::DType::I64, {}));
        QVERIFY_THROWS_EXCEPTION(std::runtime_error, recorder.write(folder.path("absent/dump.safetensors")));
        recorder.write(folder.path("dump.safetensors"));

        const CheckpointPtr dump = io::openCheckpoint(folder.path("dump.safetensors"));
        QVERIFY(dump->warnings.empty() && recorder.size() == 4);
        QCOMPARE(namesOf(allTensors(*dump)), (Names{"z \"quoted\"\n", "backwards", "id", "empty"}));
        QCOMPARE(valuesOf(dump->tensors[0]), (Values{0, 3, 1, 4, 2, 5}));
        QCOMPARE(valuesOf(dump->tensors[1]), (Values{5, 3, 1}));
        QCOMPARE(valuesOf(dump->tensors[2]), Values{-7});
        QCOMPARE(folder.entries(), Names{"dump.safetensors"});
    }

    void convertsEveryPatternToFloat32()
    {
        using Theirs = tensorloupe::DType;
        const TempFolder folder;
        std::vector<std::uint16_t> words(1 << 16);
        std::vector<std::uint8_t> bytes(1 << 8);
        std::iota(words.begin(), words.end(), 0);
        std::iota(bytes.begin(), bytes.end(), 0);
        for (const auto& [theirs, ours] : {std::pair(Theirs::BF16, DType::BF16),
                                           {Theirs::F16, DType::F16},
                                           {Theirs::F8E4M3, DType::F8E4M3},
                                           {Theirs::F8E5M2, DType::F8E5M2}}) {
            const std::span<const float> expected = patternValues(ours);
            tensorloupe::HookRecorder recorder({.toFloat32 = true});
            recorder.record("all", expected.size() > 256 ? static_cast<const void*>(words.data()) : bytes.data(),
                            theirs, {std::ssize(expected)});
            recorder.write(folder.path("all"));
            QVERIFY(sameValues(valuesOf(io::openCheckpoint(folder.path("all"))->tensors.at(0)),
                               {expected.begin(), expected.end()}));
        }
    }

    void threadsShareARecorder()
    {
        const TempFolder folder;
        tensorloupe::HookRecorder recorder;
        {
            std::vector<std::jthread> threads;
            threads.reserve(4);
            for (int thread = 0; thread < 4; ++thread) {
                threads.emplace_back([&recorder, thread] {
                    for (int value = thread; value < 200; value += 4)
                        recorder.record(std::to_string(value), &value, tensorloupe::DType::I32, {1});
                });
            }
        }
        recorder.write(folder.path("dump"));
        const CheckpointPtr dump = io::openCheckpoint(folder.path("dump"));
        QCOMPARE(dump->tensors.size(), 200U);
        for (const Tensor& tensor : dump->tensors)
            QCOMPARE(valuesOf(tensor), Values{std::stod(tensor.name)});
    }

    void chunksStackSamplesAndRollOver()
    {
        const TempFolder folder;
        {
            tensorloupe::ChunkWriter writer(folder.path(), 25);
            for (int i = 0; i < 5; ++i) {
                const std::array<float, 2> color{static_cast<float>(i), -1};
                writer.add(
                    {{"id", &i, tensorloupe::DType::I32, {}}, {"color", color.data(), tensorloupe::DType::F32, {2}}});
            }
            QVERIFY_THROWS_EXCEPTION(std::invalid_argument, writer.add({{"id", &folder, tensorloupe::DType::I32, {}}}));
        }
        QCOMPARE(folder.entries(), (Names{"000000.safetensors", "000001.safetensors", "000002.safetensors"}));
        const CheckpointPtr dataset = io::openCheckpoint(folder.path());
        QCOMPARE(valuesOf(*dataset->find("000001.color")), (Values{2, -1, 3, -1}));
        QCOMPARE(dataset->find("000002.id")->shape, Shape{1});
    }
};

TL_SUITE(RecorderTest)

} // namespace tl::test

#include "recorder_test.moc"
