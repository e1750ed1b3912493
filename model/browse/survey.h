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

/// Measures tensors, finds their NaN and Inf, and verifies checksums. Another thread may collect results meanwhile.
class Surveyor {
public:
    /// Checksums are verified for `verified`, which may be more than the `measured` that are still to do.
    void run(const Checkpoint& checkpoint, const TensorList& measured, const TensorList& verified, bool withSparklines,
             Reducer& reducer, Progress& progress, const std::stop_token& stop);
    void add(Survey found);
    /// What has been found since the last call.
    Survey takeNews();
    /// All that has been found.
    Survey all();

private:
    std::mutex m_mutex;
    Survey m_found;
    std::array<std::size_t, 3> m_taken{};
};

} // namespace tl
