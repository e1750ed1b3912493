#pragma once

/// While a thread waits for a disk or a GPU, a spare thread takes its place on the core, and starts the next read. So
/// the number of reads in flight follows from how long they take, and not from the number of cores.
namespace tl {

class Loop;

/// Each may hold a piece of a tensor, so this also bounds the memory that slow reads take.
inline constexpr unsigned mostSpareThreads = 40;

/// While it lives, spare threads may take indices of the loop. Its end waits for those that they have taken.
class LoopOffer {
public:
    /// `helpers` spare threads may work even if no thread waits.
    explicit LoopOffer(Loop& loop, unsigned helpers = 0);
    LoopOffer(const LoopOffer&) = delete;
    LoopOffer& operator=(const LoopOffer&) = delete;
    ~LoopOffer();

private:
    friend class SpareThreads;

    Loop& m_loop;
    unsigned m_helpers;
    unsigned m_takers = 0;
};

/// Surrounds the arithmetic on one piece, which must wait for nothing. If the user has asked for fewer threads than
/// there are cores, only that many are inside at once, however many have just finished a read.
class ComputingScope {
public:
    ComputingScope();
    ComputingScope(const ComputingScope&) = delete;
    ComputingScope& operator=(const ComputingScope&) = delete;
    ~ComputingScope();

private:
    bool m_takesTurn;
};

/// Says that this thread does not need its core for a while.
class WaitingScope {
public:
    WaitingScope();
    WaitingScope(const WaitingScope&) = delete;
    WaitingScope& operator=(const WaitingScope&) = delete;
    ~WaitingScope();
};

} // namespace tl
