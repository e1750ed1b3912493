#include "model/browse/fuzzy_match.h"
#include "model/browse/name_tree.h"
#include "model/browse/tensor_filter.h"
#include "model/tensor/selection.h"
#include "tests/support/suite.h"
#include "tests/support/tensors.h"

namespace tl::test {

class BrowseTest : public QObject {
    Q_OBJECT

    static CheckpointPtr named(const Names& names)
    {
        std::vector<Tensor> tensors;
        for (const std::string& name : names)
            tensors.push_back(makeTensor(name, {1}, {1}, name.ends_with("bias") ? DType::BF16 : DType::F32));
        return makeCheckpoint(tensors);
    }

    static std::string outline(const NameTree& tree, NameTree::NodeId id = NameTree::root)
    {
        std::string text;
        for (const NameTree::NodeId child : tree[id].children) {
            text +=
                (text.empty() ? "" : " ") + std::string(tree[child].label) + (tree[child].tensor != nullptr ? "*" : "");
            text += tree[child].children.empty() ? "" : "(" + outline(tree, child) + ")";
        }
        return text;
    }

private slots:
    void aFuzzyQueryPrefersWholeWordsAndNumbers()
    {
        const auto costOf = [](const char* query, const char* text) { return FuzzyQuery(query).costOf(text); };
        QVERIFY(costOf("Q 5", "layers.5.q_proj").value() < costOf("Q 5", "layers.50.q_proj").value());
        QVERIFY(costOf("l5q", "layers.5.q_proj").value() < costOf("l5q", "layers.15.q_proj").value());
        QVERIFY(costOf("up", "mlp.up_proj").value() < costOf("up", "output").value());
        QVERIFY(!costOf("pq", "q_proj") && !costOf("qq", "q_proj") && !costOf("q", ""));
    }

    void namesFormANaturallySortedTree()
    {
        const CheckpointPtr file = named({"h.10.w", "h.2.w", "h.2.b", "h.2", "deep.lone.w"});
        const NameTree tree(*file);
        QCOMPARE(outline(tree), "deep.lone.w* h(2*(b* w*) 10.w*)");
        QCOMPARE(tree[*tree.find("deep")].path, "deep.lone.w");
        QVERIFY(!tree.find("h.3"));
    }

    void clashingNamesAreNumbered()
    {
        QCOMPARE(namesOf(allTensors(*named({"w", "w", "w"}))), (Names{"w", "w#2", "w#3"}));
    }

    void everyWordOfAFilterMustHold()
    {
        const CheckpointPtr file = named({"attn.Q.weight", "attn.q.bias", "mlp.weight"});
        const auto passing = [&](const char* query) {
            const Summary withNan{.count = 1, .nan = 1};
            TensorList tensors = allTensors(*file);
            std::erase_if(tensors, [&](const Tensor* t) {
                return !TensorFilter(query).matches(*t, t == &file->tensors[2] ? &withNan : nullptr);
            });
            return namesOf(tensors);
        };
        QCOMPARE(passing(".q. -bias"), Names{"attn.Q.weight"});
        QCOMPARE(passing("dtype:bf16"), Names{"attn.q.bias"});
        QCOMPARE(passing("is:nan"), Names{"mlp.weight"});
        QCOMPARE(passing("a*ht"), Names{"attn.Q.weight"});
    }

    void globsMatchWholeNames()
    {
        const CheckpointPtr file = named({"a.w", "a.bias", "b.w", "c\\d"});
        QCOMPARE(namesOf(Selection{{"[ab].*"}, {"*bias"}}.apply(*file)), (Names{"a.w", "b.w"}));
        QVERIFY(Selection{{"a"}}.apply(*file).empty());
        QCOMPARE(Selection{{"c\\d"}}.apply(*file).size(), 1U);
    }
};

TL_SUITE(BrowseTest)

} // namespace tl::test

#include "browse_test.moc"
