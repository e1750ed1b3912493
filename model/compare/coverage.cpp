#include "model/compare/coverage.h"

#include "model/core/display.h"
#include <algorithm>
#include <fmt/core.h>
#include <unordered_set>

namespace tl {
namespace {

void accountForSide(char letter, const Checkpoint& checkpoint, const std::string& root, const TensorList& unpaired,
                    Comparison& comparison)
{
    const auto add = [&](const std::string& text) {
        comparison.unread.push_back(fmt::format("in {}, {}", letter, text));
    };
    for (const Error& damage : checkpoint.damage)
        add(damage.file() == checkpoint.path && damage.tensor().empty() ? damage.cause() : damage.what());
    for (const Tensor* tensor : unpaired) {
        if (tensor->unavailable.empty())
            continue;
        add(tensor->name + ": " + tensor->unavailable);
        if (tensor->damaged)
            comparison.errors.emplace_back(tensor->unavailable, checkpoint.path, tensor->name);
    }
    // A tensor that is listed without values is either unpaired, or in a pair that will be unreadable.
    std::unordered_set<std::string_view> listed;
    for (const Tensor& tensor : checkpoint.tensors) {
        if (!tensor.unavailable.empty())
            listed.insert(tensor.name);
    }
    for (const Unread& entry : comparison.options.selection.unreadOf(checkpoint)) {
        const bool isElsewhere =
            entry.kind == Unread::Kind::Array && (listed.contains(entry.name) || !isInGroup(entry.name, root));
        if (!entry.withholdsAllClear())
            comparison.besideModel.push_back(entry.name);
        else if (!isElsewhere)
            add(entry.text());
    }
}

bool holdsFloats(const Tensor* tensor)
{
    return (isFloat(tensor->dtype) || isComplex(tensor->dtype)) && tensor->elementCount() != 0;
}

} // namespace

void accountForUnread(Comparison& comparison)
{
    accountForSide('A', *comparison.a, comparison.options.rootA, comparison.onlyA, comparison);
    accountForSide('B', *comparison.b, comparison.options.rootB, comparison.onlyB, comparison);
    std::vector<std::string>& files = comparison.besideModel;
    std::ranges::sort(files);
    files.erase(std::ranges::unique(files).begin(), files.end());
}

std::vector<std::string> doubtsAbout(const Comparison& comparison)
{
    const std::vector<TensorPair>& pairs = comparison.pairs;
    std::vector<std::string> doubts;
    if (const std::size_t unreadable = comparison.countOf(PairStatus::Unreadable); unreadable != 0)
        doubts.push_back(counted(unreadable, "pair") + " could not be read");
    if (const std::vector<std::string>& unread = comparison.unread; !unread.empty()) {
        const std::string more = unread.size() == 1 ? "" : fmt::format("; and {} more", groupDigits(unread.size() - 1));
        doubts.push_back(fmt::format("not all was read ({}{})", unread.front(), more));
    }

    const auto isMasked = [&](const TensorPair& pair) { return comparison.masks(pair); };
    if (comparison.mask && comparison.mask->hidesAll() && std::ranges::any_of(pairs, isMasked))
        doubts.push_back(fmt::format("the mask {} hides every value of {}", comparison.mask->tensor->name,
                                     counted(std::ranges::count_if(pairs, isMasked), "pair")));

    const auto comparesFloats = [](const TensorPair& pair) {
        return !pair.error && (holdsFloats(pair.a) || holdsFloats(pair.b));
    };
    const auto unpairedFloats =
        std::ranges::count_if(comparison.onlyA, holdsFloats) + std::ranges::count_if(comparison.onlyB, holdsFloats);
    if (unpairedFloats != 0 && !pairs.empty() && std::ranges::none_of(pairs, comparesFloats))
        doubts.push_back(
            fmt::format("no float tensor was compared, while {} found no partner", groupDigits(unpairedFloats)));
    return doubts;
}

bool pairsTooFew(const Comparison& comparison)
{
    const auto paired = static_cast<double>(comparison.pairs.size());
    const auto unpaired = static_cast<double>(comparison.onlyA.size());
    return unpaired != 0 && paired / (paired + unpaired) < comparison.options.minPaired.value_or(0);
}

} // namespace tl
