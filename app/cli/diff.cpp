#include "app/cli/interruption.h"
#include "app/cli/listing.h"
#include "app/cli/table.h"
#include "io/export/writer.h"
#include "io/report/comparison_report.h"
#include "io/rules/rule_file.h"
#include "model/compare/pairing.h"
#include "model/compare/verdict_text.h"
#include "model/core/display.h"
#include "model/export/comparison_exports.h"
#include <algorithm>
#include <numeric>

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
    for (const MetricColumn& column : metricColumns)
        json.field(column.key, metric(column.field));
    json.field("max_abs_index", metric(&PairMetrics::maxAbsIndex));
    json.field("non_finite_differences", metric(&PairMetrics::nonFiniteDifferences));
    json.field("notes", pair.notes).key("cause");
    if (pair.cause)
        json.beginObject()
            .field("kind", nameOf(pair.cause->kind))
            .field("detail", pair.cause->detail)
            .field("rel_l2_after", pair.cause->relL2After)
            .endObject();
    else
        json.value(nullptr);
    json.endObject();
}

void printDiffJson(const Comparison& comparison)
{
    const auto nameAt = [&](std::optional<std::size_t> position) {
        return position ? std::optional(comparison.pairs[*position].a->name) : std::nullopt;
    };
    JsonWriter json(JsonWriter::Escaping::AsciiOnly);
    json.beginObject().field("verdict", nameOf(comparison.verdict.value_or(Verdict::Different)));
    json.field("summary", verdictSentence(comparison));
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

std::vector<std::string> pairCells(const TensorPair& pair)
{
    std::vector<std::string> cells{pair.a->name, std::string(nameOf(pair.status))};
    for (const MetricColumn& column : metricColumns)
        cells.push_back(pair.metrics ? displayNumber(*pair.metrics.*column.field, column.digits) : "-");
    cells.push_back((pair.a->name == pair.b->name ? "" : "B: " + pair.b->name + (pair.notes.empty() ? "" : "; ")) +
                    pair.remarks());
    return cells;
}

/// Those around the first divergence, or else those with the largest errors, in order.
std::vector<std::size_t> tellingPairs(const Comparison& comparison, bool listsAll)
{
    constexpr std::size_t mostRows = 12;
    std::vector<std::size_t> positions(comparison.pairs.size());
    std::iota(positions.begin(), positions.end(), 0);
    std::ranges::stable_sort(positions, {}, [&](std::size_t i) {
        const TensorPair& pair = comparison.pairs[i];
        if (comparison.firstDivergence)
            return std::pair(0, std::abs(static_cast<double>(i) - static_cast<double>(*comparison.firstDivergence)));
        return std::pair(-static_cast<int>(pair.status), -pair.plottedError());
    });
    positions.resize(listsAll ? positions.size() : std::min(positions.size(), mostRows));
    std::ranges::sort(positions);
    return positions;
}

void printDiffText(const Comparison& comparison, bool listsAll)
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
    const std::vector<std::size_t> positions = tellingPairs(comparison, listsAll);
    std::size_t unlisted = comparison.pairs.size() - positions.size();
    for (const std::size_t i : positions)
        table.addRow(pairCells(comparison.pairs[i]));
    for (const auto& [status, tensors] :
         {std::pair("only in A", &comparison.onlyA), {"only in B", &comparison.onlyB}}) {
        const std::size_t listed = listsAll ? tensors->size() : std::min<std::size_t>(tensors->size(), 5);
        for (const Tensor* tensor : std::span(*tensors).first(listed))
            table.addRow({tensor->name, status});
        unlisted += tensors->size() - listed;
    }
    table.print();
    if (unlisted != 0)
        printLine(counted(unlisted, "more row") + " with --all.");
}

void exportFrom(const Comparison& comparison, const Context& context, const DiffArguments& arguments)
{
    const auto write = [&](ExportPlan plan, const std::string& path) {
        io::prepareExport(std::move(plan), {path, arguments.force ? io::Overwrite::Replace : io::Overwrite::Refuse})
            ->write(ProgressLine("writing").progress(), Interruption().token());
    };
    if (!arguments.reproduction.empty())
        comparison.firstDivergence
            ? write(planReproduction(comparison, *comparison.firstDivergence), arguments.reproduction)
            : context.messages.warn("nothing diverges, so no reproduction is written");
    if (!arguments.differences.empty())
        comparison.verdict != Verdict::Identical
            ? write(planDifferences(comparison), arguments.differences)
            : context.messages.warn("nothing differs, so no differences are written");
}

CompareOptions optionsOf(const Context& context, const DiffArguments& arguments)
{
    CompareOptions flags = arguments.options;
    flags.selection = context.selection;
    std::ranges::transform(arguments.renames, std::back_inserter(flags.renames), RenameRule::parse);
    std::ranges::transform(arguments.limits, std::back_inserter(flags.limits), ErrorLimit::parse);
    CompareOptions options = arguments.rules.empty() ? CompareOptions() : io::readRuleFile(arguments.rules);
    options.overrideWith(flags);
    return options;
}

} // namespace

ExitCode runDiff(const Context& context, const DiffArguments& arguments)
{
    const CompareOptions options = optionsOf(context, arguments);
    CheckpointPtr a = openAndReport(context, arguments.a);
    Comparison comparison = pairTensors(std::move(a), openAndReport(context, arguments.b), options);
    evaluate(comparison, context.device, ProgressLine("comparing").progress(), {});
    // Someone who has picked out a few pairs wants to know about each.
    constexpr std::size_t fewPairs = 4;
    for (TensorPair& pair : comparison.pairs) {
        if ((arguments.explainsAll || comparison.pairs.size() <= fewPairs) && pair.status != PairStatus::Diverges)
            pair.cause = explain(comparison, pair, context.device, {});
        if (pair.error)
            context.messages.error(pair.error->what());
    }
    if (!arguments.report.empty())
        io::saveBeside(comparison, arguments.report, io::comparisonHtml(comparison));
    if (!arguments.csv.empty())
        io::saveBeside(comparison, arguments.csv, io::comparisonCsv(comparison));
    context.json ? printDiffJson(comparison) : printDiffText(comparison, arguments.listsAll);
    exportFrom(comparison, context, arguments);

    const bool hasUnpaired = !comparison.onlyA.empty() || !comparison.onlyB.empty();
    if (comparison.verdict == Verdict::Different || (hasUnpaired && !arguments.allowMissing))
        return Found;
    return comparison.verdict == Verdict::Drift ? Inconclusive : Success;
}

} // namespace tl::cli
