#include "model/runtime/spare_threads.h"

#include "io/system/system.h"
#include "model/runtime/loop.h"

#include <array>
#include <condition_variable>
#include <mutex>
#include <system_error>
#include <thread>

namespace tl {

class SpareThreads {
public:
    /// It is never destroyed, since its idle threads may outlast `main`.
    static SpareThreads& instance()
    {
        static auto& threads = *new SpareThreads;
        return threads;
    }

    void offer(LoopOffer& offer)
    {
        const std::scoped_lock lock(m_mutex);
        m_offers.push_back(&offer);
        callOneIfNeeded();
    }

    void withdraw(LoopOffer& offer)
    {
        std::unique_lock lock(m_mutex);
        std::erase(m_offers, &offer);
        if (offer.m_takers == 0)
            return;
        ++m_waiting;
        callOneIfNeeded();
        m_loopLeft.wait(lock, [&] { return offer.m_takers == 0; });
        --m_waiting;
    }

    void beginWaiting()
    {
        const std::scoped_lock lock(m_mutex);
        ++m_waiting;
        callOneIfNeeded();
    }

    void endWaiting()
    {
        const std::scoped_lock lock(m_mutex);
        --m_waiting;
    }

    void beginComputing()
    {
        std::unique_lock lock(m_mutex);
        m_turnEnded.wait(lock, [this] { return m_computing < threadCount(); });
        ++m_computing;
    }

    void endComputing()
    {
        const std::scoped_lock lock(m_mutex);
        --m_computing;
        m_turnEnded.notify_one();
    }

private:
    unsigned workingAt(Priority priority) const { return m_working[static_cast<std::size_t>(priority)]; }

    /// The most urgent, and of those the outermost, since a thread that gets help with its tensor must wait for its
    /// helpers.
    LoopOffer* offerToTake() const
    {
        LoopOffer* best = nullptr;
        for (LoopOffer* offer : m_offers) {
            // Background work may hold every spare thread for as long as a tensor takes, so it does not count against
            // the rest.
            const unsigned working =
                workingAt(Priority::Foreground) +
                (offer->m_loop.priority() == Priority::Background ? workingAt(Priority::Background) : 0);
            const bool hasRoom = working < offer->m_helpers + std::min(m_waiting, mostSpareThreads);
            if (hasRoom && offer->m_loop.hasIndicesLeft() &&
                (best == nullptr || offer->m_loop.priority() < best->m_loop.priority()))
                best = offer;
        }
        return best;
    }

    void callOneIfNeeded()
    try {
        if (offerToTake() == nullptr)
            return;
        if (m_idle == 0) {
            std::thread(&SpareThreads::work, this).detach();
            ++m_idle;
        }
        m_needed.notify_one();
    } catch (const std::system_error&) {
        return; // The work only takes longer without another thread.
    }

    void work()
    {
        // A thread whose read has ended then waits its turn, and does not push another's piece out of the cache.
        os::markAsBatchThread();
        // A thread that ends gives its buffers back.
        constexpr std::chrono::seconds longestRest(1);
        std::unique_lock lock(m_mutex);
        LoopOffer* offer = nullptr;
        while (m_needed.wait_for(lock, longestRest, [&] { return (offer = offerToTake()) != nullptr; })) {
            --m_idle;
            const Priority priority = offer->m_loop.priority();
            ++m_working[static_cast<std::size_t>(priority)];
            ++offer->m_takers;
            callOneIfNeeded();
            lock.unlock();
            if (priority == Priority::Background)
                runWithPriority(priority, [&] { offer->m_loop.runNext(); });
            else
                offer->m_loop.runNext();
            lock.lock();
            ++m_idle;
            --m_working[static_cast<std::size_t>(priority)];
            if (--offer->m_takers == 0 && !offer->m_loop.hasIndicesLeft())
                m_loopLeft.notify_all();
        }
        --m_idle;
    }

    std::mutex m_mutex;
    std::condition_variable m_needed;
    std::condition_variable m_loopLeft;
    std::condition_variable m_turnEnded;
    std::vector<LoopOffer*> m_offers;
    /// Of any threads, spare ones too.
    unsigned m_waiting = 0;
    /// For each priority.
    std::array<unsigned, 2> m_working{};
    unsigned m_computing = 0;
    unsigned m_idle = 0;
};

LoopOffer::LoopOffer(Loop& loop, unsigned helpers) : m_loop(loop), m_helpers(helpers)
{
    SpareThreads::instance().offer(*this);
}

LoopOffer::~LoopOffer()
{
    SpareThreads::instance().withdraw(*this);
}

ComputingScope::ComputingScope() : m_takesTurn(leavesCoresFree())
{
    if (m_takesTurn)
        SpareThreads::instance().beginComputing();
}

ComputingScope::~ComputingScope()
{
    if (m_takesTurn)
        SpareThreads::instance().endComputing();
}

WaitingScope::WaitingScope()
{
    SpareThreads::instance().beginWaiting();
}

WaitingScope::~WaitingScope()
{
    SpareThreads::instance().endWaiting();
}

} // namespace tl
