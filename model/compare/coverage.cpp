#include "model/compare/coverage.h"

#include "model/compare/converted_pairs.h"
#include "model/core/display.h"
#include "model/tensor/plain_numbers.h"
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

bool holdsSeveralFloats(const Tensor* tensor)
{
    return holdsFloats(tensor) && tensor->elementCount() > 1;
}

/// The number of unpaired tensors of a kind, if no pair is of that kind.
std::uint64_t countWhollyUnpaired(const Comparison& comparison, bool (*isOfKind)(const Tensor*))
{
    const auto compares = [&](const TensorPair& pair) { return !pair.error && (isOfKind(pair.a) || isOfKind(pair.b)); };
    if (comparison.pairs.empty() || std::ranges::any_of(comparison.pairs, compares))
        return 0;
    return std::ranges::count_if(comparison.onlyA, isOfKind) + std::ranges::count_if(comparison.onlyB, isOfKind);
}

/// Numbers outside tensors take no part in the verdict, but nobody should think that they agree.
void warnOfPlainNumbersThatDiffer(Comparison& comparison)
{
    const CompareOptions& options = comparison.options;
    std::map<std::string, std::string_view, std::less<>> inB;
    for (const PlainNumber& number : plainNumbersOf(comparison.b->metadata)) {
        if (isInGroup(number.name, options.rootB))
            inB.emplace(relativeName(number.name, options.rootB), number.text);
    }
    std::vector<std::string> names;
    for (const PlainNumber& number : plainNumbersOf(comparison.a->metadata)) {
        // A shard index states its size, which every cast changes.
        if (!isInGroup(number.name, options.rootA) || !options.selection.matches(number.name) ||
            number.name.ends_with("total_size"))
            continue;
        const auto partner = inB.find(relativeName(number.name, options.rootA));
        if (partner != inB.end() && partner->second != number.text)
            names.push_back(number.name);
    }
    if (constexpr std::size_t mostNamed = 5; !names.empty())
        comparison.warnings.push_back("these numbers outside tensors differ, but do not count for the verdict: " +
                                      displayNames(names, mostNamed));
}

} // namespace

void accountForUnread(Comparison& comparison)
{
    accountForSide('A', *comparison.a, comparison.options.rootA, comparison.onlyA, comparison);
    accountForSide('B', *comparison.b, comparison.options.rootB, comparison.onlyB, comparison);
    std::vector<std::string>& files = comparison.besideModel;
    std::ranges::sort(files);
    files.erase(std::ranges::unique(files).begin(), files.end());
    warnOfPlainNumbersThatDiffer(comparison);
}

std::vector<std::string> doubtsAbout(const Comparison& comparison)
{
    const std::vector<TensorPair>& pairs = comparison.pairs;
    std::vector<std::string> doubts = contradictedSettings(comparison);
    if (const std::size_t unreadable = comparison.countOf(PairStatus::Unreadable); unreadable != 0)
        doubts.push_back(counted(unreadable, "pair") + " could not be read");
    if (const std::vector<std::string>& unread = comparison.unread; !unread.empty()) {
        const std::string more = unread.size() == 1 ? "" : fmt::format("; and {} more", groupDigits(unread.size() - 1));
        doubts.push_back(fmt::format("not all was read ({}{})", unread.front(), more));
    }

    const auto isMasked = [&](const TensorPair& pair) { return comparison.masks(pair); };
    if (comparison.mask && comparison.mask->hidesAll() && std::ranges::any_of(pairs, isMasked))
        doubts.push_back(fmt::format("the mask '{}' hides every value of {}", comparison.mask->tensor->name,
                                     counted(std::ranges::count_if(pairs, isMasked), "pair")));

    if (const std::uint64_t floats = countWhollyUnpaired(comparison, holdsFloats); floats != 0)
        doubts.push_back(fmt::format("no float tensor was compared, while {} found no partner", groupDigits(floats)));
    else if (const std::uint64_t larger = countWhollyUnpaired(comparison, holdsSeveralFloats); larger != 0)
        doubts.push_back(
            fmt::format("only scalars were compared, while {} found no partner", counted(larger, "float tensor")));
    return doubts;
}

std::size_t countPairedInA(const Comparison& comparison)
{
    std::unordered_set<std::string_view> names;
    for (const TensorPair& pair : comparison.pairs)
        names.insert(pair.nameA());
    return names.size();
}

bool needsRealValues(const Comparison& comparison)
{
    const Checkpoint& a = *comparison.a;
    const Checkpoint& b = *comparison.b;
    return (a.listsQuantizedParts() || b.listsQuantizedParts()) && a.schemes != b.schemes;
}

bool pairsLittle(const Comparison& comparison)
{
    const std::size_t unpaired = std::min(comparison.onlyA.size(), comparison.onlyB.size());
    return !comparison.options.matchValues && !needsRealValues(comparison) && unpaired != 0 &&
           4 * unpaired >= comparison.pairs.size();
}

bool pairsTooFew(const Comparison& comparison)
{
    if (!comparison.options.minPaired)
        return false;
    const auto paired = static_cast<double>(countPairedInA(comparison));
    const auto unpaired = static_cast<double>(comparison.onlyA.size());
    return unpaired != 0 && paired / (paired + unpaired) < *comparison.options.minPaired;
}

} // namespace tl
