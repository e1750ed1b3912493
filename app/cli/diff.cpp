#include "app/cli/listing.h"
#include "app/cli/table.h"
#include "model/compare/verdict_text.h"
#include "model/core/display.h"

namespace tl::cli {
namespace {

using io::JsonWriter;

void writeNames(JsonWriter& json, std::string_view key, const TensorList& tensors)
{
    json.key(key).beginArray();
    for (const Tensor* tensor : tensors)
        json.value(tensor->name);
    json.endArray();
}

void writePair(JsonWriter& json, const TensorPair& pair)
{
    const auto metric = [&]<class T>(T PairMetrics::* field) {
        return pair.metrics ? std::optional<T>(*pair.metrics.*field) : std::nullopt;
    };
    json.beginObject().field("a", pair.a->name).field("b", pair.b->name).field("status", nameOf(pair.status));
    json.field("max_abs", metric(&PairMetrics::maxAbs)).field("max_abs_index", metric(&PairMetrics::maxAbsIndex));
    json.field("mean_abs", metric(&PairMetrics::meanAbs)).field("rmse", metric(&PairMetrics::rmse));
    json.field("cosine", metric(&PairMetrics::cosine)).field("rel_l2", metric(&PairMetrics::relL2));
    json.field("worst_row", metric(&PairMetrics::worstRow));
    json.field("non_finite_differences", metric(&PairMetrics::nonFiniteDifferences));
    json.field("notes", pair.notes).endObject();
}

void printJson(const Comparison& comparison)
{
    const auto nameAt = [&](std::optional<std::size_t> position) {
        return position ? std::optional(comparison.pairs[*position].a->name) : std::nullopt;
    };
    JsonWriter json(JsonWriter::Escaping::AsciiOnly);
    json.beginObject().field("verdict", nameOf(comparison.verdict.value_or(Verdict::Different)));
    json.field("rule", nameOf(comparison.rule)).field("precision", nameOf(comparison.precision));
    json.field("order", std::string_view(comparison.orderIsRecorded ? "recorded" : "guessed"));
    json.field("first_divergence", nameAt(comparison.firstDivergence)).field("last_good", nameAt(comparison.lastGood));
    writeNames(json, "only_a", comparison.onlyA);
    writeNames(json, "only_b", comparison.onlyB);
    json.key("pairs").beginArray();
    for (const TensorPair& pair : comparison.pairs) {
        writePair(json, pair);
        print(json.take());
    }
    endReport(json.endArray());
}

std::vector<std::string> cellsOf(const TensorPair& pair)
{
    std::vector<std::string> cells{pair.a->name, std::string(nameOf(pair.status))};
    if (const auto& m = pair.metrics) {
        cells.insert(cells.end(),
                     {displayNumber(m->relL2, 3), displayNumber(m->worstRow, 3), displayNumber(m->maxAbs, 3),
                      displayNumber(m->meanAbs, 3), displayNumber(m->rmse, 3), displayNumber(m->cosine, 6)});
    } else {
        cells.insert(cells.end(), 6, "-");
    }
    cells.push_back(pair.notesText());
    return cells;
}

void printText(const Comparison& comparison)
{
    printLine(verdictSentence(comparison));
    printLine(verdictBasis(comparison));
    printLine("");
    Table table({{"NAME"},
                 {"STATUS"},
                 {"REL L2", Table::Right},
                 {"WORST ROW", Table::Right},
                 {"MAX ABS", Table::Right},
                 {"MEAN ABS", Table::Right},
                 {"RMSE", Table::Right},
                 {"COSINE", Table::Right},
                 {"NOTE"}});
    for (const TensorPair& pair : comparison.pairs)
        table.addRow(cellsOf(pair));
    for (const Tensor* tensor : comparison.onlyA)
        table.addRow({tensor->name, "only in A"});
    for (const Tensor* tensor : comparison.onlyB)
        table.addRow({tensor->name, "only in B"});
    table.print();
}

} // namespace

ExitCode runDiff(const Context& context, const DiffArguments& arguments)
{
    CheckpointPtr a = openAndReport(context, arguments.a);
    Comparison comparison = pairByName(std::move(a), openAndReport(context, arguments.b), context.selection);
    evaluate(comparison, {arguments.rule, arguments.precision}, ProgressLine("comparing").progress(), {});
    (context.json ? printJson : printText)(comparison);
    for (const TensorPair& pair : comparison.pairs) {
        if (pair.error)
            context.messages.error(pair.error->what());
    }
    const bool hasUnpaired = !comparison.onlyA.empty() || !comparison.onlyB.empty();
    if (comparison.verdict == Verdict::Different || (hasUnpaired && !arguments.allowMissing))
        return Found;
    return comparison.verdict == Verdict::Drift ? Inconclusive : Success;
}

} // namespace tl::cli
