#include "app/cli/listing.h"
#include "app/cli/table.h"
#include "model/core/display.h"
#include "model/stats/findings.h"

#include <fmt/core.h>

namespace tl::cli {
namespace {

void printFindingsJson(const Checkpoint& checkpoint, const std::vector<Finding>& findings)
{
    io::JsonWriter json = beginReport(checkpoint);
    json.key("findings").beginArray();
    for (const Finding& finding : findings) {
        json.beginObject().field("name", finding.name).field("kind", nameOf(finding.kind));
        json.field("count", finding.count).field("first_index", finding.firstIndex).endObject();
    }
    endReport(json.endArray());
}

} // namespace

ExitCode runCheck(const Context& context, const std::string& path)
{
    const CheckpointPtr checkpoint = openAndReport(context, path);
    const TensorList tensors = selectTensors(context, *checkpoint);
    auto [digests, findings, errors] = surveyOf(context, *checkpoint, tensors);
    const auto tensorsRead = static_cast<std::size_t>(
        std::ranges::count_if(digests, [](const Digest& digest) { return digest.summary.has_value(); }));
    sortFindings(findings);
    for (const Error& error : errors)
        context.messages.error(error.what());
    if (context.json) {
        printFindingsJson(*checkpoint, findings);
    } else {
        Table table({{"NAME"}, {"KIND"}, {"COUNT", Table::Right}, {"FIRST AT"}});
        for (const Finding& finding : findings) {
            table.addRow({finding.name, std::string(nameOf(finding.kind)), groupDigits(finding.count),
                          finding.firstIndex ? displayList(*finding.firstIndex) : ""});
        }
        table.print();
        const std::size_t unread = tensors.size() - tensorsRead;
        printLine(fmt::format(
            "{} in {}{}. {}", findings.empty() ? "No NaN or Inf" : counted(findings.size(), "finding"),
            counted(tensorsRead, "tensor"), unread == 0 ? "" : "; " + groupDigits(unread) + " could not be read",
            checkpoint->checksums.empty() ? "The file has no checksums." : "Checksums were checked too."));
    }
    return findings.empty() ? Success : Found;
}

} // namespace tl::cli
