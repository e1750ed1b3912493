#include "io/base/python_line.h"
#include "io/open/open.h"
#include "model/quant/block_formats.h"
#include "model/reduce/simd_targets.h"
#include "model/tensor/tensor_reader.h"
#include "tests/support/files.h"
#include "tests/support/gguf_file.h"
#include "tests/support/suite.h"

namespace tl::test {

class GgufTest : public QObject {
    Q_OBJECT

    static CheckpointPtr openQuantizedFixture(const std::string& name)
    {
        return io::openCheckpoint(fixture("../quantized/" + name));
    }

    static std::string partBytes(std::uint32_t number, const std::string& tensor, std::uint32_t tensorCount = 3)
    {
        GgufFile part;
        part.set("split.no", number).set("split.count", 3).set("split.tensors.count", tensorCount);
        return part.add(tensor, {2}, {1, 2}).bytes();
    }

private slots:
    void cleanup() { simd::forceTarget(0); }

    void everyInstructionSetDecodesAsGgufPyDoes()
    {
        const CheckpointPtr blocks = openQuantizedFixture("blocks.gguf");
        const CheckpointPtr values = openQuantizedFixture("blocks.safetensors");
        // The package has no decoder for the last two types.
        QCOMPARE(blocks->tensors.size() + 2, blockFormats().size());
        for (const std::int64_t target : simd::supportedTargets()) {
            simd::forceTarget(target);
            for (const Tensor& tensor : blocks->tensors) {
                QCOMPARE(tensor.typeName(), tensor.name);
                QCOMPARE(tensor.shape, (Shape{2, 256}));
                const Values expected = valuesOf(*values->find(tensor.name));
                QVERIFY2(sameValues(valuesOf(tensor), expected), tensor.name.c_str());
                for (const auto& [first, count] : {std::pair(3, 1), {31, 2}, {5, 500}, {256, 33}})
                    QVERIFY2(sameValues(TensorReader(tensor).readValues(first, count),
                                        Values(expected.begin() + first, expected.begin() + first + count)),
                             tensor.name.c_str());
            }
        }
    }

    void oneAndTwoBitsCountFromTheLowestBit()
    {
        GgufFile file;
        const std::string two = file.number<std::uint16_t>(0x4000);
        file.addRaw("one", {128}, 41, two + "\x05" + std::string(15, '\0'));
        file.addRaw("two", {64}, 42, two + "\xE4" + std::string(15, '\0'));
        const CheckpointPtr opened = openBytes(file.bytes());
        QCOMPARE(TensorReader(*opened->find("one")).readValues(0, 4), (Values{2, -2, 2, -2}));
        QCOMPARE(TensorReader(*opened->find("two")).readValues(0, 5), (Values{-2, 0, 2, 4, -2}));
        QCOMPARE(opened->find("one")->listedBytes(), 18U);
    }

    void bothByteOrdersGiveTheSameValues()
    {
        std::vector<CheckpointPtr> opened;
        for (const bool isBigEndian : {false, true}) {
            GgufFile file(isBigEndian);
            file.set("count", 70000).add("plain", {2, 3}, ramp(6)).addQuantized("packed", {2, 32}, noise(64, 1));
            opened.push_back(openBytes(file.addRaw("other", {32}, 3, std::string(20, '\1')).bytes(2)));
            QCOMPARE(opened.back()->metadata.wholeNumberAt("count"), 70000U);
            QCOMPARE(valuesOf(*opened.back()->find("plain")), ramp(6));
            QCOMPARE(opened.back()->find("other")->damaged, isBigEndian);
        }
        QCOMPARE(valuesOf(*opened[0]->find("packed")), valuesOf(*opened[1]->find("packed")));
        VERIFY_CONTAINS(opened[1]->find("other")->unavailable, "Q4_1 in a big-endian file");
    }

    void vocabulariesAreFolded()
    {
        GgufFile file;
        file.setTokens(5000)
            .setRaw("nested", 9, file.arrayHead(9, 1) + file.arrayHead(1, 2) + "\xFF\2")
            .set("last", "x");
        const MetadataNode metadata = openBytes(file.bytes())->metadata;
        const MetadataNode& tokens = *metadata.child("tokenizer.ggml.tokens");
        QCOMPARE(tokens.wholeNumberAt("count"), 5000U);
        QCOMPARE(tokens.child("first")->children.back().text, "t\\xff7");
        QCOMPARE(metadata.child("nested")->children.at(0).children.at(0).text, "-1");
        QCOMPARE(metadata.textAt("last"), "x");
    }

    void oneBadTensorHidesNoOther()
    {
        GgufFile file;
        file.addRaw("new", {32}, 200, "?").addRaw("removed", {32}, 4, "?").addRaw("ragged", {2, 16}, 8, "?");
        file.addRaw("huge", {1ULL << 40, 1ULL << 40}, 8, "?").add("good", {1}, {7}).addRaw("cut", {64}, 8, "?");
        const CheckpointPtr opened = openBytes(file.bytes());
        for (const auto& [name, reason] : {std::pair("new", "200, is unknown"),
                                           {"removed", "removed"},
                                           {"ragged", "no multiple of the 32"},
                                           {"huge", "too large"},
                                           {"cut", "truncated"}}) {
            QVERIFY(opened->find(name)->damaged);
            VERIFY_CONTAINS(opened->find(name)->unavailable, reason);
        }
        QCOMPARE(valuesOf(*opened->find("good")), Values{7});
    }

    void aBadHeaderNamesItsFault()
    {
        const auto refusal = [](const GgufFile& file, std::uint32_t version = 3) {
            return errorOf([&] { openBytes(file.bytes(version)); });
        };
        const GgufFile plain;
        std::string deep;
        for (int level = 0; level < 40; ++level)
            deep += plain.arrayHead(9, 1);
        VERIFY_CONTAINS(refusal(plain, 1), "version");
        VERIFY_CONTAINS(refusal(plain, 0xFFFFFFFF), "version");
        VERIFY_CONTAINS(refusal(GgufFile().set("general.alignment", 24)), "power of two");
        VERIFY_CONTAINS(refusal(GgufFile().setRaw("k", 13, "")), "unknown type 13");
        VERIFY_CONTAINS(refusal(GgufFile().setRaw("k", 9, plain.arrayHead(0, 1ULL << 60))), "claims");
        VERIFY_CONTAINS(refusal(GgufFile().setRaw("k", 9, deep + plain.arrayHead(0, 0))), "arrays inside one another");
    }

    void aCutFileNeverPassesForWhole()
    {
        const std::string whole = GgufFile().setTokens(20).add("a", {8}, ramp(8)).add("b", {8}, ramp(8)).bytes();
        for (std::size_t length = 0; length < whole.size(); ++length) {
            CheckpointPtr opened;
            const bool isRefused = !errorOf([&] { opened = openBytes(whole.substr(0, length)); }).empty();
            QVERIFY(isRefused || (opened->find("b")->damaged && !opened->damage.empty()));
        }
        QCOMPARE(openBytes(whole + std::string(99, '\x80'))->unread.size(), 1U);
    }

    void theFirstPartOrItsFolderOpensASplitModel()
    {
        const TempFolder folder;
        const std::string first = folder.write("m-00001-of-00003.gguf", partBytes(0, "a"));
        const std::string second = folder.write("m-00002-of-00003.gguf", partBytes(1, "b"));
        for (const std::string& path : {first, folder.path()})
            VERIFY_CONTAINS(io::openCheckpoint(path)->damage.at(0).cause(), "m-00003-of-00003.gguf is missing");

        folder.write("m-00003-of-00003.gguf", partBytes(2, "c"));
        const TempFolder elsewhere;
        const CheckpointPtr zipped =
            io::openCheckpoint(elsewhere.write("m.zip", zipBytes({{"m-00001-of-00003.gguf", partBytes(0, "a")},
                                                                  {"m-00002-of-00003.gguf", partBytes(1, "b")},
                                                                  {"m-00003-of-00003.gguf", partBytes(2, "c")}})));
        QVERIFY(zipped->tensors.size() == 3 && zipped->damage.empty());
        for (const std::string& path : {first, folder.path()}) {
            const CheckpointPtr model = io::openCheckpoint(path);
            QCOMPARE(namesOf(allTensors(*model)), (Names{"a", "b", "c"}));
            QVERIFY(model->damage.empty() && model->unread.empty() && model->warnings.empty());
            QCOMPARE(model->files.size(), 3U);
            VERIFY_CONTAINS(io::pythonLine(*model, *model->find("b")), "gguf.GGUFReader(\"" + second);
        }
        QVERIFY(io::openCheckpoint(first)->stamps.contains(second));
        VERIFY_CONTAINS(io::openCheckpoint(second)->warnings.at(0), "only part 2 of 3");
    }

    void partsThatDoNotBelongTogetherAreDamage()
    {
        const TempFolder folder;
        VERIFY_CONTAINS(io::openCheckpoint(folder.write("renamed/m.gguf", partBytes(0, "a")))->damage.at(0).cause(),
                        "part 1 of 3");
        const std::string first = folder.write("m-00001-of-00003.gguf", partBytes(0, "a"));
        folder.write("m-00002-of-00003.gguf", partBytes(2, "c"));
        folder.write("m-00003-of-00003.gguf", partBytes(2, "c", 9));
        const CheckpointPtr model = io::openCheckpoint(first);
        VERIFY_CONTAINS(model->damage.at(0).cause(), "says that it is part 3 of 3");
        VERIFY_CONTAINS(model->damage.at(1).cause(), "another number of tensors");
    }

    void aGgufIsTheModelOfItsFolderOnlyIfItIsAlone()
    {
        const TempFolder folder;
        folder.write("m.gguf", GgufFile().add("w", {1}, {1}).bytes());
        QCOMPARE(namesOf(allTensors(*io::openCheckpoint(folder.path()))), Names{"w"});
        folder.save("vae/x.safetensors", {makeTensor("v", {1}, {2})});
        QCOMPARE(namesOf(allTensors(*io::openCheckpoint(folder.path()))), (Names{"m.w", "vae/x.v"}));
    }

    void aSeparateScaleIsFoldedOnRequest()
    {
        const TempFolder folder;
        GgufFile file;
        file.addRaw("e.weight", {2, 1, 2}, 43, "\x38\x40\x38\x40").add("e.scale", {2}, {3, 5});
        const std::string path = folder.write("m.gguf", file.bytes());
        QCOMPARE(io::openCheckpoint(path)->schemes.size(), 1U);
        const CheckpointPtr folded = io::openCheckpoint(path, {}, io::FolderScope::Model, {QuantizedWeights::Folded});
        QCOMPARE(valuesOf(folded->tensors.at(0)), (Values{3, 6, 5, 10}));
    }
};

TL_SUITE(GgufTest)

} // namespace tl::test

#include "gguf_test.moc"
