#include "io/documents/next_step.h"

#include "io/base/python_line.h"
#include "model/compare/converted_pairs.h"
#include "model/compare/coverage.h"
#include "model/compare/rules.h"
#include "model/core/glob.h"
#include "model/core/text.h"
#include "model/export/export_request.h"
#include <algorithm>
#include <fmt/core.h>

namespace tl::io {
namespace {

NextStep leavingOut(const std::string& name)
{
    return {"Save what could not be read again. To do without it, ignore it in the rules or add this flag:",
            "--exclude=" + shellWord(literalGlob(name))};
}

std::optional<NextStep> stepAfterUnread(const Comparison& comparison)
{
    for (const TensorPair& pair : comparison.pairs) {
        if (pair.error)
            return leavingOut(pair.nameA());
    }
    if (comparison.unread.empty())
        return std::nullopt;
    for (const CheckpointPtr& side : {comparison.a, comparison.b}) {
        for (const Unread& entry : comparison.options.selection.unreadOf(*side)) {
            if (entry.withholdsAllClear() && !entry.name.empty())
                return leavingOut(entry.name);
        }
    }
    const bool isAtFault = !comparison.a->damage.empty() || !comparison.a->unread.empty();
    return NextStep{"Save or fetch the file again. This lists all that is wrong with it:",
                    "tensorloupe-cli check " + shellPath((isAtFault ? comparison.a : comparison.b)->path)};
}

NextStep stepAfterDoubts(const Comparison& comparison)
{
    if (std::optional<NextStep> step = stepAfterUnread(comparison))
        return *step;
    if (!contradictedSettings(comparison).empty()) {
        const Checkpoint& gguf = ggufSideOf(comparison) == 0U ? *comparison.a : *comparison.b;
        return {"Convert the model again with its own config.json. This lists the GGUF's settings:",
                "tensorloupe-cli ls " + shellPath(gguf.path)};
    }
    if (const std::optional<Mask>& mask = comparison.mask; mask && mask->hidesAll()) {
        const Checkpoint& side = comparison.a->find(mask->tensor->name) != nullptr ? *comparison.a : *comparison.b;
        return {"Compare without the mask, or choose one that is 0 only at padding. This shows its values:",
                fmt::format("tensorloupe-cli show -- {} {}", shellWord(side.path), shellWord(mask->tensor->name))};
    }
    if (needsRealValues(comparison))
        return {"Compare the real values of the quantized weights, with Ctrl+U in the window or with this flag:",
                "--dequantize"};
    if (!comparison.options.matchValues)
        return {"Pair the other tensors by their values, in the rules or with this flag:", "--match-values"};
    return {"Pair the other tensors by hand, in the rules or with a flag such as this:",
            "--rename 'NAME_IN_A=NAME_IN_B'"};
}

/// Whether a recorder would not find B's names and shapes in A.
bool needsExportToFollow(const Comparison& comparison)
{
    return comparison.a->format != "safetensors" || comparison.a->files.size() != 1 ||
           std::ranges::any_of(comparison.pairs, [](const TensorPair& pair) {
               return pair.nameA() != pair.nameB() || (pair.needsLayout() && !pair.isPassedOver);
           });
}

/// The export that gives the reference the port's names and layouts.
ExportRequest exportToFollow(const Comparison& comparison)
{
    ExportRequest request{
        .dtype = "f32", .like = comparison.b->path, .allowsMissing = true, .output = "follow.safetensors"};
    const CompareOptions& options = comparison.options;
    constexpr std::size_t mostFlags = 4;
    if (!options.manualPairs.empty() ||
        options.renames.size() + options.layouts.size() + options.accepted.size() > mostFlags) {
        request.rules = "pairing.json";
        return request;
    }
    request.root = options.rootA;
    request.rootOfLike = options.rootB;
    request.matchValues = options.matchValues;
    std::ranges::transform(options.renames, std::back_inserter(request.renames), &RenameRule::text);
    std::ranges::transform(options.layouts, std::back_inserter(request.layouts), &LayoutRule::text);
    std::ranges::transform(options.accepted, std::back_inserter(request.accepted), &Acceptance::text);
    return request;
}

NextStep following(const Comparison& comparison)
{
    const std::string purpose =
        comparison.firstNearTie() != nullptr ? "both sides choose alike" : "each layer is judged alone";
    // A new name, since the plain dump is still of use, and the sides may have been given the wrong way round.
    const auto line = [](const std::string& reference) {
        return fmt::format(R"(with tensorloupe.record(port, "port-following.safetensors", follow={}): port(x))",
                           pythonString(reference));
    };
    const std::string advice =
        fmt::format("Let the port follow the reference, so that {} (in C++, set RecorderOptions::follow)", purpose);
    if (!involvesHookDump(comparison) && comparison.pairs.size() == 1)
        return {"Record both models layer by layer. " + advice + ":", line("reference.safetensors")};
    if (!needsExportToFollow(comparison))
        return {advice + ":", line(comparison.a->path)};
    const ExportRequest request = exportToFollow(comparison);
    const std::string saving =
        request.rules.empty() ? "" : "save the pairing as rules (--save-rules " + request.rules + "), and ";
    return {advice + ". First " + saving + "give the reference the port's names and layouts:",
            request.commandLine(comparison.a->path) + "\n" + line(request.output)};
}

} // namespace

std::optional<NextStep> nextStepAfter(const Comparison& comparison)
{
    if (comparison.verdict != Verdict::Drift)
        return std::nullopt;
    if (!comparison.doubts.empty())
        return stepAfterDoubts(comparison);
    if (!comparison.isFollowed)
        return following(comparison);
    return NextStep{"The error is in tensors that did not follow the reference. Let them follow too (in C++, with "
                    "recorder.follow), or run the port at a higher precision:",
                    "x = recorder.follow(name, x)"};
}

} // namespace tl::io
