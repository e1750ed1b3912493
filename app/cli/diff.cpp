#include "app/cli/interruption.h"
#include "app/cli/listing.h"
#include "app/cli/parts.h"
#include "app/cli/table.h"
#include "app/cli/type_summaries.h"
#include "app/engine/local_engine.h"
#include "app/engine/parts/divided_comparison.h"
#include "io/documents/comparison_report.h"
#include "io/documents/document_file.h"
#include "io/documents/next_step.h"
#include "io/documents/rule_file.h"
#include "io/export/writer.h"
#include "model/compare/coverage.h"
#include "model/compare/divergence_groups.h"
#include "model/compare/found_rules.h"
#include "model/compare/layout_rules.h"
#include "model/compare/pairing.h"
#include "model/compare/quantization.h"
#include "model/compare/verdict_text.h"
#include "model/core/display.h"
#include "model/core/text.h"
#include "model/export/comparison_exports.h"
#include "model/layout/step_text.h"
#include <algorithm>
#include <filesystem>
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

/// What `--accept` takes to go on past the pair's cause, if that could be a convention.
std::optional<std::string> acceptanceText(const TensorPair& pair)
{
    if (!pair.cause || pair.cause->convention.empty())
        return std::nullopt;
    return acceptanceOf(pair, *pair.cause).text();
}

void writeCause(JsonWriter& json, const TensorPair& pair)
{
    json.key("cause");
    if (pair.cause)
        json.beginObject()
            .field("kind", nameOf(pair.cause->kind))
            .field("detail", pair.cause->detail)
            .field("rel_l2_after", pair.cause->relL2After)
            .field("accept", acceptanceText(pair))
            .endObject();
    else
        json.value(nullptr);
}

void writeDivergences(JsonWriter& json, const Comparison& comparison)
{
    json.key("divergences").beginArray();
    for (const std::size_t position : comparison.divergences) {
        const TensorPair& pair = comparison.pairs[position];
        json.beginObject().field("a", pair.nameA()).field("b", pair.nameB());
        json.field("rel_l2", pair.metrics ? std::optional(pair.metrics->relL2) : std::nullopt);
        writeCause(json, pair);
        json.endObject();
    }
    json.endArray();
}

void writePair(JsonWriter& json, const TensorPair& pair)
{
    const auto metric = [&]<class T>(T PairMetrics::* field) {
        return pair.metrics ? std::optional<T>(*pair.metrics.*field) : std::nullopt;
    };
    json.beginObject().field("a", pair.nameA()).field("b", pair.nameB()).field("status", nameOf(pair.status));
    json.field("dtype_a", pair.a->typeName()).field("dtype_b", pair.b->typeName());
    json.field("shape_a", pair.a->shape).field("shape_b", pair.b->shape);
    for (const MetricColumn& column : metricColumns)
        json.field(column.key, metric(column.field));
    json.field("sqnr_db", sqnrOf(pair)).key("quantized");
    if (const Tensor* side = quantizedSideOf(pair)) {
        json.beginObject().field("type", side->quantized->type).field("bits_per_weight", side->quantized->bitsPerValue);
        json.field("explained_rel_l2", errorExplainedByQuantization(pair)).endObject();
    } else {
        json.value(nullptr);
    }
    json.field("max_abs_index", metric(&PairMetrics::maxAbsIndex));
    json.field("non_finite_differences", metric(&PairMetrics::nonFiniteDifferences));
    json.field("fill_values", pair.metrics ? std::optional(pair.metrics->fills.count) : std::nullopt);
    json.key("layout").beginObject().field("a", stepsText(pair.layout.a)).field("b", stepsText(pair.layout.b));
    json.field("accepted", stepsText(pair.layout.accepted)).endObject();
    json.field("partial", pair.isPartial).field("guessed", pair.certainty != Certainty::Sure);
    json.field("notes", pair.notes);
    writeCause(json, pair);
    json.endObject();
}

void printDiffJson(const Comparison& comparison)
{
    const auto nameAt = [&](std::optional<std::size_t> position) {
        return position ? std::optional(comparison.pairs[*position].nameA()) : std::nullopt;
    };
    JsonWriter json(JsonWriter::Escaping::AsciiOnly);
    json.beginObject().field("verdict", nameOf(comparison.verdict.value_or(Verdict::Different)));
    const VerdictText text = verdictText(comparison);
    json.field("summary", text.headline + ". " + text.cause + " " + text.figures);
    json.field("summary_lines", std::vector{text.headline, text.cause, text.figures});
    json.field("rule", nameOf(comparison.rule)).field("precision", nameOf(comparison.precision));
    json.field("order", std::string_view(comparison.orderIsRecorded ? "recorded" : "guessed"));
    json.field("first_divergence", nameAt(comparison.firstDivergence)).field("last_good", nameAt(comparison.lastGood));
    writeDivergences(json, comparison);
    json.field("followed", comparison.isFollowed).key("next_step");
    if (const std::optional<io::NextStep> step = io::nextStepAfter(comparison))
        json.beginObject().field("advice", step->advice).field("code", step->code).endObject();
    else
        json.value(nullptr);
    json.field("doubts", comparison.doubts).field("not_read", comparison.unread);
    json.field("ignored", comparison.ignored);
    json.field("beside_model", comparison.besideModel).field("warnings", comparison.warnings);
    writeNames(json, "only_a", comparison.onlyA);
    writeNames(json, "only_b", comparison.onlyB);
    writeNames(json, "incidental_a", comparison.incidentalA);
    writeNames(json, "incidental_b", comparison.incidentalB);
    json.field("architecture", comparison.architecture.empty() ? std::nullopt : std::optional(comparison.architecture));
    writeTypeSummaries(json, comparison);
    json.key("pairs").beginArray();
    for (const TensorPair& pair : comparison.pairs) {
        writePair(json, pair);
        print(json.take());
    }
    endReport(json.endArray());
}

std::vector<std::string> pairCells(const TensorPair& pair, bool isOfQuantizedModel)
{
    std::vector<std::string> cells{pair.name(), std::string(nameOf(pair.status)), quantizedTypeOf(pair),
                                   isOfQuantizedModel ? displaySqnr(pair) : ""};
    for (const MetricColumn& column : metricColumns)
        cells.push_back(pair.metrics ? displayNumber(*pair.metrics.*column.field, column.digits) : "-");
    std::string note = pair.remarks();
    if (pair.nameA() != pair.nameB())
        note = "B: " + pair.nameB() + (note.empty() ? "" : "; " + note);
    cells.push_back(std::move(note));
    return cells;
}

/// Those around the first divergence or near tie, or else those with the largest errors, in order.
std::vector<std::size_t> tellingPairs(const Comparison& comparison, bool listsAll)
{
    constexpr std::size_t mostRows = 12;
    std::vector<std::size_t> positions(comparison.pairs.size());
    std::iota(positions.begin(), positions.end(), 0);
    const std::optional<std::size_t> turningPoint = comparison.turningPoint();
    std::ranges::stable_sort(positions, {}, [&](std::size_t i) {
        const TensorPair& pair = comparison.pairs[i];
        if (turningPoint)
            return std::pair(0, std::abs(static_cast<double>(i) - static_cast<double>(*turningPoint)));
        return std::pair(-static_cast<int>(pair.status), -pair.plottedError());
    });
    positions.resize(listsAll ? positions.size() : std::min(positions.size(), mostRows));
    std::ranges::sort(positions);
    return positions;
}

void printNextStep(const Comparison& comparison)
{
    const std::optional<io::NextStep> step = io::nextStepAfter(comparison);
    if (!step)
        return;
    printLine(step->advice);
    for (const std::string_view line : trimmedParts(step->code, '\n'))
        printLine("    " + std::string(line));
}

void printDivergences(const Comparison& comparison, bool listsAll)
{
    if (comparison.divergences.size() < 2)
        return;
    constexpr std::size_t mostGroups = 10;
    const std::vector<DivergenceGroup> groups = groupDivergences(comparison);
    const std::size_t listed = listsAll ? groups.size() : std::min(groups.size(), mostGroups);
    Table table({{"DIVERGENCES, GRAVEST FIRST"}, {"REL L2", Table::Right}, {"FINDING"}});
    for (const DivergenceGroup& group : std::span(groups).first(listed)) {
        const TensorPair& pair = comparison.pairs[group.members.front()];
        table.addRow({nameOfGroup(comparison, group), pair.metrics ? displayNumber(pair.metrics->relL2, 3) : "-",
                      describeDivergence(comparison, pair)});
    }
    table.print();
    if (listed < groups.size()) {
        printLine("Add --all to see " + counted(groups.size() - listed, "more finding") + ".");
        printLine("");
    }
}

void printDiffText(const Comparison& comparison, bool listsAll)
{
    const VerdictText text = verdictText(comparison);
    printLine(text.headline);
    printLine(text.cause);
    printLine(text.figures);
    const auto acceptable = std::ranges::find_if(comparison.pairs, [&](const TensorPair& pair) {
        return acceptanceText(pair) &&
               (pair.status == PairStatus::Diverges || (!comparison.firstDivergence && !pair.isExpectedTransposed));
    });
    if (acceptable != comparison.pairs.end())
        printLine("If the cause is only a convention, go on with --accept " + shellWord(*acceptanceText(*acceptable)));
    if (pairsLittle(comparison))
        printLine("Many tensors have no partner. --match-values pairs them by their values.");
    if (needsRealValues(comparison) && (comparison.verdict == Verdict::Different || !comparison.unpaired().empty()))
        printLine("These are the stored codes of quantized weights. --dequantize compares their real values.");
    printNextStep(comparison);
    printLine("");
    printDivergences(comparison, listsAll);
    printTypeSummaries(comparison);
    Table table({{"NAME"},
                 {"STATUS"},
                 {"TYPE"},
                 {"SQNR dB", Table::Right},
                 {"REL L2", Table::Right},
                 {"WORST ROW", Table::Right},
                 {"MAX ABS", Table::Right},
                 {"MEAN ABS", Table::Right},
                 {"RMSE", Table::Right},
                 {"COSINE", Table::Right},
                 {"NOTE"}});
    const std::vector<std::size_t> positions = tellingPairs(comparison, listsAll);
    std::size_t unlisted = comparison.pairs.size() - positions.size();
    const bool isOfQuantizedModel = hasQuantizedPairs(comparison);
    for (const std::size_t i : positions)
        table.addCells(pairCells(comparison.pairs[i], isOfQuantizedModel));
    for (const auto& [status, tensors] : comparison.unpairedByStatus()) {
        const std::size_t listed = listsAll ? tensors->size() : std::min<std::size_t>(tensors->size(), 5);
        for (const Tensor* tensor : std::span(*tensors).first(listed))
            table.addRow({tensor->name, status});
        unlisted += tensors->size() - listed;
    }
    table.print();
    if (unlisted != 0)
        printLine("Add --all to see " + counted(unlisted, "more row") + ".");
}

/// Runs one step towards an output. If that fails the output is given up, and the verdict is still printed.
void tryOutput(const Context& context, std::string& path, const std::function<void()>& step)
try {
    if (!path.empty())
        step();
} catch (const Error& error) {
    context.messages.error(error.within(path).what());
    path.clear();
}

/// Gives up the outputs that cannot be written, so that the user hears of them before a long comparison.
void checkOutputs(const Context& context, const Comparison& comparison, DiffArguments& arguments)
{
    std::set<std::filesystem::path> taken;
    for (std::string* path :
         {&arguments.report, &arguments.csv, &arguments.savedRules, &arguments.reproduction, &arguments.differences}) {
        tryOutput(context, *path, [&] {
            std::error_code ignored;
            const std::filesystem::path file = std::filesystem::absolute(io::followLinks(*path), ignored);
            if (!taken.insert(std::filesystem::weakly_canonical(file / "", ignored)).second)
                throw Error("is named for two outputs, and only the first is written; give each a path of its own");
        });
    }
    for (std::string* path : {&arguments.report, &arguments.csv})
        tryOutput(context, *path, [&] { io::requireReportPath(*path, comparison.inputFiles()); });
}

std::string htmlOf(const Comparison& comparison)
{
    LocalEngine engine;
    Progress progress;
    const ComparisonPtr borrowed(ComparisonPtr(), &comparison);
    return io::comparisonHtml(comparison, histogramsOfTellingPair(engine, borrowed, {{}, progress}));
}

void writeReports(const Context& context, const Comparison& comparison, DiffArguments& arguments)
{
    tryOutput(context, arguments.report, [&] { io::saveBeside(comparison, arguments.report, htmlOf(comparison)); });
    tryOutput(context, arguments.csv,
              [&] { io::saveBeside(comparison, arguments.csv, io::comparisonCsv(comparison)); });
    tryOutput(context, arguments.savedRules,
              [&] { io::saveBeside(comparison, arguments.savedRules, io::ruleFileText(optionsAsFound(comparison))); });
}

void writeExports(const Context& context, const Comparison& comparison, DiffArguments& arguments)
{
    const auto write = [&](ExportPlan plan, const std::string& path) {
        const auto writer = io::prepareExport(std::move(plan),
                                              {path, arguments.force ? io::Overwrite::Replace : io::Overwrite::Refuse});
        for (const std::string& warning : writer->plan().warnings)
            context.messages.warn(warning);
        writer->write(ProgressLine("writing").progress(), Interruption().token());
    };
    tryOutput(context, arguments.reproduction, [&] {
        if (!comparison.firstDivergence) {
            context.messages.warn("nothing diverges, so no reproduction is written");
            return;
        }
        write(planReproduction(comparison, *comparison.firstDivergence), arguments.reproduction);
    });
    tryOutput(context, arguments.differences, [&] {
        if (std::ranges::none_of(comparison.pairs, hasDifferenceTensor)) {
            context.messages.warn("no pair with matching shapes differs, so no differences are written");
            return;
        }
        write(planDifferences(comparison), arguments.differences);
    });
}

void warnOfIdleFlags(const DiffArguments& arguments, Comparison& comparison)
{
    if (arguments.force && arguments.reproduction.empty() && arguments.differences.empty())
        comparison.warnings.emplace_back("--force has no effect without --export-reproduction or --export-differences");
    if (comparison.options.minPaired && !comparison.options.allowsMissing)
        comparison.warnings.emplace_back(
            "--min-paired has no effect on the exit status without --allow-missing, since any unpaired tensor fails");
}

void reportTrouble(const Context& context, const Comparison& comparison)
{
    // A rule file adds to the patterns that the flags give.
    Context selecting = context;
    selecting.selection = comparison.options.selection;
    reportUnread(selecting, *comparison.a);
    if (comparison.b->path != comparison.a->path)
        reportUnread(selecting, *comparison.b);
    for (const std::string& warning : comparison.warnings)
        context.messages.warn(warning);
    for (const TensorPair& pair : comparison.pairs) {
        if (pair.error)
            context.messages.error(pair.error->what());
    }
    for (const Error& error : comparison.errors)
        context.messages.error(error.what());
}

CompareOptions optionsOf(const Context& context, const DiffArguments& arguments)
{
    CompareOptions flags = arguments.options;
    flags.selection = context.selection;
    std::ranges::transform(arguments.renames, std::back_inserter(flags.renames), RenameRule::parse);
    std::ranges::transform(arguments.limits, std::back_inserter(flags.limits), ErrorLimit::parse);
    std::ranges::transform(arguments.layouts, std::back_inserter(flags.layouts), LayoutRule::parse);
    std::ranges::transform(arguments.accepted, std::back_inserter(flags.accepted), Acceptance::parse);
    CompareOptions options = arguments.rules.empty() ? CompareOptions() : io::readRuleFile(arguments.rules);
    options.overrideWith(flags);
    return options;
}

} // namespace

ExitCode runDiff(const Context& context, const DiffArguments& arguments)
{
    const CompareOptions options = optionsOf(context, arguments);
    CheckpointPtr a = openAndReport(context, arguments.a);
    Context ofB = context;
    ofB.reading = context.reading.withoutAdapter();
    Comparison comparison = pairTensors(std::move(a), openAndReport(ofB, arguments.b), options);
    warnIfNothingToConsolidate(context, {comparison.a.get(), comparison.b.get()});
    if (context.part) {
        warnOfOutputsOfAPart(context, {arguments.report, arguments.csv, arguments.savedRules, arguments.reproduction,
                                       arguments.differences});
        return reportPart(
            context, *context.part,
            doPart(comparison, *context.part, context.results, context.device, ProgressLine("comparing").progress()));
    }
    warnOfIdleFlags(arguments, comparison);
    DiffArguments outputs = arguments;
    checkOutputs(context, comparison, outputs);
    TakenPairs taken;
    if (!context.results.empty()) {
        taken = takeResults(comparison, context.results, {});
        reportUse(context, taken.use);
    }
    evaluate(comparison, context.device, ProgressLine("comparing").progress(), {}, {}, taken.known);
    // Someone who has picked out a few pairs wants to know about each.
    constexpr std::size_t fewPairs = 4;
    for (std::size_t i = 0; i < comparison.pairs.size(); ++i) {
        TensorPair& pair = comparison.pairs[i];
        if ((arguments.explainsAll || comparison.pairs.size() <= fewPairs) && !comparison.isExplainedUnasked(i) &&
            !pair.cause)
            addCause(comparison, pair, context.device, {});
    }
    reportTrouble(context, comparison);
    writeReports(context, comparison, outputs);
    context.json ? printDiffJson(comparison) : printDiffText(comparison, arguments.listsAll);
    writeExports(context, comparison, outputs);

    const bool hasUnpaired = !comparison.onlyA.empty() || !comparison.onlyB.empty();
    if (comparison.verdict == Verdict::Different || (hasUnpaired && !comparison.options.allowsMissing))
        return Found;
    return comparison.verdict == Verdict::Drift ? Inconclusive : Success;
}

} // namespace tl::cli
