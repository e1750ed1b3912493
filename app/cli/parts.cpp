#include "app/cli/parts.h"

#include "app/cli/listing.h"
#include "model/core/display.h"
#include "model/core/text.h"

#include <fmt/core.h>

namespace tl::cli {

ExitCode reportPart(const Context& context, Part part, const PartOutcome& outcome)
{
    for (const Error& error : outcome.errors)
        context.messages.error(error.what());
    if (!context.json) {
        printLine(fmt::format(
            "Part {} measured {} ({}) into {}. This is no verdict: run the command without --part for that.",
            part.text(), outcome.description, displayBytes(outcome.bytes), outcome.file));
        return Success;
    }
    io::JsonWriter json(io::JsonWriter::Escaping::AsciiOnly);
    json.beginObject().field("part", part.number).field("parts", part.count).field("file", validUtf8(outcome.file));
    endReport(json.field("items", outcome.items).field("bytes", outcome.bytes).field("errors", outcome.errors.size()));
    return Success;
}

void warnOfOutputsOfAPart(const Context& context, std::initializer_list<std::string> paths)
{
    for (const std::string& path : paths) {
        if (!path.empty())
            context.messages.warn(path + " is not written by a part, but by the command without --part");
    }
}

void reportUse(const Context& context, const ResultsUse& use)
{
    for (const std::string& warning : use.warnings)
        context.messages.warn(warning);
    use.isComplete ? Messages::note(use.summary) : context.messages.warn(use.summary);
}

KnownScan knownScanOf(const Context& context, const DividedScan& work)
{
    if (context.results.empty())
        return {};
    TakenScan taken = takeResults(work, context.results, {});
    reportUse(context, taken.use);
    return std::move(taken.known);
}

} // namespace tl::cli
