#include "tests/compare/compared.h"
#include "tests/compare/sample_tensors.h"
#include "tests/support/suite.h"

namespace tl::test {

/// Names that a saver has dropped, since their weights are tied to those of another.
class TiedNamesTest : public QObject, SampleTensors {
    Q_OBJECT

private slots:
    void aNameThatNeitherFileHasIsNotCountedAsIgnored()
    {
        const CheckpointPtr saved = edited({random("embed", 1), random("norm", 2)}, [](Checkpoint& checkpoint) {
            checkpoint.droppedTies = {{"head", "embed"}, {"output", "embed"}};
        });
        QCOMPARE(compared(saved, saved, {.selection = {.include = {"norm"}}}).ignored, 1U);
        QCOMPARE(compared(saved, saved, {.selection = {.exclude = {"head"}}}).ignored, 0U);
    }

    void aNameThatNeitherFileHasCannotBeSelected()
    {
        const auto saved = [](unsigned embedSeed, unsigned normSeed) {
            return edited({random("embed", embedSeed), random("norm", normSeed)}, [](Checkpoint& checkpoint) {
                checkpoint.droppedTies = {{"head", "embed"}, {"output", "embed"}};
            });
        };
        const Comparison ofHead = compared(saved(1, 2), saved(1, 3), {.selection = {.include = {"head"}}});
        QVERIFY(ofHead.pairs.empty() && ofHead.verdict != Verdict::Identical);
        const Comparison ofRest = compared(saved(1, 2), saved(3, 2), {.selection = {.exclude = {"embed"}}});
        QCOMPARE(ofRest.pairs.size(), 1U);
        QCOMPARE(ofRest.verdict, Verdict::Identical);
    }

    void aNameThatNeitherFileHasCannotStandInForUnpairedTensors()
    {
        const auto saved = [](const char* embedding, unsigned seed) {
            return edited({random(embedding, seed), random("norm", 2)},
                          [&](Checkpoint& checkpoint) { checkpoint.droppedTies = {{"head", embedding}}; });
        };
        const Comparison ofHead = compared(saved("embed", 1), saved("wte", 1), {.selection = {.include = {"head"}}});
        QVERIFY(ofHead.pairs.empty() && ofHead.verdict != Verdict::Identical);
        const Comparison ofRest = compared(saved("embed", 1), saved("wte", 3), {.selection = {.exclude = {"embed"}}});
        QCOMPARE(ofRest.pairs.size(), 1U);
        QCOMPARE(ofRest.ignored, 1U);
        QCOMPARE(compared(saved("embed", 1), saved("wte", 3)).verdict, Verdict::Different);
    }

    void aTieThatBothFilesDroppedIsComparedWhereItsHolderIsNot()
    {
        const auto saved = [](const char* embedding, unsigned seed) {
            return edited({random(embedding, seed), random("decoder.norm", 2)},
                          [&](Checkpoint& checkpoint) { checkpoint.droppedTies = {{"decoder.embed", embedding}}; });
        };
        const CompareOptions ofDecoder{.rootA = "decoder", .rootB = "decoder"};
        QCOMPARE(compared(saved("shared", 1), saved("shared", 3), ofDecoder).verdict, Verdict::Different);
        QCOMPARE(compared(saved("shared", 1), saved("shared", 1), ofDecoder).verdict, Verdict::Identical);

        const CompareOptions byHand{.manualPairs = {{"decoder.embed", "decoder.embed"}}};
        const Comparison renamed = compared(saved("shared", 1), saved("wte", 3), byHand);
        QCOMPARE(renamed.pairs[renamed.firstDivergence.value()].name(), "decoder.embed");
    }

    void aGuessedNameDoesNotPassForAGroup()
    {
        const auto saved = [](unsigned seed) {
            return edited({random("model.embed", 1), random("model.decoder.w", seed)}, [](Checkpoint& checkpoint) {
                checkpoint.droppedTies = {{"decoder.weight", "model.embed"}, {"lm_head.weight", "model.embed"}};
            });
        };
        VERIFY_CONTAINS(errorOf([&] { compared(saved(2), saved(3), {.rootA = "decoder", .rootB = "decoder"}); }),
                        "there is no group named 'decoder', but there is 'model.decoder'");
        const Comparison ofHead = compared(saved(2), saved(3), {.rootA = "lm_head", .rootB = "lm_head"});
        QCOMPARE(ofHead.verdict, Verdict::Identical);
        VERIFY_CONTAINS(ofHead.warnings.at(0), "'lm_head', which is taken to be tied to 'model.embed'");
    }

    void manyGuessedNamesGiveOnePair()
    {
        const auto saved = [](const char* embedding, unsigned seed) {
            return edited({random(embedding, seed), random("norm", 2)}, [&](Checkpoint& checkpoint) {
                for (const char* name : {"decoder.weight", "lm_head.weight", "proj_out.weight"})
                    checkpoint.droppedTies.emplace(name, embedding);
            });
        };
        const auto differingName = [&](const CompareOptions& options) {
            const Comparison comparison = compared(saved("embed", 1), saved("wte", 3), options);
            return comparison.pairs.size() == 2 ? comparison.pairs[comparison.firstDivergence.value()].name() : "";
        };
        QCOMPARE(differingName({}), "lm_head.weight");
        QCOMPARE(differingName({.manualPairs = {{"proj_out.weight", "proj_out.weight"}}}), "proj_out.weight");
    }

    void aDroppedTieIsComparedAndNeverMissing()
    {
        const CheckpointPtr saved = edited({random("net.embed", 1), random("net.norm", 2)}, [](Checkpoint& checkpoint) {
            checkpoint.droppedTies = {{"head", "net.embed"}, {"output", "net.embed"}};
        });
        const auto full = [](unsigned headSeed) {
            return makeCheckpoint({random("net.embed", 1), random("net.norm", 2), random("head", headSeed)});
        };
        for (const Comparison& tied : {compared(full(1), saved), compared(saved, full(1))}) {
            QCOMPARE(tied.verdict, Verdict::Identical);
            QCOMPARE(tied.pairs.size(), 3U);
            QVERIFY(tied.onlyA.empty() && tied.onlyB.empty());
        }
        for (const Comparison& untied : {compared(full(5), saved), compared(saved, full(5))})
            QCOMPARE(untied.pairs[untied.firstDivergence.value()].name(), "head");
        QCOMPARE(compared(saved, saved).pairs.size(), 2U);
        QCOMPARE(compared(saved, makeCheckpoint({random("embed", 1), random("norm", 2)})).pairs.size(), 2U);
    }
};

TL_SUITE(TiedNamesTest)

} // namespace tl::test

#include "tied_names_test.moc"
