#include "io/base/json/unfold.h"
#include "io/open/open.h"
#include "model/compare/pairing.h"
#include "model/reduce/cpu_reducer.h"
#include "tests/compare/compared.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"
#include "views/compare/pair_browser.h"
#include "views/models/metadata_model.h"
#include "views/models/pair_table_model.h"
#include "views/models/problem_model.h"
#include "views/models/tensor_tree_model.h"

#include <QAbstractItemModelTester>
#include <QLineEdit>
#include <QTreeView>

namespace tl::test {

class ItemModelsTest : public QObject {
    Q_OBJECT

    static DocumentPtr documentOf(const std::string& name)
    {
        const CheckpointPtr checkpoint = io::openCheckpoint(fixture(name));
        return std::make_shared<Document>(checkpoint, io::unfoldJsonStrings(checkpoint->metadata));
    }

private slots:
    void theTensorTreeKeepsQtsRules()
    {
        TensorTreeModel model(documentOf("special.pt"));
        const QAbstractItemModelTester tester(&model);
        const QPersistentModelIndex kept = model.index(0, 0);
        const QString name = kept.data().toString();
        model.addDigests({{.index = 0, .summary = Summary{.count = 6, .nan = 2}}});
        for (int column = 0; column < model.columnCount(); ++column)
            model.sort(column, Qt::DescendingOrder);
        QCOMPARE(kept.data().toString(), name);
        QCOMPARE(model.rowAt({}).rollup.nan, 2U);
        model.setFilter(TensorFilter("nested"));
        QCOMPARE(model.rowAt({}).rollup.totals.elements, 9U);
        model.setFlat(true);
        QCOMPARE(model.rowCount(), 2);
    }

    void metadataMarksWhatWeightsOnlyRefuses()
    {
        MetadataModel model(documentOf("objects.pt"));
        const QAbstractItemModelTester tester(&model);
        const QModelIndexList found =
            model.match(model.index(0, 0), Qt::DisplayRole, "posix.system", 1, Qt::MatchRecursive);
        VERIFY_CONTAINS(found.value(0).siblingAtColumn(MetadataModel::Value).data().toString(), "weights_only");
    }

    void problemsComeFewestFirst()
    {
        ProblemModel model;
        const QAbstractItemModelTester tester(&model);
        model.add({}, {{"many", Finding::Kind::Nan, 500, Shape{0}}});
        model.add({Error("cut", "file", "lost")}, {{"few", Finding::Kind::Inf, 1, Shape{3}}});
        QCOMPARE((Names{model.tensorNameAt(0), model.tensorNameAt(1), model.tensorNameAt(2)}),
                 (Names{"lost", "few", "many"}));
    }

    void unpairedTensorsStandAmongThePairs()
    {
        const auto side = [](const char* own) {
            return makeCheckpoint({makeTensor(own, {1}, {1}), makeTensor("x", {1}, {1})});
        };
        Comparison comparison = pairTensors(side("a"), side("b"), {});
        PairTableModel model;
        model.reset(PairTableModel::Content(comparison));
        const QAbstractItemModelTester tester(&model);
        Progress progress;
        CpuReducer cpu;
        evaluate(comparison, cpu, progress, {},
                 [&](std::size_t position, const TensorPair& pair) { model.addMeasured({{position, pair}}); });
        model.setJudged(std::make_shared<Comparison>(comparison));
        QStringList statuses;
        for (int row = 0; row < model.rowCount(); ++row)
            statuses.append(model.index(row, PairTableModel::Status).data().toString());
        QCOMPARE(statuses, (QStringList{"only in A", "only in B", "identical"}));
    }

    void pairsAreFilteredAsTensorsAreAndSorted()
    {
        const CheckpointPtr a = makeCheckpoint({makeTensor("h.10.Out", {1}, {1}), makeTensor("h.2.out", {1}, {1}),
                                                makeTensor("h.3.gate", {1}, {1}), makeTensor("lone", {1}, {1})});
        const CheckpointPtr b = makeCheckpoint({makeTensor("h.10.Out", {1}, {1}, DType::BF16),
                                                makeTensor("h.2.out", {1}, {3}), makeTensor("h.3.gate", {1}, {NAN})});
        PairTableModel model;
        model.reset(PairTableModel::Content(compared(a, b)));
        const PairBrowser browser(&model);
        auto* table = browser.findChild<QTreeView*>();
        const auto listed = [&](const char* query) {
            browser.findChild<QLineEdit*>()->setText(query);
            QStringList names;
            for (int row = 0; row < table->model()->rowCount(); ++row)
                names.append(table->model()->index(row, PairTableModel::Name).data().toString());
            return names.join(' ');
        };
        QCOMPARE(listed("OUT"), "h.10.Out h.2.out");
        QCOMPARE(listed("h.?.* -gate"), "h.2.out");
        QCOMPARE(listed("only in A"), "lone");
        QCOMPARE(listed("out -identical"), "h.2.out");
        QCOMPARE(listed("dtype:bf16"), "h.10.Out");
        QCOMPARE(listed("is:nan"), "h.3.gate");

        table->sortByColumn(PairTableModel::Name, Qt::AscendingOrder);
        QCOMPARE(listed(""), "h.2.out h.3.gate h.10.Out lone");
        table->sortByColumn(PairTableModel::RelL2, Qt::DescendingOrder);
        QCOMPARE(listed(""), "h.3.gate lone h.2.out h.10.Out");
        table->sortByColumn(PairTableModel::Position, Qt::DescendingOrder);
        QCOMPARE(listed("-gate"), "lone h.2.out h.10.Out");
        table->sortByColumn(PairTableModel::Position, Qt::AscendingOrder);
        QCOMPARE(listed("-gate"), "h.10.Out h.2.out lone");
    }

    void aPairOfTwoShapesSortsAmongTheWorst()
    {
        const CheckpointPtr a = makeCheckpoint({makeTensor("off", {1}, {1}), makeTensor("reshaped", {1}, {1})});
        const CheckpointPtr b = makeCheckpoint({makeTensor("off", {1}, {2}), makeTensor("reshaped", {2}, {1, 1})});
        PairTableModel model;
        model.reset(PairTableModel::Content(compared(a, b)));
        model.sort(PairTableModel::RelL2, Qt::DescendingOrder);
        QCOMPARE(model.index(0, PairTableModel::Name).data().toString(), "reshaped");
        model.sort(PairTableModel::Cosine, Qt::AscendingOrder);
        QCOMPARE(model.index(0, PairTableModel::Name).data().toString(), "reshaped");
    }

    void anUnpairedTensorSortsAmongTheWorst()
    {
        const CheckpointPtr a = makeCheckpoint({makeTensor("lone", {1}, {1}), makeTensor("off", {1}, {1})});
        PairTableModel model;
        model.reset(PairTableModel::Content(compared(a, makeCheckpoint({makeTensor("off", {1}, {2})}))));
        for (const int column : {PairTableModel::Status, PairTableModel::RelL2, PairTableModel::Cosine}) {
            model.sort(column, column == PairTableModel::Cosine ? Qt::AscendingOrder : Qt::DescendingOrder);
            QCOMPARE(model.index(0, PairTableModel::Name).data().toString(), "lone");
        }
    }

    void theSelectionStaysOnItsPairWhileRowsMove()
    {
        const auto dump = [](double first, double second) {
            return makeCheckpoint({makeTensor("a", {1}, {first}), makeTensor("b", {1}, {second})});
        };
        Comparison comparison = pairTensors(dump(1, 1), dump(1, 5), {});
        PairTableModel model;
        model.reset(PairTableModel::Content(comparison));
        const QAbstractItemModelTester tester(&model);
        PairBrowser browser(&model);
        auto* table = browser.findChild<QTreeView*>();
        auto* filter = browser.findChild<QLineEdit*>();
        table->sortByColumn(PairTableModel::RelL2, Qt::DescendingOrder);
        browser.select(1);
        QCOMPARE(table->currentIndex().row(), 1);

        Progress progress;
        CpuReducer cpu;
        evaluate(comparison, cpu, progress, {});
        model.addMeasured({{0, comparison.pairs[0]}, {1, comparison.pairs[1]}});
        QCOMPARE(table->currentIndex().row(), 0);
        QCOMPARE(browser.currentPosition(), 1);

        filter->setText("identical");
        QCOMPARE(model.rowCount(), 1);
        QCOMPARE(browser.currentPosition(), 0);
        filter->clear();
        QCOMPARE(model.positionAt(table->currentIndex()), 1);

        filter->setText("-identical");
        browser.select(0);
        QCOMPARE(browser.currentPosition(), 1);
        browser.reveal(0);
        QCOMPARE(filter->text(), "");
        QCOMPARE(model.positionAt(table->currentIndex()), 0);
        QVERIFY(table->isColumnHidden(PairTableModel::Rmse));
    }
};

TL_SUITE(ItemModelsTest)

} // namespace tl::test

#include "item_models_test.moc"
