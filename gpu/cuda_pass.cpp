#include "gpu/cuda_pass.h"

#include "gpu/kernels.h"

#include <atomic>
#include <set>

namespace tl::gpu {
namespace {

/// What a queued slot reports to. It outlives a pass that is cancelled, whose results are then dropped.
struct Deliveries {
    std::mutex mutex;
    bool isOpen = true;
    std::set<std::uint64_t> owed;
    std::atomic<std::uint64_t> slotsUnderWay = 0;
};

class CudaPass final : public DevicePass {
public:
    CudaPass(Pipeline& pipeline, const Pass& pass, Priority priority, KeptOnCard* kept)
        : m_pipeline(pipeline), m_ring(pipeline.ring()), m_pass(pass), m_priority(priority), m_kept(kept)
    {
        if (pass.kind == PassKind::Patterns)
            m_counterCount = std::size_t{1} << (8 * elementBytes(pass.a->dtype()));
        if (pass.kind == PassKind::Histogram)
            m_counterCount = pass.bins->count();
        if (m_counterCount > Tally::mostCounters)
            throw Error::mismatch("bins", "at most " + std::to_string(Tally::mostCounters),
                                  std::to_string(m_counterCount));
    }

    ~CudaPass() override { close(); }

    bool holds(std::uint64_t chunk) const override { return keptValuesOf(chunk) != nullptr; }

    bool wouldKeep() const override { return keepsChunks() && m_pipeline.hasRoomForChunk(); }

    bool tryToTake(std::uint64_t chunk) override
    {
        return takeWith(chunk, [&] { return m_ring.tryToAcquire(m_priority); });
    }

    void take(std::uint64_t chunk, const std::stop_token& stop) override
    {
        takeWith(chunk, [&] { return &m_ring.acquire(m_priority, stop); });
    }

    void finish(const std::stop_token& stop) override
    {
        useCard([&] {
            m_ring.waitUntil(stop, [&] { return m_deliveries->slotsUnderWay == 0; });
            if (m_tally)
                deliverCounts(stop);
        });
    }

    std::vector<std::uint64_t> close() final
    {
        const std::scoped_lock lock(m_deliveries->mutex);
        m_deliveries->isOpen = false;
        return {m_deliveries->owed.begin(), m_deliveries->owed.end()};
    }

private:
    /// After any failure the counters may hold part of a chunk, so nothing more may be handed in.
    template <class Work>
    void useCard(Work work)
    try {
        m_pipeline.card().useOnThisThread();
        work();
    } catch (const DeviceError& error) {
        m_ring.fail(error.what());
        throw;
    }

    bool keepsChunks() const { return m_kept != nullptr && m_pass.kind == PassKind::Moments; }

    const void* keptValuesOf(std::uint64_t chunk) const
    {
        return m_kept != nullptr && m_pass.kind == PassKind::Histogram ? m_kept->find(chunk) : nullptr;
    }

    template <class Acquire>
    bool takeWith(std::uint64_t chunk, Acquire acquire)
    {
        bool isTaken = true;
        useCard([&] {
            if (const void* values = keptValuesOf(chunk)) {
                queueCounting({m_pass.a->dtype(), values, countOf(chunk), tally().stream.get()}, nullptr);
                owe(chunk);
            } else if (Slot* slot = acquire()) {
                send(chunk, *slot);
            } else {
                isTaken = false;
            }
        });
        return isTaken;
    }

    std::uint32_t countOf(std::uint64_t chunk) const
    {
        return static_cast<std::uint32_t>(m_pass.chunks.at(chunk).count);
    }

    void owe(std::uint64_t chunk)
    {
        const std::scoped_lock lock(m_deliveries->mutex);
        m_deliveries->owed.insert(chunk);
    }

    void send(std::uint64_t chunk, Slot& slot)
    {

        const std::shared_ptr<void> room = keepsChunks() ? m_pipeline.lendRoomForChunk() : nullptr;
        std::function<bool()> deliver;
        try {
            void* values = room ? room.get() : slot.values;
            sendSide(*m_pass.a, m_pass.chunks.at(chunk), slot, 0, values);
            deliver = queueKernel(chunk, slot, {m_pass.a->dtype(), values, countOf(chunk), slot.stream.get()});
        } catch (...) {
            m_ring.releaseWhenDone(slot, [room] {});
            throw;
        }
        owe(chunk);
        if (room)
            m_kept->add(chunk, room);
        ++m_deliveries->slotsUnderWay;
        // The room and the tally must not be lent again while the device is writing to them.
        m_ring.releaseWhenDone(slot, [deliveries = m_deliveries, chunk, deliver, room, tally = m_tally] {
            const std::scoped_lock lock(deliveries->mutex);
            if (deliveries->isOpen && deliver && deliver())
                deliveries->owed.erase(chunk);
            --deliveries->slotsUnderWay;
        });
    }

    /// `offset` is where in the slot's inputs this side goes.
    void sendSide(const ElementStream& side, ElementRange range, const Slot& slot, std::size_t offset,
                  void* values) const
    {
        std::byte* pinned = slot.pinnedInput + offset;
        const std::optional<PackedBlocks> format = side.blocks();
        if (!format || range.first % format->values != 0) {
            side.read(range.first, range.count, pinned);
            upload(values, pinned, range.count * elementBytes(side.dtype()), slot.stream.get());
            return;
        }
        const auto blockCount = static_cast<std::uint32_t>(divideRoundingUp(range.count, format->values));
        side.readBlocks(range.first / format->values, blockCount, pinned);
        upload(slot.packedInput + offset, pinned, std::size_t{blockCount} * format->bytes, slot.stream.get());
        queueDecoding(format->type, slot.packedInput + offset, blockCount, m_pipeline.grids(),
                      static_cast<float*>(values), slot.stream.get());
    }

    /// Gives what hands the chunk's results to the pass. Counts stay on the device, and need nothing of the kind.
    std::function<bool()> queueKernel(std::uint64_t chunk, const Slot& slot, const DeviceChunk& a)
    {
        const Pass* pass = &m_pass;
        if (m_pass.kind == PassKind::Moments) {
            const std::span runs(reinterpret_cast<const Moments*>(slot.pinnedOutput),
                                 divideRoundingUp(a.count, momentRunElements));
            queueMoments(a, reinterpret_cast<Moments*>(slot.output));
            download(slot.pinnedOutput, slot.output, runs.size_bytes(), a.stream);
            return [pass, chunk, runs] {
                pass->addMoments(chunk, runs);
                return true;
            };
        }
        if (m_pass.kind == PassKind::Differences) {
            const ElementRange range = m_pass.chunks.at(chunk);
            const std::size_t half = m_pipeline.chunkBytes() / 2;
            sendSide(*m_pass.b, range, slot, half, slot.values + half);
            const PairRuns cuts{m_pass.rowLength};
            const std::span runs(reinterpret_cast<const FloatRun*>(slot.pinnedOutput),
                                 cuts.countIn(range.first, range.count));
            queueDifferences(a, {m_pass.b->dtype(), slot.values + half}, range.first, cuts,
                             reinterpret_cast<FloatRun*>(slot.output));
            download(slot.pinnedOutput, slot.output, runs.size_bytes(), a.stream);
            return [pass, chunk, runs] { return pass->addFloatRuns(chunk, runs); };
        }
        check(cudaStreamWaitEvent(a.stream, tally().isReady.get(), 0), "wait for the counters");
        queueCounting(a, slot.pinnedInput);
        return {};
    }

    void queueCounting(const DeviceChunk& chunk, const void* elementsOnHost)
    {
        auto* counters = static_cast<Counter*>(tally().memory.get());
        if (m_pass.kind == PassKind::Patterns)
            return queueCensus(chunk, elementsOnHost, counters);
        BinLookup lookup = m_pass.bins->lookup();
        lookup.edges = Tally::edgesIn(counters);
        queueHistogram(chunk, lookup, counters);
    }

    /// It is borrowed for the first chunk, since many a pass sends none.
    Tally& tally()
    {
        const std::scoped_lock lock(m_tallyMutex);
        if (m_tally)
            return *m_tally;
        std::shared_ptr<Tally> lent = m_pipeline.lendTally();
        check(cudaMemsetAsync(lent->memory.get(), 0, m_counterCount * sizeof(Counter), lent->stream.get()),
              "clear device memory");
        if (m_pass.kind == PassKind::Histogram) {
            const std::span edges(m_pass.bins->edges());
            std::ranges::copy(edges, Tally::edgesIn(lent->pinned.get()));
            upload(Tally::edgesIn(lent->memory.get()), Tally::edgesIn(lent->pinned.get()), edges.size_bytes(),
                   lent->stream.get());
        }
        check(cudaEventRecord(lent->isReady.get(), lent->stream.get()), "mark the counters as ready");
        m_tally = std::move(lent);
        return *m_tally;
    }

    void deliverCounts(const std::stop_token& stop)
    {
        const std::span counts(static_cast<const std::uint64_t*>(m_tally->pinned.get()), m_counterCount);
        download(m_tally->pinned.get(), m_tally->memory.get(), counts.size_bytes(), m_tally->stream.get());
        m_ring.waitUntil(stop, [&] { return hasFinished(m_tally->stream.get()); });
        const std::scoped_lock lock(m_deliveries->mutex);
        m_pass.addCounts(counts);
        m_deliveries->owed.clear();
    }

    Pipeline& m_pipeline;
    Ring& m_ring;
    const Pass& m_pass;
    Priority m_priority;
    KeptOnCard* m_kept;
    std::size_t m_counterCount = 0;
    std::mutex m_tallyMutex;
    std::shared_ptr<Tally> m_tally;
    std::shared_ptr<Deliveries> m_deliveries = std::make_shared<Deliveries>();
};

} // namespace

std::unique_ptr<DevicePass> beginCudaPass(Pipeline& pipeline, const Pass& pass, Priority priority, KeptOnCard* kept)
{
    return std::make_unique<CudaPass>(pipeline, pass, priority, kept);
}

} // namespace tl::gpu
