#pragma once

#include "io/documents/cache_folder.h"
#include "model/browse/survey.h"

namespace tl::io {

/// Surveys of whole checkpoints on disk, by the identity of their files. A write through a memory map can change a
/// file and leave its times alone, so an entry is only something to show until a new scan is done, and never an answer.
class SurveyCache {
public:
    explicit SurveyCache(CacheFolder entries = CacheFolder()) : m_entries(std::move(entries)) {}

    /// Reads every tensor for `surveyor`, and keeps the result.
    void survey(const Checkpoint& checkpoint, Surveyor& surveyor, Reducer& reducer, Progress& progress,
                const std::stop_token& stop) const;
    /// What an earlier scan found, if the files seem to be the same.
    std::optional<Survey> recall(const Checkpoint& checkpoint) const;

private:
    CacheFolder m_entries;
};

} // namespace tl::io
