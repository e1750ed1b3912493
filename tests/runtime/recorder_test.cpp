#include "io/open/open.h"
#include "model/tensor/decode.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"
#include <latch>
#include <sys/stat.h>
#include <sys/wait.h>
#include <tensorloupe/recorder.h>
#include <thread>

namespace tl::test {

namespace {

void addNumber(tensorloupe::ChunkWriter& writer, int number)
{
    writer.add({{"number", &number, tensorloupe::DType::I32, {}}});
}

void writeNumber(const std::string& path, int number)
{
    tensorloupe::HookRecorder recorder;
    recorder.record("number", &number, tensorloupe::DType::I32, {});
    recorder.write(path);
}

Values numbersIn(const std::string& path)
{
    return valuesOf(io::openCheckpoint(path)->tensors.at(0));
}

template <typename Action>
bool isRefused(Action action)
{
    try {
        action();
    } catch (const std::runtime_error&) {
        return true;
    }
    return false;
}

} // namespace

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

    void onlyOneOfTwoWritersGetsAChunksName()
    {
        for (int round = 0; round < 20; ++round) {
            const TempFolder folder;
            const std::string chunk = folder.path("000000.safetensors");
            tensorloupe::ChunkWriter first(folder.path());
            tensorloupe::ChunkWriter second(folder.path());
            addNumber(first, 1);
            addNumber(second, 2);
            std::latch start(2);
            const auto flushIsRefused = [&start](tensorloupe::ChunkWriter& writer) {
                start.arrive_and_wait();
                return isRefused([&writer] { writer.flush(); });
            };
            bool secondLost = false;
            std::jthread other([&] { secondLost = flushIsRefused(second); });
            const bool firstLost = flushIsRefused(first);
            other.join();
            QVERIFY(firstLost != secondLost);
            QCOMPARE(numbersIn(chunk), Values{firstLost ? 2.0 : 1.0});
            QCOMPARE(folder.entries(), Names{"000000.safetensors"});

            // The writer that was refused still has its sample.
            std::filesystem::remove(chunk);
            (firstLost ? first : second).flush();
            QCOMPARE(numbersIn(chunk), Values{firstLost ? 1.0 : 2.0});
        }
    }

    void aForkedProcessChangesNothing()
    {
        const TempFolder folder;
        auto recorder = std::make_unique<tensorloupe::HookRecorder>();
        auto writer = std::make_unique<tensorloupe::ChunkWriter>(folder.path());
        const int seven = 7;
        recorder->record("number", &seven, tensorloupe::DType::I32, {});
        addNumber(*writer, 8);

        const pid_t child = ::fork();
        if (child == 0) {
            const bool isAllRefused =
                isRefused([&] { recorder->record("child", &seven, tensorloupe::DType::I32, {}); }) &&
                isRefused([&] { recorder->write(folder.path("child")); }) &&
                isRefused([&] { addNumber(*writer, 9); }) && isRefused([&] { writer->flush(); });
            recorder.reset();
            writer.reset();
            ::_exit(isAllRefused ? 0 : 1);
        }
        int status = -1;
        QCOMPARE(::waitpid(child, &status, 0), child);
        QCOMPARE(status, 0);
        QCOMPARE(folder.entries(), Names{});

        addNumber(*writer, 10);
        writer->flush();
        recorder->write(folder.path("dump"));
        QCOMPARE(numbersIn(folder.path("000000.safetensors")), (Values{8, 10}));
        QCOMPARE(numbersIn(folder.path("dump")), Values{7});
    }

    void writesThroughALinkAndKeepsTheMode()
    {
        namespace fs = std::filesystem;
        const TempFolder folder;
        fs::create_symlink("dump", folder.path("latest"));
        writeNumber(folder.path("latest"), 1);
        const fs::perms mode = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_write;
        fs::permissions(folder.path("dump"), mode);
        writeNumber(folder.path("latest"), 2);

        QVERIFY(fs::is_symlink(folder.path("latest")));
        QCOMPARE(numbersIn(folder.path("dump")), Values{2});
        QVERIFY(fs::status(folder.path("dump")).permissions() == mode);
    }

    void refusesWhatIsNotItsToReplace()
    {
        namespace fs = std::filesystem;
        const TempFolder folder;
        const std::string blob = folder.write("hub/models--a--b/blobs/1234", "weights");
        const std::string sharedBlob = folder.write("hub/blobs/12/1234", "weights");
        folder.write("hub/blobs/.huggingface-shared-blobs", "1");
        fs::create_symlink(blob, folder.path("snapshot"));
        fs::create_symlink("loop", folder.path("loop"));
        QCOMPARE(::mkfifo(folder.path("pipe").c_str(), 0600), 0);

        for (const char* name : {"hub", "pipe", "loop", "snapshot", "hub/blobs/12/1234"})
            QVERIFY2(isRefused([&] { writeNumber(folder.path(name), 1); }), name);
        QVERIFY(fs::is_fifo(folder.path("pipe")) && fs::is_symlink(folder.path("snapshot")));
        QVERIFY(contentOf(blob) == "weights" && contentOf(sharedBlob) == "weights");

        // Any other folder may be called blobs.
        const std::string ordinary = folder.write("models/blobs/dump", "old");
        writeNumber(ordinary, 3);
        QCOMPARE(numbersIn(ordinary), Values{3});
    }
};

TL_SUITE(RecorderTest)

} // namespace tl::test

#include "recorder_test.moc"
