#include "model/stats/scan.h"

#include "model/reduce/pieces.h"
#include "model/reduce/simd_counts.h"
#include "model/runtime/scheduler.h"
#include "model/stats/distribution.h"

#include <atomic>

namespace tl {
namespace {

/// What a tensor costs before its first byte, as bytes.
constexpr std::uint64_t workPerTensor = 16 << 10;
constexpr std::uint64_t workPerBatch = 1 << 20;

std::uint64_t bytesInOnePass(const Tensor& tensor)
{
    return tensor.source ? std::min(tensor.byteCount(), tensor.byteSpan()) : 0;
}

std::uint64_t workOf(const Tensor& tensor)
{
    return workPerTensor + bytesInOnePass(tensor);
}

/// Advances the progress as a tensor is read, so that one huge tensor does not leave the bar standing still.
class MeteredStream final : public ElementStream {
public:
    MeteredStream(std::unique_ptr<const ElementStream> inner, std::function<void(double)> onRead)
        : m_inner(std::move(inner)), m_onRead(std::move(onRead))
    {
    }

    DType dtype() const override { return m_inner->dtype(); }
    std::uint64_t size() const override { return m_inner->size(); }

    std::optional<PackedBlocks> blocks() const override { return m_inner->blocks(); }

    void read(std::uint64_t first, std::size_t count, void* out) const override
    {
        m_inner->read(first, count, out);
        noteRead(count);
    }

    void readBlocks(std::uint64_t firstBlock, std::size_t count, void* out) const override
    {
        m_inner->readBlocks(firstBlock, count, out);
        noteRead(count * blocks().value().values);
    }

private:
    void noteRead(std::size_t count) const
    {
        if (count != 0)
            m_onRead(static_cast<double>(count) / static_cast<double>(size()));
    }

    std::unique_ptr<const ElementStream> m_inner;
    std::function<void(double)> m_onRead;
};

unsigned passesOver(const Tensor& tensor, ScanDepth depth)
{
    return depth.bins != 0 && depth.mayReadTwice && !isNarrow(tensor.dtype) ? 2 : 1;
}

bool isAllFinite(const ElementStream& elements, const std::stop_token& stop)
{
    const Chunks chunks(elements);
    std::atomic<bool> hasFoundOne = false;
    parallelReads(chunks.count(), stop, [&](std::uint64_t chunk) {
        if (hasFoundOne)
            return;
        forEachPieceOf(elements, chunks.at(chunk), [&](const void* piece, std::size_t count) {
            if (simd::hasNonFinite(elements.dtype(), piece, count))
                hasFoundOne = true;
        });
    });
    return !hasFoundOne;
}

void measureInto(ScanResult& result, const Population& population, ScanDepth depth, Reducer& reducer,
                 const std::stop_token& stop)
{
    if (!depth.needsStatistics && isAllFinite(*population.elements, stop)) {
        result.summary = {.count = result.tensor->elementCount()};
        return;
    }
    const Hint hint = passesOver(*result.tensor, depth) == 2 ? reducer.expectHistogram(*population.elements) : Hint();
    const Distribution distribution = measureDistribution(population, reducer, stop);
    if (const auto& finite = distribution.summary.finite;
        finite && depth.bins != 0 && (depth.mayReadTwice || distribution.census))
        result.histogram =
            measureHistogram(population, distribution, equalBins(rangeOf(*finite), depth.bins), reducer, stop);
    result.summary = distribution.summary;
}

ScanResult scanOne(const Tensor& tensor, ScanDepth depth, Reducer& reducer, Progress& progress,
                   const std::stop_token& stop)
{
    const std::uint64_t work = workOf(tensor);
    const double workPerPass = static_cast<double>(work) / passesOver(tensor, depth);
    std::atomic<std::uint64_t> reported = 0;
    ScanResult result{.tensor = &tensor};
    try {
        Population population(tensor);
        if (work > workPerBatch) {
            population.elements = std::make_unique<MeteredStream>(std::move(population.elements), [&](double share) {
                const auto step = static_cast<std::uint64_t>(share * workPerPass);
                reported += step;
                progress.advance(step);
            });
        }
        measureInto(result, population, depth, reducer, stop);
    } catch (const DeviceError& error) {
        throw tensor.blame(error);
    } catch (const Error& error) {
        if (tensor.damaged || tensor.unavailable.empty())
            result.error = tensor.blame(error);
    }
    progress.advance(work - std::min(work, reported.load()));
    return result;
}

} // namespace

std::uint64_t bytesToReduce(std::span<const Tensor* const> tensors, ScanDepth depth, const KnownResults& known)
{
    std::uint64_t bytes = 0;
    for (const Tensor* tensor : tensors) {
        // Small tensors hardly count, and looking each one up would take a while.
        const bool isKnown = known && (workOf(*tensor) < workPerBatch || known(*tensor));
        if (!isKnown)
            bytes += bytesInOnePass(*tensor) * passesOver(*tensor, depth);
    }
    return depth.needsStatistics ? bytes : 0;
}

std::uint64_t scanWork(std::span<const Tensor* const> tensors)
{
    std::uint64_t work = 0;
    for (const Tensor* tensor : tensors)
        work += workOf(*tensor);
    return work;
}

void scan(std::span<const Tensor* const> tensors, ScanDepth depth, Reducer& reducer, Progress& progress,
          const std::stop_token& stop, const std::function<void(std::size_t, ScanResult)>& report,
          const KnownResults& known)
{
    // Small tensors share a task; large ones are split further by the reducer.
    std::vector<std::size_t> batchStarts;
    std::uint64_t batchWork = workPerBatch;
    for (std::size_t i = 0; i < tensors.size(); batchWork += workOf(*tensors[i++])) {
        if (batchWork >= workPerBatch) {
            batchStarts.push_back(i);
            batchWork = 0;
        }
    }
    batchStarts.push_back(tensors.size());
    const Hint expected = reducer.expectBytes(bytesToReduce(tensors, depth, known));
    parallelReads(batchStarts.size() - 1, stop, [&](std::uint64_t batch) {
        for (std::size_t i = batchStarts[batch]; i < batchStarts[batch + 1]; ++i) {
            std::optional<ScanResult> result = known ? known(*tensors[i]) : std::nullopt;
            if (result)
                progress.advance(workOf(*tensors[i]));
            if (result && depth.bins == 0)
                result->histogram = {};
            report(i, result ? std::move(*result) : scanOne(*tensors[i], depth, reducer, progress, stop));
        }
    });
}

} // namespace tl
