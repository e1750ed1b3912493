#include "app/cli/listing.h"
#include "app/cli/parts.h"
#include "app/cli/table.h"
#include "app/cli/update_report.h"
#include "model/core/display.h"
#include "model/stats/scan.h"
#include "model/stats/sparkline.h"
#include "model/tensor/slice.h"

namespace tl::cli {
namespace {

using io::JsonWriter;

void writeSummary(JsonWriter& json, const Summary& summary)
{
    json.field("count", summary.count).field("nan", summary.nan).field("pos_inf", summary.posInf);
    json.field("neg_inf", summary.negInf).field("zeros", summary.zeros);
    if (!summary.finite) {
        for (const char* key : {"min", "max", "mean", "std"})
            json.field(key, nullptr);
        return;
    }
    std::visit([&](auto min) { json.field("min", min); }, summary.finite->min);
    std::visit([&](auto max) { json.field("max", max); }, summary.finite->max);
    json.field("mean", summary.finite->mean).field("std", summary.finite->std);
}

std::string jsonOf(const Checkpoint& checkpoint, const ScanResult& result, bool withHistogram)
{
    JsonWriter json(JsonWriter::Escaping::AsciiOnly);
    writeTensorFields(json.beginObject(), checkpoint, *result.tensor);
    if (result.error && result.tensor->unavailable.empty())
        json.field("unavailable", result.error->cause());
    if (result.summary)
        writeSummary(json, *result.summary);
    if (result.summary && withHistogram) {
        json.key("histogram").beginObject();
        json.field("edges", result.histogram.edges).field("counts", result.histogram.counts).endObject();
    }
    return json.endObject().take();
}

std::string barsOf(const Histogram& histogram)
{
    constexpr std::size_t mostBars = 32;
    constexpr std::array<std::string_view, 9> bars{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    std::string text;
    for (const std::uint8_t height : sparkline(histogram.counts, mostBars, bars.size() - 1))
        text += bars[height];
    return text;
}

std::vector<std::string> cellsOf(const ScanResult& result)
{
    const Tensor& tensor = *result.tensor;
    std::vector<std::string> cells{tensor.name, std::string(tensor.typeName()), displayList(tensor.shape)};
    const Summary summary = result.summary.value_or(Summary{});
    if (const auto& finite = summary.finite)
        cells.insert(cells.end(), {displayNumber(finite->min), displayNumber(finite->max), displayNumber(finite->mean),
                                   displayNumber(finite->std)});
    else
        cells.insert(cells.end(), 4, "-");
    if (result.summary)
        cells.insert(cells.end(), {displayShare(summary.zeros, summary.count), groupDigits(summary.nan),
                                   groupDigits(summary.inf())});
    else
        cells.insert(cells.end(), 3, "-");
    cells.insert(cells.end(), {barsOf(result.histogram), result.error ? result.error->cause() : tensor.unavailable});
    return cells;
}

/// Scans a window of tensors at a time, which bounds the results held. `describe` runs in parallel, and `emit`
/// gets what it returns in order. The digests are added to `kept`, unless that is null.
template <class Describe, class Emit>
void scanInOrder(const Context& context, const DividedScan& work, std::vector<Digest>* kept, Describe describe,
                 Emit emit)
{
    const Checkpoint& checkpoint = work.checkpoint;
    const TensorList& tensors = work.tensors;
    const std::uint32_t bins = work.bins;
    const KnownScan known = knownScanOf(context, work);
    if (context.usesCache && bins == 0) {
        Survey survey = surveyOf(context, checkpoint, tensors, {}, known);
        std::ranges::sort(survey.digests, {}, &Digest::index);
        for (const Digest& digest : survey.digests)
            emit(describe({&checkpoint.tensors[digest.index],
                           digest.summary,
                           {},
                           digest.error.empty() ? std::nullopt : std::optional(Error(digest.error))}));
        for (const Error& error : survey.errors)
            context.messages.error(error.what());
        return;
    }
    if (context.usesCache)
        context.messages.warn("--cache has no effect with --bins or --report");
    const std::size_t window = std::max<std::size_t>(64, 500'000 / (bins + 64));
    ProgressLine line("scanning", !context.json || !outputIsTerminal());
    line.progress().expect(scanWork(tensors));
    const Hint expected = context.device.expectBytes(bytesToReduce(tensors, {bins}, known.tensors));
    for (std::size_t first = 0; first < tensors.size(); first += window) {
        const auto part = std::span(tensors).subspan(first, std::min(window, tensors.size() - first));
        std::vector<std::invoke_result_t<Describe, const ScanResult&>> descriptions(part.size());
        std::vector<std::optional<Error>> errors(part.size());
        std::vector<Digest> digests(kept != nullptr ? part.size() : 0);
        scan(
            part, {bins}, context.device, line.progress(), {},
            [&](std::size_t i, const ScanResult& result) {
                descriptions[i] = describe(result);
                errors[i] = result.error;
                if (kept != nullptr)
                    digests[i] = digestOf(result, checkpoint.indexOf(*result.tensor));
            },
            known.tensors);
        for (std::size_t i = 0; i < part.size(); ++i) {
            emit(std::move(descriptions[i]));
            if (const auto& error = errors[i])
                context.messages.error(error->within(checkpoint.path).what());
        }
        if (kept != nullptr)
            std::ranges::move(digests, std::back_inserter(*kept));
    }
}

/// A copy of the checkpoint in which `tensors` are sliced. They are made to point into it.
CheckpointPtr withSlices(const Checkpoint& checkpoint, TensorList& tensors, const std::string& slice)
{
    const auto sliced = std::make_shared<Checkpoint>(checkpoint);
    for (const Tensor*& tensor : tensors) {
        Tensor& part = sliced->tensors[checkpoint.indexOf(*tensor)];
        try {
            if (tensor->unavailable.empty())
                part = slicedTensor(*tensor, parseSlice(slice, tensor->shape));
        } catch (const Error& error) {
            throw error.within(checkpoint.path, tensor->name);
        }
        tensor = &part;
    }
    return sliced;
}

void printStatsJson(const Context& context, const DividedScan& work, const std::string& summary,
                    std::vector<Digest>* kept)
{
    JsonWriter json = beginReport(context, work.checkpoint);
    json.field("summary", summary);
    if (!work.slice.empty())
        json.field("slice", work.slice);
    print(json.key("tensors").beginArray().take());
    std::string_view separator;
    scanInOrder(
        context, work, kept, [&](const ScanResult& result) { return jsonOf(work.checkpoint, result, work.bins != 0); },
        [&](const std::string& object) {
            print(std::exchange(separator, ","));
            print(object);
        });
    writeUpdates(context, work.slice.empty() ? work.tensors : TensorList(), json.endArray());
    json.field("device", std::string_view(context.device.usesGpu() ? "cuda" : "cpu"));
    endReport(json.field("device_name", context.device.name()));
}

void printStatsText(const Context& context, const DividedScan& work, const std::string& summary,
                    std::vector<Digest>* kept)
{
    Table table({{"NAME"},
                 {"DTYPE"},
                 {"SHAPE"},
                 {"MIN", Table::Right},
                 {"MAX", Table::Right},
                 {"MEAN", Table::Right},
                 {"STD", Table::Right},
                 {"ZEROS", Table::Right},
                 {"NAN", Table::Right},
                 {"INF", Table::Right},
                 {"HISTOGRAM"},
                 {"NOTE"}});
    scanInOrder(context, work, kept, cellsOf, [&](const std::vector<std::string>& cells) { table.addCells(cells); });
    table.print();
    printUpdates(context, work.slice.empty() ? work.tensors : TensorList());
    printLine(summary + ", on " + context.device.name());
}

} // namespace

ExitCode runStats(const Context& context, const std::string& path, const StatsArguments& arguments)
{
    const std::string& slice = arguments.slice;
    const std::uint32_t bins =
        arguments.bins == 0 && !arguments.report.empty() ? Digest::sparklineBars : arguments.bins;
    if (context.usesCache && !slice.empty())
        throw Error("--cache keeps the scan of a whole file, so it does not go with --slice");
    const CheckpointPtr whole = openAndReport(context, path);
    TensorList tensors = selectTensors(context, *whole);
    const CheckpointPtr checkpoint = slice.empty() ? whole : withSlices(*whole, tensors, slice);
    checkReportPath(context, *checkpoint, arguments.report);
    const DividedScan work{*checkpoint, tensors, bins, slice};
    if (context.part)
        return reportPart(
            context, *context.part,
            doPart(work, *context.part, context.results, context.device, ProgressLine("scanning").progress()));
    const std::string summary = totalsOf(tensors).describe() + (slice.empty() ? "" : " in the slice");
    std::vector<Digest> digests;
    std::vector<Digest>* kept = arguments.report.empty() ? nullptr : &digests;
    context.json ? printStatsJson(context, work, summary, kept) : printStatsText(context, work, summary, kept);
    saveReport(context, *checkpoint, arguments.report, slice.empty() ? summary : summary + " [" + slice + "]",
               {std::move(digests)});
    return Success;
}

} // namespace tl::cli
