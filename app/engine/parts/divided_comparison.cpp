#include "app/engine/parts/divided_comparison.h"

#include "app/engine/parts/input_files.h"
#include "io/wire/messages.h"
#include "model/core/display.h"
#include "model/layout/step_text.h"

namespace tl {
namespace {

constexpr std::string_view comparisonKind = "diff";

/// All that measuring a pair depends on, besides the pair.
std::uint64_t keyOfOptions(const Comparison& paired)
{
    const CompareOptions& given = paired.options;
    const CompareOptions options{
        .rule = paired.rule, .atol = given.atol, .rtol = given.rtol, .sameShapes = given.sameShapes};
    std::uint64_t key = combinedKey(paired.a->files.size(), wire::encodeOptions(options));
    for (const Steps& order : paired.usualAxisOrders)
        key = combinedKey(key, stepsText(order));
    if (const std::optional<Mask>& mask = paired.mask) {
        const bool isOfA = paired.a->find(mask->tensor->name) == mask->tensor;
        key = combinedKey(combinedKey(key, isOfA ? "A" : "B"), listingKeyOf(*mask->tensor));
    }
    return key;
}

std::vector<std::uint64_t> keysOfPairs(const Comparison& paired)
{
    const std::uint64_t options = keyOfOptions(paired);
    std::vector<std::uint64_t> keys;
    keys.reserve(paired.pairs.size());
    for (TensorPair pair : paired.pairs) {
        pair.step = 0; // It changes with the selection.
        const std::uint64_t tensors = combinedKey(listingKeyOf(*pair.a), listingKeyOf(*pair.b));
        keys.push_back(combinedKey(combinedKey(options, tensors), wire::encodePair(pair, paired)));
    }
    return keys;
}

} // namespace

PartOutcome doPart(const Comparison& paired, Part part, const std::string& folder, Reducer& reducer, Progress& progress)
{
    const std::vector<std::uint64_t> keys = keysOfPairs(paired);
    std::uint64_t work = combinedKey(combinedKey(0, paired.a->path), paired.b->path);
    std::vector<std::uint64_t> bytes;
    for (std::size_t i = 0; i < keys.size(); ++i) {
        work = combinedKey(work, keys[i]);
        bytes.push_back(bytesToCompare(paired.pairs[i]));
    }
    const Share share = shareOf(part, bytes);
    const ResultFile file(folder, comparisonKind, work, part);
    std::vector<ResultGroup> groups{{describeInputs({paired.a.get(), paired.b.get()}, {})}};

    const auto given = std::span(paired.pairs).subspan(share.first, share.end - share.first);
    std::vector<TensorPair> own(given.begin(), given.end());
    measureEach(own, paired, reducer, progress, {});
    PartOutcome outcome{file.path(), own.size(), counted(own.size(), "pair"), share.bytes};
    for (std::size_t i = 0; i < own.size(); ++i) {
        if (const std::optional<Error>& error = own[i].error)
            outcome.errors.push_back(*error);
        else
            groups[0].records.emplace_back(keys[share.first + i], PairRecord{wire::encodePair(own[i], paired)});
    }
    file.write(groups);
    return outcome;
}

TakenPairs takeResults(const Comparison& paired, const std::string& folder, const std::stop_token& stop)
{
    ResultsFolder results(folder, comparisonKind, stop);
    const ResultsFolder::Records records =
        results.recordsFor([&] { return describeInputs({paired.a.get(), paired.b.get()}, stop); });
    const std::vector<std::uint64_t> keys = keysOfPairs(paired);
    TakenPairs taken;
    for (std::size_t i = 0; i < keys.size(); ++i) {
        const auto adopt = [&](const PairRecord& record) {
            try {
                TensorPair measured = wire::decodePair(record.bytes, paired);
                measured.step = paired.pairs[i].step;
                return measured.a == paired.pairs[i].a && measured.b == paired.pairs[i].b &&
                       measured.status == PairStatus::Pending && taken.known.emplace(i, std::move(measured)).second;
            } catch (const Error&) {
                return false;
            }
        };
        results.take<PairRecord>(records, keys[i], adopt);
    }
    taken.use = results.use(counted(keys.size(), "pair"));
    return taken;
}

} // namespace tl
