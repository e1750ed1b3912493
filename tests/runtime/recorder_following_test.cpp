#include "io/open/open.h"
#include "model/tensor/decode.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"
#include <sys/stat.h>
#include <tensorloupe/recorder.h>

namespace tl::test {

class RecorderFollowingTest : public QObject {
    Q_OBJECT

    using Type = tensorloupe::DType;

    static std::string refusalOf(const std::string& reference)
    try {
        const tensorloupe::HookRecorder recorder({.follow = reference});
        return "none";
    } catch (const std::runtime_error& error) {
        return error.what();
    }

private slots:
    void recordsItsOwnValuesAndHandsBackTheReferences()
    {
        const TempFolder folder;
        const std::string reference =
            folder.save("reference.safetensors",
                        {makeTensor("x", {1, 2, 3}, ramp(6)), makeTensor("other shape", {2}, {1, 2}),
                         makeTensor("ids", {2}, {-1, 300}, DType::I64), makeTensor("large", {1}, {300}, DType::I64)});
        tensorloupe::HookRecorder recorder({.follow = reference});
        std::array<double, 6> byColumns{9, 9, 9, 9, 9, 9};
        std::array<std::int16_t, 2> ids{};
        QVERIFY(recorder.follow("x", byColumns.data(), Type::F64, {2, 3}, {1, 2}));
        QVERIFY(recorder.follow("ids", ids.data(), Type::I16, {2}));
        QVERIFY(!recorder.follow("large", ids.data(), Type::U8, {1}));
        QVERIFY(!recorder.follow("other shape", byColumns.data(), Type::F64, {3}));
        QVERIFY(!recorder.follow("absent", byColumns.data(), Type::F64, {3}));
        QCOMPARE(byColumns, (std::array<double, 6>{0, 3, 1, 4, 2, 5}));
        QCOMPARE(ids, (std::array<std::int16_t, 2>{-1, 300}));
        QVERIFY_THROWS_EXCEPTION(std::runtime_error, recorder.write(reference));

        recorder.write(folder.path("port.safetensors"));
        const CheckpointPtr dump = io::openCheckpoint(folder.path("port.safetensors"));
        QCOMPARE(valuesOf(*dump->find("x")), Values(6, 9));
        QVERIFY(dump->find("x")->isFollowed && !dump->find("absent")->isFollowed);
        QCOMPARE(dump->warnings.size(), 3U);
        VERIFY_CONTAINS(dump->warnings[1], "in another shape: other shape.");
    }

    void roundsAsTheEngineDoesButKeepsFiniteValuesFinite()
    {
        for (const auto& [type, dtype] : {std::pair(Type::BF16, DType::BF16),
                                          {Type::F16, DType::F16},
                                          {Type::F8E4M3, DType::F8E4M3},
                                          {Type::F8E5M2, DType::F8E5M2}}) {
            const auto stored = [type = type](double value) {
                std::array<char, 2> element{};
                tensorloupe::detail::storeFloat(value, type, element.data());
                return tensorloupe::detail::toDouble(type, element.data());
            };
            int turn = 0;
            for (const double value : noise(3000, 1)) {
                // Values with few bits fall on ties.
                const double scaled = std::ldexp(std::round(value * (turn % 2 == 0 ? 16 : 4096)) / 4096, 6 - turn % 31);
                QCOMPARE(stored(scaled), roundTo(dtype, scaled));
                ++turn;
            }
            QVERIFY(std::isfinite(stored(-FLT_MAX)) && stored(-FLT_MAX) <= -448 && std::isnan(stored(NAN)));
        }
    }

    void readsNamesAsOtherWritersEscapeThem()
    {
        const TempFolder folder;
        const std::string header = " { \"__metadata__\": {\"a\": [1e-3, null, {}]}, \"\\u00e9\\ud83d\\ude00\\/\\n\" : "
                                   "{\"shape\": [ ], \"data_offsets\": [0, 1], \"dtype\": \"U8\", \"more\": true} } ";
        tensorloupe::HookRecorder recorder({.follow = folder.write("r", safetensorsBytes(header, "\7"))});
        std::uint8_t value = 0;
        QVERIFY(recorder.follow("é😀/\n", &value, Type::U8, {}));
        QCOMPARE(value, 7);
    }

    void refusesADamagedReferenceAndSaysWhy()
    {
        const TempFolder folder;
        const auto entry = [](const std::string& name, const std::string& shape, const std::string& offsets) {
            return '"' + name + "\":{\"dtype\":\"F32\",\"shape\":[" + shape + "],\"data_offsets\":[" + offsets + "]}";
        };
        const std::string good = entry("x", "2", "0,8");
        const std::string goodAnd = good + ',';
        for (const auto& [members, cause] : std::vector<std::pair<std::string, std::string>>{
                 {entry("x", "3", "0,12"), "\"x\": its data lies outside the file"},
                 {entry("x", "1", "0,8"), "not as long as its shape"},
                 {entry("x", "4611686018427387904,4", "0,0"), "not as long as its shape"},
                 {entry("x", "-2", "0,8"), "impossible"},
                 {goodAnd + good, "\"x\" twice"},
                 {goodAnd + entry("y", "1", "4,8"), "\"y\": its data overlaps"},
                 {goodAnd, "damaged at byte"},
                 {"\"__metadata__\":" + std::string(100'000, '['), "damaged at byte"}}) {
            const std::string path = folder.write("r", safetensorsBytes('{' + members + '}', std::string(8, '\0')));
            VERIFY_CONTAINS(refusalOf(path), path);
            VERIFY_CONTAINS(refusalOf(path), cause);
        }
        VERIFY_CONTAINS(refusalOf(fixture("bare.pt")), "is not safetensors");
        VERIFY_CONTAINS(refusalOf(folder.write("empty", "")), "cut short");
        VERIFY_CONTAINS(refusalOf(folder.path("absent")), "No such file");
        QCOMPARE(::mkfifo(folder.path("pipe").c_str(), 0600), 0);
        VERIFY_CONTAINS(refusalOf(folder.path("pipe")), "must be one safetensors file");
    }
};

TL_SUITE(RecorderFollowingTest)

} // namespace tl::test

#include "recorder_following_test.moc"
