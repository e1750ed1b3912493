#include "app/cli/listing.h"
#include "app/cli/parts.h"
#include "app/cli/table.h"
#include "model/core/display.h"
#include "model/stats/findings.h"
#include "model/tensor/plain_numbers.h"

#include <fmt/core.h>

namespace tl::cli {
namespace {

void printFindingsJson(const Context& context, const Checkpoint& checkpoint, const std::vector<Finding>& findings,
                       std::size_t ignored, const std::string& summary)
{
    io::JsonWriter json = beginReport(context, checkpoint);
    json.field("summary", summary).field("ignored", ignored).key("findings").beginArray();
    for (const Finding& finding : findings) {
        json.beginObject().field("name", finding.name).field("kind", nameOf(finding.kind));
        json.field("count", finding.count).field("first_index", finding.firstIndex).endObject();
    }
    endReport(json.endArray());
}

void printFindingsTable(const std::vector<Finding>& findings)
{
    Table table({{"NAME"}, {"KIND"}, {"COUNT", Table::Right}, {"FIRST AT"}});
    for (const Finding& finding : findings) {
        table.addRow({finding.name, std::string(nameOf(finding.kind)), groupDigits(finding.count),
                      finding.firstIndex ? displayList(*finding.firstIndex) : ""});
    }
    table.print();
}

std::string checkSentence(const Checkpoint& checkpoint, const Survey& survey, bool isComplete)
{
    const auto read = static_cast<std::size_t>(
        std::ranges::count_if(survey.digests, [](const Digest& digest) { return digest.summary.has_value(); }));
    std::string tensors = counted(read, "tensor");
    if (checkpoint.memberFormats.size() > 1)
        tensors += " of " + counted(checkpoint.memberFormats.size(), "file");
    const std::string found = survey.findings.empty() ? "No NaN or Inf" : counted(survey.findings.size(), "finding");
    if (!isComplete) {
        const std::size_t lost = survey.digests.size() - read;
        return fmt::format("Incomplete: {}. {} in the {} that could be read.",
                           lost == 0 ? "not everything was read" : counted(lost, "tensor") + " could not be read",
                           found, tensors);
    }
    return fmt::format("{} in {}. {}", found, tensors,
                       checkpoint.checksums.empty() ? "The file has no checksums." : "Checksums were checked too.");
}

} // namespace

ExitCode runCheck(const Context& given, const std::string& path, const std::string& report)
{
    Context context = given;
    context.readsAllFiles = true;
    const CheckpointPtr checkpoint = openAndReport(context, path);
    const TensorList tensors = selectTensors(context, *checkpoint);
    if (tensors.empty() && !checkpoint->tensors.empty())
        context.messages.error(path + ": nothing was checked");
    checkReportPath(context, *checkpoint, report);
    const DividedScan work{.checkpoint = *checkpoint, .tensors = tensors, .verifiesChecksums = true};
    if (context.part)
        return reportPart(
            context, *context.part,
            doPart(work, *context.part, context.results, context.device, ProgressLine("scanning").progress()));
    Survey survey = surveyOf(context, *checkpoint, tensors, depthOfChecks, knownScanOf(context, work));
    sortFindings(survey.findings);
    for (const Error& error : survey.errors)
        context.messages.error(error.what());
    if (const std::string nans = describePlainNans(checkpoint->metadata); !nans.empty())
        context.messages.warn(checkpoint->path + ": " + nans);

    const bool isComplete = !context.messages.hasErrors() && context.selection.unreadOf(*checkpoint).empty();
    const std::size_t ignored = checkpoint->tensors.size() - tensors.size();
    std::string summary = checkSentence(*checkpoint, survey, isComplete);
    if (ignored != 0)
        summary += " Ignored as asked: " + counted(ignored, "tensor") + ".";
    if (checkpoint->listsQuantizedParts())
        summary += " The real values of its quantized weights were not checked: add --dequantize.";
    if (context.json) {
        printFindingsJson(context, *checkpoint, survey.findings, ignored, summary);
    } else {
        printFindingsTable(survey.findings);
        printLine(summary);
    }
    // A check measures no statistics, so its digests are left out.
    saveReport(context, *checkpoint, report, summary, {.findings = survey.findings, .errors = survey.errors});
    if (!survey.findings.empty())
        return Found;
    return isComplete ? Success : Trouble;
}

} // namespace tl::cli
