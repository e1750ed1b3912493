#include "io/base/json/json_events.h"
#include "model/training/optimizer_names.h"
#include "tests/support/suite.h"
#include "tests/support/tensors.h"

namespace tl::test {

class OptimizerNamesTest : public QObject {
    Q_OBJECT

    using Shapes = std::vector<std::pair<std::string, Shape>>;

    static Checkpoint checkpointOf(const Shapes& shapes, const std::string& metadata = "{}")
    {
        Checkpoint checkpoint;
        checkpoint.orderIsRecorded = true;
        checkpoint.metadata = io::parseJsonTree(metadata, 1000);
        for (const auto& [name, shape] : shapes)
            checkpoint.add(makeTensor(name, shape, ramp(elementsOf(shape))));
        return checkpoint;
    }

    /// Of the optimizer's tensors. An inferred one has a question mark.
    static Names parametersOf(const Checkpoint& checkpoint)
    {
        Names names;
        for (const Tensor& tensor : checkpoint.tensors) {
            if (tensor.name.ends_with(".exp_avg"))
                names.push_back(tensor.parameter + (tensor.isParameterInferred ? "?" : ""));
        }
        return names;
    }

    static Names namedBeside(Shapes model, const std::vector<Shape>& state, const std::string& groups)
    {
        for (std::size_t i = 0; i < state.size(); ++i)
            model.emplace_back("optimizer.state." + std::to_string(i) + ".exp_avg", state[i]);
        Checkpoint checkpoint = checkpointOf(model, R"({"optimizer": {"param_groups": )" + groups + "}}");
        nameOptimizerState(checkpoint);
        return parametersOf(checkpoint);
    }

private slots:
    void savedNamesAreNotInferred()
    {
        QCOMPARE(namedBeside({}, {{2}, {2}}, R"([{"params": [1, 0], "param_names": ["b", "a"]}])"), (Names{"a", "b"}));
        Checkpoint keyed =
            checkpointOf({{"optimizer.state.fc.weight.exp_avg", {2}}, {"optimizer.state.0.bias.exp_avg", {2}}});
        nameOptimizerState(keyed);
        QCOMPARE(parametersOf(keyed), (Names{"fc.weight", "0.bias"}));
    }

    void theRecordedOrderNamesWhatFitsOneWay()
    {
        const Shapes model{{"model.a.weight", {2, 2}},
                           {"model.a.bias", {2}},
                           {"model.a.running_mean", {2}},
                           {"model.b.weight", {2, 2}},
                           {"model.b.bias", {2}}};
        QCOMPARE(namedBeside(model, {{2, 2}, {2, 2}, {2}, {2}}, R"([{"params": [0, 1]}, {"params": [2, 3]}])"),
                 (Names{"a.weight?", "b.weight?", "a.bias?", "b.bias?"}));
        // One of two like layers is frozen, and nothing says which.
        QCOMPARE(namedBeside(model, {{2, 2}, {2}}, R"([{"params": [0, 1]}])"), (Names{"", ""}));
    }

    void twoModelsThatFitMustAgree()
    {
        const std::string groups = R"([{"params": [0]}])";
        QCOMPARE(namedBeside({{"model.a", {2}}, {"ema.a", {2}}}, {{2}}, groups), Names{"a?"});
        QCOMPARE(namedBeside({{"student.a", {2}}, {"teacher.b", {2}}}, {{2}}, groups), Names{""});
    }

    void aSortedModelNeedsItsTypeOrUniqueShapes()
    {
        Checkpoint model = checkpointOf({{"model.embed_tokens.weight", {5, 2}},
                                         {"model.layers.0.self_attn.k_proj.weight", {2, 2}},
                                         {"model.layers.0.self_attn.q_proj.weight", {2, 2}}});
        model.orderIsRecorded = false;
        const auto namedAs = [&](std::string_view type) {
            Checkpoint optimizer =
                checkpointOf({{"state.0.exp_avg", {5, 2}}, {"state.1.exp_avg", {2, 2}}, {"state.2.exp_avg", {2, 2}}},
                             R"({"param_groups": [{"params": [0, 1, 2]}]})");
            nameOptimizerState(optimizer, orderOfModel(model, type));
            return parametersOf(optimizer);
        };
        QCOMPARE(namedAs("llama"), (Names{"model.embed_tokens.weight?", "model.layers.0.self_attn.q_proj.weight?",
                                          "model.layers.0.self_attn.k_proj.weight?"}));
        QCOMPARE(namedAs("phi3"), (Names{"model.embed_tokens.weight?", "", ""}));
    }
};

TL_SUITE(OptimizerNamesTest)

} // namespace tl::test

#include "optimizer_names_test.moc"
