#include "io/documents/comparison_report.h"
#include "model/tensor/computed_source.h"
#include "tests/compare/compared.h"
#include "tests/compare/sample_tensors.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"

namespace tl::test {

/// Pairs that seem to agree, where "identical" or "close" would claim too much.
class AllClearTest : public QObject, SampleTensors {
    Q_OBJECT

    static Tensor failingOnRead(const std::string& name, const Shape& shape)
    {
        Tensor tensor = computedTensor(DType::F32, shape, {memorySource("", "memory")}, [](const CacheScope&) {
            return [](std::uint64_t, std::size_t, std::byte*) { throw Error("the stream is corrupt"); };
        });
        tensor.name = name;
        return tensor;
    }

    static Tensor integers(const std::string& name, const std::vector<std::int64_t>& values)
    {
        Tensor tensor = tensorOfBytes(DType::I64, {values.size()},
                                      {reinterpret_cast<const char*>(values.data()), values.size() * 8});
        tensor.name = name;
        return tensor;
    }

private slots:
    void aCastThatRuinsValuesIsAChange()
    {
        const auto afterCast = [](const std::string& name, double size, DType dtype) {
            const Tensor wide = random(name, 1, size);
            return compared({random("a." + name, 2), wide},
                            {random("a." + name, 2), makeTensor(name, wide.shape, valuesOf(wide), dtype)});
        };
        for (const std::string name : {"weight", "variance"}) {
            const VerdictText text = verdictText(afterCast(name, 1e-10, DType::F16));
            VERIFY_CONTAINS(text.cause + text.figures, "cast turns 576 values into zero");
            QCOMPARE(afterCast(name, 1e-10, DType::F16).verdict, Verdict::Different);
            QCOMPARE(afterCast(name, 1e6, DType::F16).verdict, Verdict::Different);
        }
        QCOMPARE(afterCast("weight", 1e4, DType::F8E4M3).pairs[1].status, PairStatus::Changed);
        QCOMPARE(afterCast("weight", 0.02, DType::F8E4M3).pairs[1].status, PairStatus::Cast);
        QCOMPARE(afterCast("weight", 1e-10, DType::BF16).pairs[1].status, PairStatus::Cast);
        const Tensor halfTiny = makeTensor("weight", {4}, {1, 1e-9, 2, 1e-9});
        QCOMPARE(compared({halfTiny}, {makeTensor("weight", {4}, {1, 0, 2, 0}, DType::F16)}).verdict,
                 Verdict::Different);
    }

    void roundingOnceOrByWayOfF32IsACast()
    {
        const Tensor wide = makeTensor("weight", {1}, {1 + 0x1p-8 + 0x1p-45}, DType::F64);
        const auto statusOf = [&](double narrow) {
            return compared({wide}, {makeTensor("weight", {1}, {narrow}, DType::BF16)}).pairs[0].status;
        };
        QCOMPARE(statusOf(1 + 0x1p-7), PairStatus::Cast);
        QCOMPARE(statusOf(1), PairStatus::Cast);
        QCOMPARE(statusOf(1 + 0x1p-6), PairStatus::Changed);
    }

    void aToleranceMustBeANumber()
    {
        for (const double bad : {double{NAN}, HUGE_VAL, -1.0}) {
            VERIFY_CONTAINS(errorOf([&] { compared({random("x", 1)}, {random("x", 2)}, {.atol = bad}); }), "atol");
            VERIFY_CONTAINS(errorOf([&] { compared({random("x", 1)}, {random("x", 2)}, {.rtol = bad}); }), "rtol");
        }
        const Tensor high = makeTensor("x", {1}, {1.5e308}, DType::F64);
        QCOMPARE(compared({high}, {makeTensor("x", {1}, {-1.5e308}, DType::F64)}, {.atol = 1}).verdict,
                 Verdict::Different);
    }

    void largeIntegersDifferByOne()
    {
        constexpr std::int64_t large = std::int64_t{1} << 61;
        const Tensor mask = makeTensor("mask", {2}, {1, 0});
        for (const CompareOptions& options :
             std::vector<CompareOptions>{{}, {.atol = 0.5, .rtol = 0}, {.mask = "mask"}}) {
            const Comparison comparison =
                compared({integers("ids", {-large, 5}), mask}, {integers("ids", {1 - large, 5}), mask}, options);
            QCOMPARE(comparison.verdict, Verdict::Different);
            QCOMPARE(comparison.pairs[0].metrics->maxAbs, 1.0);
        }
        QVERIFY(!compared({integers("ids", {large, 1, 2, 3})}, {integers("ids", {large + 1, 1, 2, 3})}).pairs[0].cause);
        const Tensor rounded = makeTensor("ids", {1}, {0x1p61}, DType::F64);
        QCOMPARE(compared({integers("ids", {large + 3})}, {rounded}).pairs[0].metrics->maxAbs, 3.0);
        QCOMPARE(compared({integers("ids", {large})}, {rounded}).verdict, Verdict::Identical);
    }

    void aMaskThatHidesEverythingIsInconclusive()
    {
        for (const double hidden : {0.0, -1e9}) {
            const Tensor mask = makeTensor("mask", {side}, Values(side, hidden));
            const Comparison comparison = compared({mask, random("x", 1)}, {mask, random("x", 2)}, {.mask = "mask"});
            QCOMPARE(comparison.verdict, Verdict::Drift);
            QCOMPARE(verdictText(comparison).headline, "Inconclusive");
            QCOMPARE(verdictText(comparison).cause, "The mask 'mask' hides every value of 1 pair.");
        }
    }

    void anAdditiveMaskKeepsItsZeros()
    {
        const Tensor mask = makeTensor("mask", {2}, {0, -HUGE_VAL});
        const auto against = [&](const Values& b) {
            return compared({mask, makeTensor("x", {2, 2}, {1, 2, 3, 4})}, {mask, makeTensor("x", {2, 2}, b)},
                            {.mask = "mask"});
        };
        QCOMPARE(against({1, 2, 9, 9}).verdict, Verdict::Identical);
        QCOMPARE(against({1, 9, 3, 4}).verdict, Verdict::Different);
        VERIFY_CONTAINS(against({1, 2, 3, 4}).warnings.at(0), "taken as additive");
    }

    void integersAloneDoNotVouchForUnpairedFloats()
    {
        const Tensor ids = integers("ids", {1, 2});
        const Comparison comparison = compared({ids, random("x", 1)}, {ids, random("y", 2)});
        QCOMPARE(comparison.verdict, Verdict::Drift);
        QCOMPARE(comparison.doubts, Names{"no float tensor was compared, while 2 found no partner"});
        QCOMPARE(compared({ids}, {ids}).verdict, Verdict::Identical);
    }

    void theGatesFailTooFewPairsAndOtherShapes()
    {
        const std::vector<Tensor> four{random("a", 1), random("b", 2), random("c", 3), random("d", 4)};
        QCOMPARE(compared(four, {four[0]}, {.minPaired = 0.25}).verdict, Verdict::Identical);
        const Comparison few = compared(four, {four[0]}, {.minPaired = 0.3});
        QCOMPARE(few.verdict, Verdict::Different);
        QCOMPARE(verdictText(few).headline, "Different: too few tensors have a partner");
        QCOMPARE(verdictText(few).cause, "The pairs cover 1 of A's 4 tensors, but 30% are required.");

        const Tensor wide = makeTensor("x", {2, 3}, {0, 1, 2, 3, 4, 5});
        const Tensor tall = makeTensor("x", {3, 2}, {0, 3, 1, 4, 2, 5});
        VERIFY_CONTAINS(verdictText(compared({wide}, {tall})).cause, "1 pair needed a layout");
        for (const Tensor& other : {tall, makeTensor("x", {1, 2, 3}, ramp(6))}) {
            QCOMPARE(compared({wide}, {other}).verdict, Verdict::Identical);
            QCOMPARE(compared({wide}, {other}, {.sameShapes = true}).verdict, Verdict::Different);
        }
    }

    void whatWasNotReadWithholdsTheAllClear()
    {
        const auto withUnread = [](const Unread& entry, const CompareOptions& options = {}, unsigned seed = 1) {
            const auto add = [&](Checkpoint& checkpoint) { checkpoint.unread.push_back(entry); };
            return compared(makeCheckpoint({random("x", 1)}), edited({random("x", seed)}, add), options);
        };
        const Unread part{Unread::Kind::Part, "extra.gguf", "unknown format"};
        const Comparison comparison = withUnread(part);
        QCOMPARE(comparison.verdict, Verdict::Drift);
        const VerdictText text = verdictText(comparison);
        QCOMPARE(text.headline, "Inconclusive");
        QCOMPARE(text.cause, "Not all was read (in B, extra.gguf: unknown format).");
        VERIFY_CONTAINS(text.figures, "As for the rest, every value is equal in 1 pair.");
        VERIFY_CONTAINS(io::comparisonHtml(comparison), "<li>in B, extra.gguf: unknown format");
        VERIFY_CONTAINS(io::comparisonCsv(comparison), "\n,,unread,,,,,,,\"in B, extra.gguf: unknown format\"\n");
        QCOMPARE(withUnread(part, {}, 2).verdict, Verdict::Different);
        QCOMPARE(withUnread(part, {.selection = {.exclude = {"*.gguf"}}}).verdict, Verdict::Identical);
        QCOMPARE(withUnread({Unread::Kind::Array, "depth", "masked array"}).verdict, Verdict::Drift);
        const Comparison modelOnly = withUnread({Unread::Kind::BesideModel, "optimizer.pt"});
        QCOMPARE(modelOnly.verdict, Verdict::Identical);
        VERIFY_CONTAINS(verdictText(modelOnly).cause, "not counting 1 file beside the model (optimizer.pt).");

        const auto cut = [](Checkpoint& checkpoint) { checkpoint.damage.emplace_back("the end is cut off"); };
        QCOMPARE(compared(edited({random("x", 1)}, cut), makeCheckpoint({random("x", 1)})).verdict, Verdict::Drift);
        const Tensor meta{.name = "m", .dtype = DType::F32, .shape = {2}, .unavailable = "it has no data"};
        QCOMPARE(compared({random("x", 1), meta}, {random("x", 1)}).doubts.size(), 1U);
        QCOMPARE(compared({random("x", 1), meta}, {random("x", 1), meta}).doubts, Names{"1 pair could not be read"});
    }

    void oneBadTensorLosesNothingElse()
    {
        const std::vector<Tensor> a{random("x", 1), random("y", 2)};
        const Comparison unreadable = compared(a, {a[0], failingOnRead("y", {side, side})});
        QCOMPARE(unreadable.verdict, Verdict::Drift);
        QCOMPARE(unreadable.pairs[1].status, PairStatus::Unreadable);

        const Comparison reshaped = compared(a, {a[0], failingOnRead("y", {side * side})});
        QCOMPARE(reshaped.pairs[0].status, PairStatus::Identical);
        QCOMPARE(reshaped.pairs[1].error.value().tensor(), "y");

        const Comparison byValue =
            compared(a, {failingOnRead("p", {side, side}), random("q", 2)}, {.matchValues = true});
        QCOMPARE(byValue.pairs.at(0).name(), "y");
        QCOMPARE(byValue.verdict, Verdict::Drift);
        QCOMPARE(byValue.errors.at(0).tensor(), "p");

        const Comparison unmasked =
            compared({a[0], failingOnRead("mask", {side})}, {a[1], random("x", 3)}, {.mask = "mask"});
        QCOMPARE(unmasked.verdict, Verdict::Different);
        VERIFY_CONTAINS(unmasked.warnings.at(0), "nothing is masked");
    }

    void aRecordedPrecisionIsUsedOrWarnedOf()
    {
        const auto noting = [](const std::string& precision) {
            const auto note = [&](Checkpoint& checkpoint) {
                checkpoint.metadata.children.push_back({.key = std::string(precisionKey), .text = precision});
            };
            return compared(makeCheckpoint({random("x", 1)}), edited({random("x", 1)}, note));
        };
        QCOMPARE(noting("torch.float16").precision, Precision::F16);
        QCOMPARE(noting("BF16").warnings, Names());
        VERIFY_CONTAINS(noting("int4").warnings.at(0), "B notes its precision as 'int4'");
    }

    void oneTinyValueDoesNotRuinACast()
    {
        QCOMPARE(compared({makeTensor("weight", {3}, {1e-9, 1, 2})}, {makeTensor("weight", {3}, {0, 1, 2}, DType::F16)})
                     .verdict,
                 Verdict::Close);
    }

    void anOverflowIsBlamedOnTheDtypeThatWasUsed()
    {
        Values values(side, 1);
        values[0] = 1e6;
        const Comparison comparison =
            compared({makeTensor("x", {side}, values)}, {makeTensor("x", {side}, values, DType::F16)});
        VERIFY_CONTAINS(comparison.pairs[0].remarks(), "rounded to F16");
    }

    void aScalarDoesNotVouchForUnpairedFloats()
    {
        const Tensor loss = makeTensor("loss", {}, {0.5});
        QCOMPARE(compared({loss, random("x", 1)}, {loss, random("y", 2)}).verdict, Verdict::Drift);
    }

    void plainValuesThatDifferAreNamed()
    {
        const auto atEpoch = [](const char* epoch) {
            return edited({random("x", 1)}, [&](Checkpoint& checkpoint) {
                checkpoint.metadata.children.push_back({"epoch", MetadataNode::Kind::Number, epoch});
            });
        };
        VERIFY_CONTAINS(compared(atEpoch("3"), atEpoch("4")).warnings.at(0), "verdict: epoch");
        QCOMPARE(compared(atEpoch("3"), atEpoch("3")).warnings, Names());
    }

    void aSavedAdapterPairsWithTheLiveOne()
    {
        const Comparison comparison =
            compared({random("q.lora_A.weight", 1), random("q.lora_B.weight", 2)},
                     {random("q.lora_A.default.weight", 1), random("q.lora_B.default.weight", 2)});
        QCOMPARE(comparison.pairs.size(), 2U);
        QCOMPARE(comparison.verdict, Verdict::Identical);
    }

    void aSavedHeadPairsWithItsTrainedCopy()
    {
        const std::string head = "base_model.model.score.";
        const std::vector live{random(head + "original_module.weight", 1),
                               random(head + "modules_to_save.default.weight", 2)};
        QCOMPARE(compared({random(head + "weight", 1)}, live).verdict, Verdict::Different);
        QCOMPARE(compared({random(head + "weight", 2)}, live).verdict, Verdict::Identical);
        QCOMPARE(compared({random("score.weight", 1)}, live).verdict, Verdict::Identical);
    }
};

TL_SUITE(AllClearTest)

} // namespace tl::test

#include "all_clear_test.moc"
