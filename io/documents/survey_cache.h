#pragma once

#include "model/browse/survey.h"
#include <filesystem>

namespace tl::io {

/// Surveys of whole checkpoints on disk, by the identity of their files. A write through a memory map can change a
/// file and leave its times alone, so an entry is only something to show until a new scan is done, and never an answer.
/// One that is missing, damaged or of another version is a miss, and a failure to write is ignored.
class SurveyCache {
public:
    /// `$XDG_CACHE_HOME/tensorloupe/surveys`
    static std::filesystem::path defaultFolder();

    explicit SurveyCache(std::filesystem::path folder = defaultFolder(), std::uint64_t mostBytes = 256 << 20);

    /// Reads every tensor for `surveyor`, and keeps the result.
    void survey(const Checkpoint& checkpoint, Surveyor& surveyor, Reducer& reducer, Progress& progress,
                const std::stop_token& stop) const;
    /// What an earlier scan found, if the files seem to be the same.
    std::optional<Survey> recall(const Checkpoint& checkpoint) const;

private:
    std::filesystem::path pathOf(const std::string& identity) const;
    void store(const std::string& identity, const Survey& survey) const;
    void evict() const;

    std::filesystem::path m_folder;
    std::uint64_t m_mostBytes;
};

} // namespace tl::io
