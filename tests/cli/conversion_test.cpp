#include "io/open/open.h"
#include "tests/compare/port_dumps.h"
#include "tests/support/files.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"
#include <filesystem>

namespace tl::test {

class ConversionTest : public QObject, PortDumps {
    Q_OBJECT

    TempFolder m_folder;
    const std::string m_output = m_folder.path("out.safetensors");

    static std::vector<Tensor> separate(unsigned seed)
    {
        std::vector<Tensor> tensors{seeded("embed.weight", {10, 8}, seed)};
        for (unsigned layer = 0; layer < 2; ++layer) {
            for (const auto& [module, rows] : {std::pair("q", 8U), {"k", 4U}, {"o", 8U}, {"up", 20U}}) {
                const std::string name = numbered("layers.%1.", layer) + module;
                tensors.push_back(seeded(name + ".weight", {rows, 8}, ++seed));
                tensors.push_back(makeTensor(name + ".bias", {rows}, Values(rows)));
            }
        }
        return tensors;
    }

    /// Fused, transposed, renamed and in F16.
    static std::vector<Tensor> converted(const std::vector<Tensor>& a)
    {
        std::vector<Tensor> tensors{through("tok.weight", a[0]), through("head.weight", a[0])};
        for (unsigned layer = 0; layer < 2; ++layer) {
            for (const unsigned isBias : {0, 1}) {
                const Tensor* own = &a[1 + 8 * layer + isBias];
                const auto add = [&](const char* module, const Tensor& tensor) {
                    tensors.push_back(through(numbered(module, layer) + (isBias != 0 ? ".bias" : ".weight"), tensor,
                                              isBias != 0 ? "" : "t"));
                };
                add("blk.%1.kq", fused("", {own[2], own[0]}, 0));
                add("blk.%1.out", own[4]);
                add("blk.%1.ffn", own[6]);
            }
        }
        for (Tensor& tensor : tensors)
            tensor = makeTensor(tensor.name, tensor.shape, valuesOf(tensor), DType::F16);
        return tensors;
    }

    Outcome exported(Names arguments) const
    {
        std::filesystem::remove(m_output);
        arguments.insert(arguments.begin(), {"export", "-o", m_output});
        return runCli(arguments);
    }

    static std::map<std::string, std::tuple<DType, Shape, std::string>> contentsOf(const std::string& path)
    {
        std::map<std::string, std::tuple<DType, Shape, std::string>> contents;
        const CheckpointPtr checkpoint = io::openCheckpoint(path);
        for (const Tensor& tensor : checkpoint->tensors)
            contents[tensor.name] = {tensor.dtype, tensor.shape, denseBytesOf(tensor)};
        return contents;
    }

private slots:
    void squareMatricesThatBHoldsTransposedGetAWarning()
    {
        const std::vector<Tensor> a{seeded("h.0.q.weight", {16, 16}, 1), seeded("h.1.q.weight", {16, 16}, 2)};
        const std::string b =
            m_folder.save("squares-b", {through("blk.0.wq", a[0], "t"), through("blk.1.wq", a[1], "t")});
        const Names arguments{m_folder.save("squares-a", a), "--like", b};
        const auto with = [&](const Names& flags) {
            Names all = arguments;
            all.insert(all.end(), flags.begin(), flags.end());
            return exported(all).err;
        };
        VERIFY_CONTAINS(with({"--match-values"}), "B holds the transposition of what is written for blk.0.wq");
        QCOMPARE(with({"--layout", "h.{n}.q.weight = blk.{n}.wq | transpose"}), "");
        QCOMPARE(contentsOf(m_output), contentsOf(b));
    }
    void writesTheSameAsAConversionByHand()
    {
        const std::string a = m_folder.save("a", separate(0));
        const std::string b = m_folder.save("b", converted(separate(0)));
        QCOMPARE(exported({a, "--like", b, "--match-values"}).exitCode, 0);
        QVERIFY(contentsOf(m_output) == contentsOf(b));

        // And back, where F16 is widened exactly.
        const std::string half = m_folder.path("half.safetensors");
        QCOMPARE(runCli({"export", a, "--dtype", "f16", "-o", half}).exitCode, 0);
        QCOMPARE(exported({b, "--like", a, "--match-values", "--dtype", "f16"}).exitCode, 0);
        QVERIFY(contentsOf(m_output) == contentsOf(half));
    }

    void savedRulesConvertAnotherCheckpointWithoutB()
    {
        std::vector<Tensor> tensors = separate(0);
        tensors.push_back(seeded("buffer", {3}, 1));
        const std::string a = m_folder.save("a", tensors);
        const std::string rules = m_folder.path("rules.json");
        QCOMPARE(runCli({"diff", a, m_folder.save("b", converted(tensors)), "--match-values", "--save-rules", rules})
                     .exitCode,
                 1);
        tensors = separate(100);
        tensors.push_back(seeded("buffer", {3}, 1));
        const Outcome outcome = exported({m_folder.save("other", tensors), "--rules", rules});
        VERIFY_CONTAINS(outcome.err, "are not written: buffer");
        QVERIFY(contentsOf(m_output) == contentsOf(m_folder.save("expected", converted(tensors))));

        tensors.erase(tensors.begin() + 3);
        VERIFY_CONTAINS(exported({m_folder.save("other", tensors), "--rules", rules}).err, "blk.0.kq.weight");
        QVERIFY(!std::filesystem::exists(m_output));
    }

    void rulesByHandFillAModelWhoseValuesSayNothing()
    {
        const std::vector<Tensor> parts{seeded("h.0.q", {4, 6}, 1), seeded("h.0.k", {2, 6}, 2)};
        const std::string a = m_folder.save("a", parts);
        const Names rules{"--layout", "h.{n}.q = blk.{n} | slice(0, 0:2, 3)",
                          "--layout", "h.{n}.k = blk.{n} | slice(0, 2:3, 3)",
                          "--accept", "h.{*}.q = scale(4)"};
        const std::string expected =
            m_folder.save("expected", {fused("blk.0", {through("", parts[0], "scale(0.25)"), parts[1]}, 0, 2)});
        for (Names arguments : {Names{a}, Names{a, "--like", m_folder.save("b", {seeded("blk.0", {6, 6}, 3)})}}) {
            arguments.insert(arguments.end(), rules.begin(), rules.end());
            QCOMPARE(exported(arguments).err, "");
            QVERIFY(contentsOf(m_output) == contentsOf(expected));
        }
    }

    void whatCannotBeSuppliedStopsTheExportByName()
    {
        const Tensor table = seeded("table", {10, 4}, 1);
        const Tensor padded = fused("table", {table, makeTensor("", {6, 4}, Values(24))}, 0);
        const std::string a = m_folder.save("a", {table, seeded("codes", {4}, 2), seeded("x", {50}, 3)});
        const std::string b = m_folder.save(
            "b", {padded, makeTensor("codes", {4}, ramp(4), DType::I8), seeded("y", {50}, 4), seeded("new", {3}, 5)});
        const Outcome refused = exported({a, "--like", b, "--match-values"});
        QCOMPARE(refused.exitCode, 2);
        for (const char* part : {"37.5% of table", "codes (its I8", "y (only its shape", "new"})
            VERIFY_CONTAINS(refused.err, part);
        QVERIFY(!std::filesystem::exists(m_output));

        VERIFY_CONTAINS(exported({a, "--like", b, "--allow-missing"}).err, "filled with zeros: 37.5% of table");
        QVERIFY(contentsOf(m_output) == contentsOf(m_folder.save("expected", {padded})));
    }

    void aFusedTensorIsNeverWrittenShortOrOverlapping()
    {
        const std::string a = m_folder.save("a", {seeded("q", {4, 3}, 1), seeded("k", {4, 3}, 2)});
        const auto errorWith = [&](const std::string& rule) {
            return exported({a, "--layout", "q = qk | slice(0, 0:4)", "--layout", rule}).err;
        };
        VERIFY_CONTAINS(errorWith("v = qk | slice(0, 4:8)"), "cannot supply qk (no tensor is there for 'v = qk");
        VERIFY_CONTAINS(errorWith("k = qk | slice(0, 0:4)"), "the parts of 'qk' overlap");
        VERIFY_CONTAINS(errorWith("k = qk | slice(0, 3:7)"), "k goes to slice(0, 3:7)");
        QVERIFY(!std::filesystem::exists(m_output));
    }

    void twoTensorsForOnePlaceMustBeEqualInEveryValue()
    {
        Values values(10'000, 1.0);
        const Tensor q = makeTensor("q", {100, 100}, values);
        const std::string equal = m_folder.save("equal", {q, makeTensor("k", {100, 100}, values)});
        values[4321] = 2;
        const std::string nearly = m_folder.save("nearly", {q, makeTensor("k", {100, 100}, values)});
        VERIFY_CONTAINS(exported({nearly, "--layout", "q = w", "--layout", "k = w"}).err, "the parts of 'w' overlap");
        QCOMPARE(exported({equal, "--layout", "q = w", "--layout", "k = w"}).exitCode, 0);
    }

    void aTemplateThatHasOtherValuesInOneTensorGetsAWarning()
    {
        const std::vector<Tensor> a{seeded("big", {30, 4}, 1), seeded("square", {6, 6}, 2)};
        const std::string b = m_folder.save("b", {a[0], through("square", a[1], "t")});
        VERIFY_CONTAINS(exported({m_folder.save("a", a), "--like", b}).err, "other values than are written for square");
    }

    void integersAreConvertedOnlyIfTheyFit()
    {
        const std::string b = m_folder.save("b", {makeTensor("ids", {2}, {-3, 100}, DType::I8)});
        QCOMPARE(exported({m_folder.save("a", {makeTensor("ids", {2}, {-3, 100}, DType::I64)}), "--like", b}).exitCode,
                 0);
        QVERIFY(contentsOf(m_output) == contentsOf(b));
        VERIFY_CONTAINS(exported({m_folder.save("a", {makeTensor("ids", {2}, {1, 200}, DType::I64)}), "--like", b}).err,
                        "tensor 'ids': it has a value that I8 cannot hold");
        QVERIFY(!std::filesystem::exists(m_output));
    }

    void theOtherCheckpointIsAnInput()
    {
        const std::string a = m_folder.save("a", {makeTensor("x", {2}, {1, 1e9})});
        const std::string b = m_folder.save("b.safetensors", {makeTensor("x", {2}, {0, 0}, DType::F16)});
        VERIFY_CONTAINS(runCli({"export", a, "--like", b, "-o", b, "--force"}).err, "input");
        VERIFY_CONTAINS(exported({a, "--like", b}).err, "overflows in 'x'");
        VERIFY_CONTAINS(exported({a, "--match-values"}).err, "need a checkpoint to be like");
    }
};

TL_SUITE(ConversionTest)

} // namespace tl::test

#include "conversion_test.moc"
