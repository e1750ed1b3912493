#pragma once

#include "model/stats/summary.h"
#include "model/training/step_sums.h"

/// What one part of divided work leaves in its result file.
namespace tl {

/// A file that was read, as any machine can tell it again.
struct InputFile {
    /// As the machine that read it knows it.
    std::string host;
    std::string path;
    std::uint64_t inode = 0;
    std::uint64_t size = 0;
    /// Seconds and nanoseconds.
    std::array<std::int64_t, 2> modified{};
    std::array<std::int64_t, 2> changed{};
    /// A hash of a few places in it.
    std::uint64_t sample = 0;
};

struct ScanRecord {
    Summary summary;
    /// Empty if no value is finite, or no histogram was taken.
    BinCounts counts;
};

struct ChecksumRecord {
    bool isIntact = false;
};

/// A pair as the wire encodes it. It can be decoded only beside its comparison.
struct PairRecord {
    std::string bytes;
};

using Record = std::variant<ScanRecord, ChecksumRecord, PairRecord, StepPoint>;

struct ResultGroup {
    std::vector<InputFile> inputs;
    /// Each under a hash of how its tensors are listed, and of the options that bear on it.
    std::vector<std::pair<std::uint64_t, Record>> records;
};

} // namespace tl
