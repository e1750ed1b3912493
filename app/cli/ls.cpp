#include "app/cli/listing.h"
#include "app/cli/table.h"
#include "io/open/config_tree.h"
#include "model/core/display.h"
#include "model/core/text.h"

namespace tl::cli {
namespace {

void printListingJson(const Context& context, const Checkpoint& checkpoint, const TensorList& tensors)
{
    io::JsonWriter json = beginReport(context, checkpoint);
    json.field("path", validUtf8(checkpoint.path)).field("config", io::readConfigTree(checkpoint));
    json.key("tensors").beginArray();
    for (const Tensor* tensor : tensors) {
        writeTensorFields(json.beginObject(), checkpoint, *tensor);
        print(json.endObject().take());
    }
    endReport(json.endArray());
}

void printMetadata(const Checkpoint& checkpoint)
{
    constexpr std::size_t mostRows = 30;
    constexpr std::size_t longestValue = 90;
    const std::vector<MetadataNode>& entries = checkpoint.metadata.children;
    Table table({{"METADATA"}, {"VALUE"}});
    for (const MetadataNode& entry : std::span(entries).first(std::min(entries.size(), mostRows))) {
        const std::string text =
            entry.isContainer() ? io::JsonWriter(io::JsonWriter::Escaping::Minimal).value(entry).take() : entry.text;
        table.addRow({entry.key, elided(text, longestValue)});
    }
    if (entries.size() > mostRows)
        table.addRow({"…", groupDigits(entries.size() - mostRows) + " more; --json has them all"});
    table.print();

    Table refused({{"REFUSED BY torch.load(weights_only=True)"}});
    for (const PickleGlobal& global : checkpoint.globals) {
        if (!global.allowed)
            refused.addRow({global.name});
    }
    refused.print();
}

void printListingText(const Checkpoint& checkpoint, const TensorList& tensors)
{
    printTensorTable(checkpoint, tensors);
    printMetadata(checkpoint);
    printLine(totalsOf(tensors).describe() + " (" + checkpoint.format + ")");
}

} // namespace

ExitCode runLs(const Context& context, const std::string& path)
{
    const CheckpointPtr checkpoint = openAndReport(context, path);
    const TensorList tensors = selectTensors(context, *checkpoint);
    if (context.json)
        printListingJson(context, *checkpoint, tensors);
    else
        printListingText(*checkpoint, tensors);
    for (const Tensor* tensor : tensors) {
        if (tensor->damaged)
            context.messages.error(Error(tensor->unavailable, path, tensor->name).what());
    }
    return Success;
}

} // namespace tl::cli
