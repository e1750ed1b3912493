#pragma once

#include "model/reduce/pass.h"
#include "model/reduce/reducer.h"

#include <array>
#include <chrono>
#include <list>
#include <mutex>

namespace tl {

/// Times the chunks as they go by, to tell whether a GPU would help. It does not always: a thread must still read what
/// it sends there, and into memory that is slower than its cache.
class SharingCosts {
public:
    using Time = std::chrono::steady_clock::time_point;

    /// Until the hint is dropped, these bytes count as still to come, less those that are noted meanwhile.
    Hint expect(std::uint64_t bytes, Time now);

    /// For work that no GPU would take.
    void noteOtherWork(std::uint64_t bytes, double seconds);
    void noteReduced(const Pass& pass, std::uint64_t bytes, double seconds, double secondsReading);
    void noteSent(const Pass& pass, std::uint64_t bytes, double seconds);

    /// By how much a GPU would shorten the work that remains. It is 0 where reading takes most of the time.
    double secondsToSave(Time now) const;
    /// Whether sending the next chunk costs a thread less than reducing it. Now and then it says the opposite, which
    /// keeps both costs known.
    bool favoursSending(const Pass& pass, bool sparesSecondRead);

private:
    /// An average in which the last few dozen chunks count most.
    struct Cost {
        double seconds = 0;
        double bytes = 0;

        void add(double moreSeconds, std::uint64_t moreBytes);
        double perByte() const { return bytes == 0 ? 0 : seconds / bytes; }
    };

    struct Goal {
        Time begin;
        std::uint64_t bytesDoneBefore;
        std::uint64_t bytes;
    };

    struct CostsOfKind {
        Cost reducing;
        Cost sending;
        std::uint64_t choices = 0;
    };

    CostsOfKind& costsOf(const Pass& pass);

    mutable std::mutex m_mutex;
    std::uint64_t m_bytesDone = 0;
    std::list<Goal> m_goals;
    Cost m_all;
    Cost m_savable;
    /// For each kind of pass, of plain values and of packed ones.
    std::array<std::array<CostsOfKind, 2>, 4> m_kinds;
};

} // namespace tl
