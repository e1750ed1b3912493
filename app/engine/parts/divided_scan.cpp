#include "app/engine/parts/divided_scan.h"

#include "app/engine/parts/input_files.h"
#include "model/core/display.h"
#include "model/runtime/scheduler.h"

namespace tl {
namespace {

constexpr std::string_view scanKind = "scan";

/// The others cost nothing, and have nothing to keep.
TensorList readableTensorsOf(const DividedScan& work)
{
    TensorList tensors = work.tensors;
    std::erase_if(tensors, [](const Tensor* tensor) { return !tensor->unavailable.empty(); });
    return tensors;
}

std::vector<std::size_t> checksumsOf(const DividedScan& work)
{
    return work.verifiesChecksums ? checksumsToVerify(work.checkpoint, work.tensors) : std::vector<std::size_t>();
}

std::string countedItems(std::size_t tensors, std::size_t checksums)
{
    return counted(tensors, "tensor") + (checksums == 0 ? "" : " and " + counted(checksums, "checksum"));
}

std::uint64_t keyOfTensor(const DividedScan& work, const Tensor& tensor)
{
    return combinedKey(listingKeyOf(tensor), work.slice);
}

std::uint64_t keyOfChecksum(const DividedScan& work, std::size_t position)
{
    return combinedKey(position, work.checkpoint.checksums[position].name);
}

} // namespace

PartOutcome doPart(const DividedScan& work, Part part, const std::string& folder, Reducer& reducer, Progress& progress)
{
    const TensorList tensors = readableTensorsOf(work);
    const std::vector<std::size_t> checksums = checksumsOf(work);
    std::vector<std::uint64_t> bytes;
    std::uint64_t key = combinedKey(combinedKey(work.bins, checksums.size()), work.checkpoint.path);
    for (const Tensor* tensor : tensors) {
        bytes.push_back(tensor->storedBytes());
        key = combinedKey(key, keyOfTensor(work, *tensor));
    }
    for (const std::size_t position : checksums)
        bytes.push_back(work.checkpoint.checksums[position].bytes->size());
    const Share share = shareOf(part, bytes);
    const ResultFile file(folder, scanKind, key, part);
    const std::size_t firstTensor = std::min(share.first, tensors.size());
    const auto own = std::span(tensors).subspan(firstTensor, std::min(share.end, tensors.size()) - firstTensor);

    std::vector<ResultGroup> groups{{describeInputs({&work.checkpoint}, {})}};
    PartOutcome outcome{file.path(), share.end - share.first,
                        countedItems(own.size(), share.end - share.first - own.size()), share.bytes};
    std::mutex mutex;
    progress.expect(scanWork(own));
    // The window's sparklines come with the first pass, or not at all.
    const ScanDepth depth =
        work.bins != 0 ? ScanDepth{work.bins} : ScanDepth{.bins = Digest::sparklineBars, .mayReadTwice = false};
    scan(own, depth, reducer, progress, {}, [&](std::size_t, ScanResult result) {
        const std::scoped_lock lock(mutex);
        if (result.error)
            outcome.errors.push_back(result.error->within(work.checkpoint.path));
        else if (result.summary)
            groups[0].records.emplace_back(keyOfTensor(work, *result.tensor),
                                           ScanRecord{*result.summary, std::move(result.histogram.counts)});
    });
    parallelReads(share.end - share.first - own.size(), {}, [&](std::uint64_t i) {
        const std::size_t position = checksums[share.first + own.size() + i - tensors.size()];
        const ChecksummedPart& checked = work.checkpoint.checksums[position];
        try {
            const bool isIntact = checked.isIntact(*checked.bytes, {});
            const std::scoped_lock lock(mutex);
            groups[0].records.emplace_back(keyOfChecksum(work, position), ChecksumRecord{isIntact});
        } catch (const Error& error) {
            const std::scoped_lock lock(mutex);
            outcome.errors.push_back(error.within(checked.bytes->file(), checked.name));
        }
    });
    file.write(groups);
    return outcome;
}

TakenScan takeResults(const DividedScan& work, const std::string& folder, const std::stop_token& stop)
{
    const auto results = std::make_shared<ResultsFolder>(folder, scanKind, stop);
    const ResultsFolder::Records records =
        results->recordsFor([&] { return describeInputs({&work.checkpoint}, stop); });
    std::unordered_map<const Tensor*, const ScanRecord*> found;
    const TensorList tensors = readableTensorsOf(work);
    for (const Tensor* tensor : tensors) {
        const auto fits = [&](const ScanRecord& record) {
            const bool hasBins = work.bins == 0 || record.counts.size() == work.bins;
            return record.summary.count == tensor->elementCount() &&
                   (record.summary.finite ? hasBins : record.counts.empty());
        };
        if (const auto* record = results->take<ScanRecord>(records, keyOfTensor(work, *tensor), fits))
            found.emplace(tensor, record);
    }

    TakenScan taken;
    const std::vector<std::size_t> checksums = checksumsOf(work);
    for (const std::size_t position : checksums) {
        if (const auto* record = results->take<ChecksumRecord>(records, keyOfChecksum(work, position)))
            taken.known.checksums.emplace(position, record->isIntact);
    }
    taken.use = results->use(countedItems(tensors.size(), checksums.size()));
    taken.known.tensors = [results, found = std::move(found)](const Tensor& tensor) -> std::optional<ScanResult> {
        const auto entry = found.find(&tensor);
        if (entry == found.end())
            return std::nullopt;
        const auto& [summary, counts] = *entry->second;
        ScanResult result{&tensor, summary};
        if (summary.finite && !counts.empty())
            result.histogram = {equalBins(rangeOf(*summary.finite), static_cast<std::uint32_t>(counts.size())).edges(),
                                counts};
        return result;
    };
    return taken;
}

} // namespace tl
