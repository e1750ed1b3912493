#include "app/cli/interruption.h"
#include "app/cli/listing.h"
#include "app/cli/table.h"
#include "io/export/writer.h"
#include "model/core/display.h"
#include "model/core/text.h"
#include "model/export/value_warnings.h"
#include <fmt/core.h>

namespace tl::cli {
namespace {

void printExportJson(const io::Writer& writer, const std::vector<std::string>& warnings, bool isDryRun)
{
    io::JsonWriter json(io::JsonWriter::Escaping::AsciiOnly);
    json.beginObject().field("format", writer.format()).field("dry_run", isDryRun).key("files").beginArray();
    for (const io::WrittenFile& file : writer.files())
        json.beginObject().field("path", validUtf8(file.path)).field("bytes", file.bytes).endObject();
    writeUnread(json.endArray(), writer.plan().unread);
    json.field("warnings", warnings).key("tensors").beginArray();
    for (const auto& [tensor, original, tiedTo, isChanged, castTo] : writer.plan().tensors) {
        json.beginObject()
            .field("name", tensor.name)
            .field("from", original.name)
            .field("dtype", info(tensor.dtype).name);
        json.field("shape", tensor.shape).field("bytes", tensor.byteCount()).endObject();
    }
    endReport(json.endArray());
}

void printExportText(const io::Writer& writer, const std::string& output, bool isDryRun)
{
    if (isDryRun) {
        Table table({{"NAME"}, {"DTYPE"}, {"SHAPE"}, {"SIZE", Table::Right}, {"FROM"}});
        for (const auto& [tensor, original, tiedTo, isChanged, castTo] : writer.plan().tensors)
            table.addRow({tensor.name, std::string(info(tensor.dtype).name), displayList(tensor.shape),
                          displayBytes(tensor.byteCount()), original.name == tensor.name ? "" : original.name});
        table.print();
    }
    printLine(fmt::format("{} {} to {}{}", isDryRun ? "Would write" : "Wrote", writer.plan().totals().describe(),
                          output, writer.files().size() > 1 ? ", in " + counted(writer.files().size(), "file") : ""));
}

} // namespace

ExitCode runExport(const Context& context, const std::string& path, const ExportArguments& arguments)
{
    // Someone who picks tensors out of a damaged file has not failed if those are whole.
    const bool picks =
        !context.selection.include.empty() || !context.selection.exclude.empty() || !arguments.request.root.empty();
    const CheckpointPtr checkpoint = openAndReport(context, path, picks ? DamageIs::Warning : DamageIs::Error);
    ExportRequest request = arguments.request;
    request.selection = context.selection;
    request.readsAllFiles = context.readsAllFiles;
    warnIfNothingToConsolidate(context, {checkpoint.get()});
    reportUnread(context, *checkpoint);
    // These come first, as they are the likely reason if nothing is left to export.
    // A conversion's patterns may name tensors of the other model, so its pairing looks at them instead.
    std::vector<std::string> warnings;
    if (!request.converts())
        warnings = context.selection.warningsOfIdlePatterns({checkpoint.get()});
    for (const std::string& warning : warnings)
        context.messages.warn(warning);
    const std::size_t warningsSaid = warnings.size();
    const std::unique_ptr<io::Writer> writer =
        io::prepareExport(checkpoint, context.selection.apply(*checkpoint), request);

    if (arguments.dryRun) {
        std::ranges::copy(writer->plan().warnings, std::back_inserter(warnings));
        std::ranges::move(valueWarnings(writer->plan(), context.device, {}), std::back_inserter(warnings));
    } else {
        std::ranges::move(
            writer->writeAndCheck(context.device, ProgressLine("writing").progress(), Interruption().token()),
            std::back_inserter(warnings));
    }
    for (const std::string& warning : std::span(warnings).subspan(warningsSaid))
        context.messages.warn(warning);
    context.json ? printExportJson(*writer, warnings, arguments.dryRun)
                 : printExportText(*writer, arguments.request.output, arguments.dryRun);
    return Success;
}

} // namespace tl::cli
