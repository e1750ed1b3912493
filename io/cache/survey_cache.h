#pragma once

#include "model/browse/survey.h"
#include <chrono>
#include <filesystem>

namespace tl::io {

/// Surveys of whole checkpoints on disk, by the identity of their files. It is only ever a saving: an entry that is
/// missing, damaged or of another version is a miss, and a failure to write is ignored.
class SurveyCache {
public:
    /// `$XDG_CACHE_HOME/tensorloupe/surveys`
    static std::filesystem::path defaultFolder();

    /// A file that changed less than `settling` ago could change again without its time stamps showing it, and is not
    /// kept.
    explicit SurveyCache(std::filesystem::path folder = defaultFolder(), std::uint64_t mostBytes = 256 << 20,
                         std::chrono::milliseconds settling = std::chrono::seconds(2));

    /// Gives `surveyor` what is known of the checkpoint, from the disk if it can, and otherwise by a scan that it then
    /// keeps.
    void survey(const Checkpoint& checkpoint, Surveyor& surveyor, Reducer& reducer, Progress& progress,
                const std::stop_token& stop) const;
    bool holds(const Checkpoint& checkpoint) const;

private:
    /// Empty if the files are not there, or have not settled.
    std::string identityOf(const Checkpoint& checkpoint) const;
    std::filesystem::path pathOf(const std::string& identity) const;
    std::optional<Survey> load(const std::string& identity, std::size_t tensors) const;
    void store(const std::string& identity, const Survey& survey) const;
    void evict() const;

    std::filesystem::path m_folder;
    std::uint64_t m_mostBytes;
    std::chrono::milliseconds m_settling;
};

} // namespace tl::io
