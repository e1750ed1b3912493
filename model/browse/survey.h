#pragma once

#include "model/browse/digest.h"
#include "model/stats/findings.h"
#include <mutex>

namespace tl {

/// What a scan learns of a checkpoint: a digest of each tensor, and all that is wrong with it.
struct Survey {
    std::vector<Digest> digests;
    std::vector<Finding> findings;
    /// Why tensors could not be read.
    std::vector<Error> errors;

    void append(Survey more);
};

/// What other processes have found, which a survey takes in place of reading.
struct KnownScan {
    KnownResults tensors;
    KnownChecksums checksums;
};

/// Measures tensors, finds their NaN and Inf, and verifies checksums.
class Surveyor {
public:
    /// Hears of each result as it is found, from any thread.
    using Listener = std::function<void(const Survey&)>;

    explicit Surveyor(Listener listener = {}, KnownScan known = {})
        : m_listener(std::move(listener)), m_known(std::move(known))
    {
    }

    /// Checksums are verified for `verified`, which may be more than the `measured` that are still to do.
    void run(const Checkpoint& checkpoint, const TensorList& measured, const TensorList& verified, ScanDepth depth,
             Reducer& reducer, Progress& progress, const std::stop_token& stop);
    void add(Survey found);
    /// All that has been found.
    Survey all();

private:
    Listener m_listener;
    KnownScan m_known;
    std::mutex m_mutex;
    Survey m_found;
};

} // namespace tl
