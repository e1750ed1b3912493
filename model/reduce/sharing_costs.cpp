#include "model/reduce/sharing_costs.h"

#include "model/runtime/slow_reads.h"

namespace tl {
namespace {

bool decodesBlocks(const Pass& pass)
{
    return pass.a->blocks() || (pass.b != nullptr && pass.b->blocks());
}

} // namespace

void SharingCosts::Cost::add(double moreSeconds, std::uint64_t moreBytes)
{
    constexpr double bytesRemembered = 128 << 20;
    const double memory = std::max(0.0, 1 - static_cast<double>(moreBytes) / bytesRemembered);
    seconds = memory * seconds + moreSeconds;
    bytes = memory * bytes + static_cast<double>(moreBytes);
}

Hint SharingCosts::expect(std::uint64_t bytes, Time now)
{
    const std::scoped_lock lock(m_mutex);
    const auto goal = m_goals.insert(m_goals.end(), {now, m_bytesDone, bytes});
    return {nullptr, [this, goal](void*) {
                const std::scoped_lock dropping(m_mutex);
                m_goals.erase(goal);
            }};
}

void SharingCosts::noteOtherWork(std::uint64_t bytes, double seconds)
{
    const std::scoped_lock lock(m_mutex);
    m_bytesDone += bytes;
    m_all.add(seconds, bytes);
    m_savable.add(0, bytes);
}

void SharingCosts::noteReduced(const Pass& pass, std::uint64_t bytes, double seconds, double secondsReading)
{
    const std::scoped_lock lock(m_mutex);
    m_bytesDone += bytes;
    m_all.add(seconds, bytes);
    // Reading blocks is mostly decoding them, unless the disk is slow.
    const double reading = decodesBlocks(pass) && !readsAreSlow() ? secondsReading / 4 : secondsReading;
    // Sending a chunk has been measured at 1.3 to 1.6 times the cost of reading it into the cache.
    constexpr double sendingOverReading = 1.75;
    m_savable.add(seconds - sendingOverReading * reading, bytes);
    costsOf(pass).reducing.add(seconds, bytes);
}

void SharingCosts::noteSent(const Pass& pass, std::uint64_t bytes, double seconds)
{
    const std::scoped_lock lock(m_mutex);
    m_bytesDone += bytes;
    costsOf(pass).sending.add(seconds, bytes);
}

double SharingCosts::secondsToSave(Time now) const
{
    // The first chunks are slow, since threads and buffers are still being made.
    constexpr double fewestSecondsToJudge = 0.25;
    const std::scoped_lock lock(m_mutex);
    double secondsLeft = 0;
    for (const Goal& goal : m_goals) {
        const double seconds = std::chrono::duration<double>(now - goal.begin).count();
        const auto done = static_cast<double>(m_bytesDone - goal.bytesDoneBefore);
        if (seconds >= fewestSecondsToJudge && done != 0)
            secondsLeft = std::max(secondsLeft, (static_cast<double>(goal.bytes) - done) * seconds / done);
    }
    return m_savable.seconds > 0 ? secondsLeft * m_savable.seconds / m_all.seconds : 0;
}

bool SharingCosts::favoursSending(const Pass& pass, bool sparesSecondRead)
{
    constexpr std::uint64_t choicesPerTrial = 32;
    const std::scoped_lock lock(m_mutex);
    CostsOfKind& costs = costsOf(pass);
    const bool isCheaper = costs.sending.perByte() <= costs.reducing.perByte() * (sparesSecondRead ? 2 : 1);
    return ++costs.choices % choicesPerTrial == 0 ? !isCheaper : isCheaper;
}

SharingCosts::CostsOfKind& SharingCosts::costsOf(const Pass& pass)
{
    return m_kinds[static_cast<std::size_t>(pass.kind)][decodesBlocks(pass) ? 1 : 0];
}

} // namespace tl
