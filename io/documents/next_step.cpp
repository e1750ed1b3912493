#include "io/documents/next_step.h"

#include "io/base/python_line.h"
#include "model/compare/rules.h"
#include "model/core/glob.h"
#include "model/core/text.h"
#include <algorithm>
#include <fmt/core.h>

namespace tl::io {
namespace {

/// A path that starts with a dash would be taken for a flag.
std::string pathWord(const std::string& path)
{
    return shellWord(path.starts_with('-') ? "./" + path : path);
}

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
                    "tensorloupe-cli check " + pathWord((isAtFault ? comparison.a : comparison.b)->path)};
}

NextStep stepAfterDoubts(const Comparison& comparison)
{
    if (std::optional<NextStep> step = stepAfterUnread(comparison))
        return *step;
    if (const std::optional<Mask>& mask = comparison.mask; mask && mask->hidesAll()) {
        const Checkpoint& side = comparison.a->find(mask->tensor->name) != nullptr ? *comparison.a : *comparison.b;
        return {"Compare without the mask, or choose one that is 0 only at padding. This shows its values:",
                fmt::format("tensorloupe-cli show -- {} {}", shellWord(side.path), shellWord(mask->tensor->name))};
    }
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

NextStep following(const Comparison& comparison)
{
    const std::string purpose =
        comparison.firstNearTie() != nullptr ? "both sides choose alike" : "each layer is judged alone";
    const auto line = [](const std::string& port, const std::string& reference) {
        return fmt::format("with tensorloupe.record(port, {}, follow={}): port(x)", pythonString(port),
                           pythonString(reference));
    };
    const std::string advice =
        fmt::format("Let the port follow the reference, so that {} (in C++, set RecorderOptions::follow)", purpose);
    if (!involvesHookDump(comparison) && comparison.pairs.size() == 1)
        return {"Record both models layer by layer. " + advice + ":",
                line("port.safetensors", "reference.safetensors")};
    const std::string port = comparison.b->format == "safetensors" && comparison.b->files.size() == 1 &&
                                     comparison.b->path != comparison.a->path
                                 ? comparison.b->path
                                 : "port.safetensors";
    if (!needsExportToFollow(comparison))
        return {advice + ":", line(port, comparison.a->path)};
    const CompareOptions& options = comparison.options;
    std::string command = fmt::format("tensorloupe-cli export {} --like {} --dtype f32 --allow-missing",
                                      pathWord(comparison.a->path), pathWord(comparison.b->path));
    if (!options.ruleFile.empty())
        command += " --rules " + pathWord(options.ruleFile);
    if (options.matchValues)
        command += " --match-values";
    return {advice +
                ". First give the reference the port's names and layouts, with the pairing rules of this comparison:",
            command + " -o follow.safetensors\n" + line(port, "follow.safetensors")};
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
