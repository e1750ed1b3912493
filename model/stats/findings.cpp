#include "model/stats/findings.h"

#include "model/core/limits.h"
#include "model/core/text.h"
#include "model/runtime/scheduler.h"
#include "model/values/elements.h"

#include <cmath>
#include <mutex>
#include <unordered_set>

namespace tl {
namespace {

using SourceSet = std::unordered_set<const ByteSource*>;

std::optional<Shape> firstIndexOf(Finding::Kind kind, const Tensor& tensor, const std::stop_token& stop)
{
    if (tensor.storedValues && tensor.elementCount() > limits::expandedElements)
        return std::nullopt;
    return locate(tensor, kind == Finding::Kind::Nan ? Landmark::Nan : Landmark::Inf, 0, stop);
}

void collectSources(const SourcePtr& source, SourceSet& sources)
{
    if (source && sources.insert(source.get()).second) {
        for (const SourcePtr& input : source->inputs())
            collectSources(input, sources);
    }
}

SourceSet sourcesOf(const TensorList& tensors)
{
    SourceSet sources;
    for (const Tensor* tensor : tensors)
        collectSources(tensor->source, sources);
    return sources;
}

} // namespace

std::string_view nameOf(Finding::Kind kind)
{
    constexpr std::array names{"checksum", "nan", "inf"};
    return names[static_cast<std::size_t>(kind)];
}

std::string_view titleOf(Finding::Kind kind)
{
    constexpr std::array titles{"checksum", "NaN", "Inf"};
    return titles[static_cast<std::size_t>(kind)];
}

std::vector<Finding> findNonFinite(const ScanResult& result, const std::stop_token& stop)
{
    std::vector<Finding> findings;
    if (!result.summary)
        return findings;
    for (const auto& [kind, count] :
         {std::pair(Finding::Kind::Nan, result.summary->nan), {Finding::Kind::Inf, result.summary->inf()}}) {
        if (count != 0)
            findings.push_back({result.tensor->name, kind, count, firstIndexOf(kind, *result.tensor, stop)});
    }
    return findings;
}

std::vector<ChecksummedPart> checksumsUnder(const Checkpoint& checkpoint, const TensorList& tensors)
{
    std::vector<ChecksummedPart> parts;
    const SourceSet sources = checkpoint.checksums.empty() ? SourceSet() : sourcesOf(tensors);
    std::ranges::copy_if(checkpoint.checksums, std::back_inserter(parts),
                         [&](const ChecksummedPart& part) { return sources.contains(part.bytes.get()); });
    return parts;
}

std::vector<std::size_t> checksumsToVerify(const Checkpoint& checkpoint, const TensorList& tensors)
{
    if (checkpoint.checksums.empty())
        return {};
    const SourceSet selected = sourcesOf(tensors);
    const SourceSet used = sourcesOf(allTensors(checkpoint));
    std::vector<std::size_t> positions;
    for (std::size_t i = 0; i < checkpoint.checksums.size(); ++i) {
        if (const ByteSource* bytes = checkpoint.checksums[i].bytes.get();
            selected.contains(bytes) || !used.contains(bytes))
            positions.push_back(i);
    }
    return positions;
}

ChecksumResults findBadChecksums(const Checkpoint& checkpoint, const TensorList& tensors, Progress& progress,
                                 const std::stop_token& stop, const KnownChecksums& known)
{
    if (checkpoint.checksums.empty())
        return {};
    const std::vector<std::size_t> positions = checksumsToVerify(checkpoint, tensors);
    const SourceSet used = sourcesOf(allTensors(checkpoint));
    ChecksumResults results;
    std::mutex errorsMutex;
    const auto verify = [&](std::uint64_t index) -> const ChecksummedPart* {
        const ChecksummedPart& part = checkpoint.checksums[index];
        const bool wanted = std::ranges::binary_search(positions, index);
        bool isBad = false;
        try {
            isBad = wanted && !(known.contains(index) ? known.at(index) : part.isIntact(*part.bytes, stop));
        } catch (const Error& error) {
            const std::scoped_lock lock(errorsMutex);
            results.errors.emplace_back("cannot verify '" + validUtf8(part.name) + "': " + error.cause(),
                                        part.bytes->file());
        }
        progress.advance(part.bytes->size());
        return isBad ? &part : nullptr;
    };
    std::vector<Finding>& findings = results.findings;
    SourceSet corrupt;
    parallelInOrder(
        checkpoint.checksums.size(), stop, verify,
        [&](const ChecksummedPart* part) {
            if (part != nullptr && used.contains(part->bytes.get()))
                corrupt.insert(part->bytes.get());
            else if (part != nullptr)
                findings.push_back({validUtf8(part->name), Finding::Kind::Checksum, 1, std::nullopt});
        },
        parallelReads);
    for (std::size_t i = 0; i < tensors.size() && !corrupt.empty(); ++i) {
        const auto count =
            std::ranges::count_if(sourcesOf({tensors[i]}), [&](auto* source) { return corrupt.contains(source); });
        if (count != 0)
            findings.push_back(
                {tensors[i]->name, Finding::Kind::Checksum, static_cast<std::uint64_t>(count), std::nullopt});
    }
    return results;
}

std::uint64_t checksumWork(const Checkpoint& checkpoint)
{
    std::uint64_t work = 0;
    for (const ChecksummedPart& part : checkpoint.checksums)
        work += part.bytes->size();
    return work;
}

void sortFindings(std::vector<Finding>& findings)
{
    std::ranges::sort(findings, [](const Finding& a, const Finding& b) {
        if (a.step != b.step)
            return a.step < b.step;
        if (a.count != b.count)
            return a.count < b.count;
        return a.name != b.name ? naturalLess(a.name, b.name) : a.kind < b.kind;
    });
}

} // namespace tl
