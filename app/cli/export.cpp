#include "app/cli/listing.h"
#include "io/safetensors/writer.h"
#include "model/core/display.h"

#include <fmt/core.h>

namespace tl::cli {
namespace {

void printExportJson(const ExportPlan& plan, const ExportArguments& arguments, std::uint64_t fileSize)
{
    io::JsonWriter json(io::JsonWriter::Escaping::AsciiOnly);
    json.beginObject().field("format", std::string_view("safetensors")).field("dry_run", arguments.dryRun);
    json.key("files")
        .beginArray()
        .beginObject()
        .field("path", arguments.output)
        .field("bytes", fileSize)
        .endObject()
        .endArray();
    json.field("warnings", plan.warnings).key("tensors").beginArray();
    for (const Tensor* tensor : plan.tensors) {
        json.beginObject().field("name", tensor->name).field("dtype", info(tensor->dtype).name);
        json.field("shape", tensor->shape).field("bytes", tensor->byteCount()).endObject();
    }
    endReport(json.endArray());
}

void printExportText(const ExportPlan& plan, const ExportArguments& arguments, std::uint64_t fileSize)
{
    if (arguments.dryRun)
        printTensorTable(*plan.source, plan.tensors);
    printLine(fmt::format("{} {} to {} ({})", arguments.dryRun ? "Would write" : "Wrote",
                          counted(plan.tensors.size(), "tensor"), arguments.output, displayBytes(fileSize)));
}

} // namespace

ExitCode runExport(const Context& context, const std::string& path, const ExportArguments& arguments)
{
    if (!arguments.output.ends_with(".safetensors"))
        throw Error("the extension picks the format, and only .safetensors can be written", arguments.output);
    // Someone who picks tensors out of a damaged file has not failed if those are whole.
    const bool picks = !context.selection.include.empty() || !context.selection.exclude.empty();
    const CheckpointPtr checkpoint = openAndReport(context, path, picks ? DamageIs::Warning : DamageIs::Error);
    const ExportPlan plan = planExport(checkpoint, context.selection.apply(*checkpoint));
    const io::SafetensorsWriter writer(plan, arguments.output,
                                       arguments.force ? io::Overwrite::Replace : io::Overwrite::Refuse);
    for (const std::string& warning : plan.warnings)
        context.messages.warn(warning);
    if (!arguments.dryRun)
        writer.write(ProgressLine("writing").progress(), {});
    (context.json ? printExportJson : printExportText)(plan, arguments, writer.fileSize());
    return Success;
}

} // namespace tl::cli
