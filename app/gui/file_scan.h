#pragma once

#include "model/browse/digest.h"
#include "model/stats/findings.h"

#include <mutex>

namespace tl {

/// What a scan has found since it was last asked.
struct ScanNews {
    std::vector<Digest> digests;
    std::vector<Finding> findings;
    std::vector<Error> errors;
};

/// The background scan of an open file. Its worker leaves results here, and the GUI thread collects them in batches.
class FileScan {
public:
    /// `tensors` are those of the checkpoint that are still to do.
    FileScan(CheckpointPtr checkpoint, TensorList tensors, std::shared_ptr<Reducer> reducer);

    /// Measures the tensors, then verifies the checksums and returns those that fail.
    std::vector<Finding> run(const std::stop_token& stop, Progress& progress);
    ScanNews takeNews();

private:
    void report(const ScanResult& result, const std::stop_token& stop);

    CheckpointPtr m_checkpoint;
    TensorList m_tensors;
    std::shared_ptr<Reducer> m_reducer;
    std::mutex m_mutex;
    ScanNews m_news;
};

} // namespace tl
