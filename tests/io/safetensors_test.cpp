#include "io/export/safetensors_writer.h"
#include "io/open/open.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"

#include <filesystem>
#include <random>

namespace tl::test {

class SafetensorsTest : public QObject {
    Q_OBJECT

    static std::string entry(const std::string& name, const std::string& offsets = "0,2",
                             const std::string& shape = "2", const std::string& dtype = "U8")
    {
        return '"' + name + "\":{\"dtype\":\"" + dtype + "\",\"shape\":[" + shape + "],\"data_offsets\":[" + offsets +
               "]}";
    }

    static void write(const CheckpointPtr& source, const std::string& path,
                      io::Overwrite overwrite = io::Overwrite::Refuse, const std::stop_token& stop = {})
    {
        Progress progress;
        io::prepareExport(planExport(*source, allTensors(*source)), {path, overwrite})->write(progress, stop);
    }

private slots:
    void clearMeaningOpensWithAWarning()
    {
        const std::string plain = "{" + entry("a") + "}";
        const std::vector<std::array<std::string, 3>> cases{
            {plain + std::string(3, '\0'), "\1\2", "NUL"},
            {"\xEF\xBB\xBF" + plain, "\1\2", "byte order mark"},
            {plain, "\1\2xyz", "3 trailing bytes"},
            {"{" + entry("a", "1,3") + "}", "x\1\2", "no tensor uses 1 byte"},
            {"{" + entry("a") + "," + entry("b") + "}", "\1\2", "share one range"},
            {"{" + entry("a", "0,1", "1") + "," + entry("a") + "}", "\1\2", "twice"},
            {"{" + entry("a", "0,2", "2.0") + "}", "\1\2", "floats"},
            {"{\"__metadata__\":[[\"k\",\"v\"]]," + entry("a") + "}", "\1\2", "pairs"},
            {"{\"__metadata__\":{\"k\":3}," + entry("a") + "}", "\1\2", "not strings"},
        };
        for (const auto& [header, data, warning] : cases) {
            const CheckpointPtr file = openBytes(safetensorsBytes(header, data));
            QCOMPARE(file->warnings.size(), 1U);
            VERIFY_CONTAINS(file->warnings[0], warning);
            QCOMPARE(valuesOf(*file->find("a")), (Values{1, 2}));
        }
    }

    void oneBadEntryHidesNoOther()
    {
        const std::vector<std::pair<std::string, std::string>> cases{
            {entry("bad", "2,4", "3"), "expected 3 bytes, found 2"},
            {entry("bad", "4,2"), "data_offsets"},
            {entry("bad", "2,4", "2", "Q7"), "unknown dtype 'Q7'"},
            {entry("bad", "2,4", "-2"), "shape"},
            {entry("bad", "2,4", "4294967296,4294967296,2"), "too large"},
            {entry("bad", "2,4", "3", "F4"), "whole bytes"},
            {entry("bad", "2,102", "100"), "98 of its 100 bytes missing"},
        };
        for (const auto& [bad, cause] : cases) {
            const CheckpointPtr file = openBytes(safetensorsBytes("{" + bad + "," + entry("good") + "}", "\1\2\3\4"));
            VERIFY_CONTAINS(file->find("bad")->unavailable, cause);
            QCOMPARE(valuesOf(*file->find("good")), (Values{1, 2}));
        }
    }

    void sixBitFloatsAreListedAndCopied()
    {
        const TempFolder folder;
        const CheckpointPtr file = openBytes(safetensorsBytes("{" + entry("a", "0,3", "4", "F6_E2M3") + "}", "abc"));
        QVERIFY(!file->tensors[0].damaged && !file->tensors[0].unavailable.empty());
        write(file, folder.path("out.safetensors"));
        QVERIFY(contentOf(folder.path("out.safetensors")).ends_with("abc"));
    }

    void writesTheBytesOfTheOfficialWriter()
    {
        const TempFolder folder;
        for (const char* name : {"dtypes.safetensors", "small.safetensors"}) {
            write(io::openCheckpoint(fixture(name)), folder.path(name));
            QVERIFY(contentOf(folder.path(name)) == contentOf(fixture(name)));
        }
    }

    void randomTensorsSurviveARoundTrip()
    {
        const TempFolder folder;
        std::mt19937 random(4);
        std::vector<Tensor> tensors;
        for (int i = 0; i < 200; ++i) {
            const auto dtype = static_cast<DType>(random() % (static_cast<unsigned>(DType::U8) + 1));
            Tensor layout{.dtype = dtype, .shape = Shape(random() % 5)};
            std::ranges::generate(layout.shape, [&] { return random() % 5; });
            std::string bytes(layout.byteCount(), '\0');
            std::ranges::generate(bytes, [&] { return static_cast<char>(random()); });
            tensors.push_back(tensorOfBytes(dtype, layout.shape, bytes));
            tensors.back().strides = i % 2 == 0 ? Shape() : columnMajorStrides(layout.shape);
        }
        const CheckpointPtr source = makeCheckpoint(tensors);
        write(source, folder.path("out.safetensors"));
        const CheckpointPtr copy = io::openCheckpoint(folder.path("out.safetensors"));
        QVERIFY(copy->warnings.empty());
        for (const Tensor& tensor : source->tensors) {
            const Tensor& written = *copy->find(tensor.name);
            QVERIFY(written.dtype == tensor.dtype && written.shape == tensor.shape);
            QVERIFY(denseBytesOf(written) == denseBytesOf(tensor));
        }
    }

    void nothingIsOverwrittenUnasked()
    {
        const TempFolder folder;
        const std::string input = folder.write("in", contentOf(fixture("small.safetensors")));
        const CheckpointPtr source = io::openCheckpoint(input);
        std::filesystem::create_symlink(input, folder.path("link.safetensors"));
        VERIFY_CONTAINS(errorOf([&] { write(source, folder.path("link.safetensors"), io::Overwrite::Replace); }),
                        "never overwritten");
        VERIFY_CONTAINS(errorOf([&] { write(source, folder.write("old.safetensors", "kept")); }), "already exists");
        QCOMPARE(contentOf(folder.path("old.safetensors")), "kept");
    }

    void aCancelLeavesTheOldFile()
    {
        const TempFolder folder;
        std::stop_source stop;
        stop.request_stop();
        const CheckpointPtr source = io::openCheckpoint(fixture("small.safetensors"));
        QVERIFY_THROWS_EXCEPTION(Cancelled, write(source, folder.write("old.safetensors", "kept"),
                                                  io::Overwrite::Replace, stop.get_token()));
        QCOMPARE(folder.entries(), Names{"old.safetensors"});
        QCOMPARE(contentOf(folder.path("old.safetensors")), "kept");
    }
};

TL_SUITE(SafetensorsTest)

} // namespace tl::test

#include "safetensors_test.moc"
