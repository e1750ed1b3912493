#include "app/cli/listing.h"
#include "app/cli/table.h"
#include "model/core/display.h"
#include "model/stats/findings.h"

#include <fmt/core.h>

namespace tl::cli {
namespace {

struct Checked {
    std::vector<Finding> findings;
    std::size_t tensorsRead = 0;
};

Checked checkAll(const Context& context, const Checkpoint& checkpoint, const TensorList& tensors)
{
    ProgressLine line("checking");
    line.progress().expect(scanWork(tensors) + checksumWork(checkpoint));
    Checked checked;
    std::mutex mutex;
    scan(tensors, 0, context.device, line.progress(), {}, [&](std::size_t, const ScanResult& result) {
        const std::vector<Finding> found = findNonFinite(result, {});
        const std::scoped_lock lock(mutex);
        checked.findings.insert(checked.findings.end(), found.begin(), found.end());
        checked.tensorsRead += result.summary ? 1 : 0;
        if (result.error)
            context.messages.error(result.error->within(checkpoint.path).what());
    });
    std::ranges::move(findBadChecksums(checkpoint, tensors, line.progress(), {}), std::back_inserter(checked.findings));
    sortFindings(checked.findings);
    return checked;
}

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
    const auto [findings, tensorsRead] = checkAll(context, *checkpoint, tensors);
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
