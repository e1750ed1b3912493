#include "app/cli/listing.h"

#include "app/cli/parts.h"
#include "app/cli/table.h"
#include "io/documents/document_file.h"
#include "io/documents/scan_report.h"
#include "io/documents/survey_cache.h"
#include "io/open/open.h"
#include "model/core/display.h"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <unordered_map>

namespace tl::cli {
namespace {

const Tensor* tiedOriginal(const Checkpoint& checkpoint, const Tensor& tensor)
{
    const auto tie = checkpoint.ties.find(checkpoint.indexOf(tensor));
    return tie == checkpoint.ties.end() ? nullptr : &checkpoint.tensors[tie->second];
}

std::string noteOn(const Checkpoint& checkpoint, const Tensor& tensor)
{
    if (!tensor.unavailable.empty())
        return tensor.unavailable;
    if (const Tensor* original = tiedOriginal(checkpoint, tensor))
        return "tied to " + original->name;
    if (!tensor.parameter.empty())
        return "state of " + tensor.parameter + (tensor.isParameterInferred ? " (inferred)" : "");
    if (tensor.quantized && !tensor.quantized->isListedAsStored && tensor.storageNote.empty())
        return fmt::format("stored as {}, {} bits per weight", tensor.quantized->type,
                           displayNumber(tensor.quantized->bitsPerValue, 3));
    return tensor.isExtra && tensor.storageNote.empty() ? "outside the state_dict" : tensor.storageNote;
}

} // namespace

CheckpointPtr openAndReport(const Context& context, const std::string& path, DamageIs severity)
{
    CheckpointPtr checkpoint = io::openCheckpoint(
        path, {}, context.readsAllFiles ? io::FolderScope::AllFiles : io::FolderScope::Model, context.reading);
    // Freeing very many tensors would only delay the exit.
    static auto& kept = *new std::vector<CheckpointPtr>;
    kept.push_back(checkpoint);
    for (const std::string& warning : checkpoint->warnings)
        context.messages.warn(fmt::format("{}: {}", path, warning));
    if (checkpoint->listsQuantizedParts())
        context.messages.warn(
            fmt::format("{}: its weights are quantized ({}), and these are their stored codes and scales; "
                        "--dequantize gives the real values",
                        path, fmt::join(checkpoint->schemes, ", ")));
    if (checkpoint->listsPieces())
        context.messages.warn(fmt::format("{}: it holds the pieces of a {} checkpoint; --consolidate gives whole "
                                          "tensors, and tells whether every rank is there",
                                          path, checkpoint->pieces));
    for (const Error& damage : checkpoint->damage)
        severity == DamageIs::Error ? context.messages.error(damage.what()) : context.messages.warn(damage.what());
    return checkpoint;
}

void warnIfNothingToConsolidate(const Context& context, std::initializer_list<const Checkpoint*> opened)
{
    const auto hasPieces = [](const Checkpoint* checkpoint) {
        return !checkpoint->pieces.empty() || checkpoint->format.ends_with("-dcp");
    };
    if (context.reading.consolidates && std::ranges::none_of(opened, hasPieces))
        context.messages.warn("--consolidate has no effect, since no folder of ZeRO, FSDP or Llama pieces is given");
}

void reportUnread(const Context& context, const Checkpoint& checkpoint)
{
    const std::vector<Unread> unread = context.selection.unreadOf(checkpoint);
    const std::vector<std::string> sentences = describeUnread(unread);
    const bool leavesOutFiles = !std::ranges::all_of(unread, &Unread::withholdsAllClear);
    for (const std::string& sentence : sentences) {
        const bool isAboutFiles = leavesOutFiles && &sentence == &sentences.back();
        context.messages.warn(checkpoint.path + ": " + sentence + (isAboutFiles ? "; --all-files reads them" : ""));
    }
}

TensorList selectTensors(const Context& context, const Checkpoint& checkpoint)
{
    warnIfNothingToConsolidate(context, {&checkpoint});
    TensorList tensors = context.selection.apply(checkpoint);
    const std::vector<std::string> idle = context.selection.warningsOfIdlePatterns({&checkpoint});
    for (const std::string& warning : idle)
        context.messages.warn(checkpoint.path + ": " + warning);
    if (tensors.empty() && !checkpoint.tensors.empty())
        context.messages.warn(checkpoint.path + ": no tensor is selected");
    reportUnread(context, checkpoint);
    return tensors;
}

Survey surveyOf(const Context& context, const Checkpoint& checkpoint, const TensorList& tensors, ScanDepth depth,
                KnownScan known)
{
    ProgressLine line("scanning");
    Surveyor surveyor({}, std::move(known));
    const bool isWhole = tensors.size() == checkpoint.tensors.size();
    if (context.usesCache && !isWhole)
        context.messages.warn("--cache has no effect, since only the scans of whole files are kept");
    if (context.usesCache && isWhole)
        io::SurveyCache().survey(checkpoint, surveyor, context.device, line.progress(), {});
    else
        surveyor.run(checkpoint, tensors, tensors, depth, context.device, line.progress(), {});
    return surveyor.all();
}

void checkReportPath(const Context& context, const Checkpoint& checkpoint, const std::string& path)
{
    if (context.part)
        warnOfOutputsOfAPart(context, {path});
    else if (!path.empty())
        io::requireReportPath(path, checkpoint.files);
}

void saveReport(const Context& context, const Checkpoint& checkpoint, const std::string& path, std::string headline,
                Survey survey)
{
    if (path.empty())
        return;
    survey.errors.insert(survey.errors.begin(), checkpoint.damage.begin(), checkpoint.damage.end());
    const io::ScanReport report{std::move(headline), std::move(survey), context.selection.unreadOf(checkpoint)};
    io::saveDocument(path, io::scanHtml(checkpoint, report), checkpoint.files);
}

void writeUnread(io::JsonWriter& json, const std::vector<Unread>& unread)
{
    json.key("unread").beginArray();
    for (const Unread& entry : unread) {
        json.beginObject().field("name", entry.name).field("reason", entry.reason);
        json.field("beside_model", !entry.withholdsAllClear()).endObject();
    }
    json.endArray();
}

io::JsonWriter beginReport(const Context& context, const Checkpoint& checkpoint)
{
    io::JsonWriter json(io::JsonWriter::Escaping::AsciiOnly);
    json.beginObject().field("format", checkpoint.format).field("metadata", checkpoint.metadata);
    json.field("schemes", std::vector(checkpoint.schemes.begin(), checkpoint.schemes.end()));
    json.field("warnings", checkpoint.warnings).key("damage").beginArray();
    for (const Error& damage : checkpoint.damage)
        json.value(std::string_view(damage.what()));
    json.endArray().key("globals").beginArray();
    for (const PickleGlobal& global : checkpoint.globals)
        json.beginObject().field("name", global.name).field("weights_only", global.allowed).endObject();
    writeUnread(json.endArray(), context.selection.unreadOf(checkpoint));
    return json;
}

void endReport(io::JsonWriter& json)
{
    print(json.endObject().take() + '\n');
}

void writeTensorFields(io::JsonWriter& json, const Checkpoint& checkpoint, const Tensor& tensor)
{
    json.field("name", tensor.name).field("dtype", tensor.typeName());
    json.field("shape", tensor.shape).field("bytes", tensor.listedBytes());
    if (const auto& form = tensor.quantized) {
        json.key("quantized").beginObject().field("type", form->type).field("bits_per_weight", form->bitsPerValue);
        json.field("bytes", tensor.storedBytes()).endObject();
    }
    if (const Tensor* original = tiedOriginal(checkpoint, tensor))
        json.field("tied_to", original->name);
    if (!tensor.parameter.empty())
        json.field("parameter", tensor.parameter).field("parameter_inferred", tensor.isParameterInferred);
    if (tensor.isExtra)
        json.field("extra", true);
    if (!tensor.storageNote.empty())
        json.field("storage", tensor.storageNote);
    if (!tensor.unavailable.empty())
        json.field("unavailable", tensor.unavailable);
}

void printTensorTable(const Checkpoint& checkpoint, const TensorList& tensors)
{
    Table table({{"NAME"}, {"DTYPE"}, {"SHAPE"}, {"SIZE", Table::Right}, {"NOTE"}});
    // A model has many tensors, and few sizes.
    std::unordered_map<std::uint64_t, std::string> sizes;
    for (const Tensor* tensor : tensors) {
        std::string& size = sizes[tensor->listedBytes()];
        if (size.empty())
            size = displayBytes(tensor->listedBytes());
        table.addRow({tensor->name, std::string(tensor->typeName()), displayList(tensor->shape), size,
                      noteOn(checkpoint, *tensor)});
    }
    table.print();
}

} // namespace tl::cli
