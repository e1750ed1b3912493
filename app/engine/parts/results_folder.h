#pragma once

#include "app/engine/parts/part.h"
#include "model/engine/answers.h"
#include "model/engine/part_results.h"
#include "model/tensor/listing_key.h"

#include <unordered_map>

namespace tl {

/// What doing one part has come to.
struct PartOutcome {
    std::string file;
    /// How many things its share has, and the same in words: "12 tensors".
    std::size_t items = 0;
    std::string description;
    std::uint64_t bytes = 0;
    /// What could not be read has no result, and is left to the last run.
    std::vector<Error> errors;
};

/// Where one part leaves its results. They appear whole or not at all.
class ResultFile {
public:
    /// Makes the folder, and throws now if the file cannot be written there. `work` tells this work from other work of
    /// the same kind, so that a second run replaces only its own files.
    ResultFile(const std::string& folder, std::string_view kind, std::uint64_t work, Part part);

    const std::string& path() const { return m_path; }
    void write(const std::vector<ResultGroup>& groups) const;

private:
    std::string m_path;
};

/// The results that a folder has for one kind of work. Whatever is wrong with them only makes them missing.
class ResultsFolder {
public:
    /// By key. Several parts may have measured one thing, each with other options.
    using Records = std::unordered_multimap<std::uint64_t, const Record*>;

    ResultsFolder(const std::string& folder, std::string_view kind, const std::stop_token& stop);

    /// Those that were made from the files that `describe` gives, or from what seem to be copies of them.
    Records recordsFor(const std::function<std::vector<InputFile>()>& describe);

    /// The first under a key that is a `T` and that `fits`, or null. It counts as wanted, and if it is there as taken.
    template <class T, class Fits>
    const T* take(const Records& records, std::uint64_t key, Fits fits)
    {
        ++m_wanted;
        for (auto [entry, end] = records.equal_range(key); entry != end; ++entry) {
            if (const T* record = std::get_if<T>(entry->second); record != nullptr && fits(*record)) {
                ++m_taken;
                return record;
            }
        }
        return nullptr;
    }

    template <class T>
    const T* take(const Records& records, std::uint64_t key)
    {
        return take<T>(records, key, [](const T&) { return true; });
    }

    /// Call it once all has been taken. `wanted` says what all was asked for: "12 tensors".
    ResultsUse use(const std::string& wanted) const;

private:
    struct File {
        std::string name;
        std::vector<ResultGroup> groups;
        /// Why some of it is ignored. Empty if nothing is known to be wrong.
        std::string fault;
        bool isOfTheseInputs = false;
    };

    std::string m_folder;

    std::vector<File> m_files;
    std::vector<std::string> m_warnings;
    /// For the first file that was taken for a copy, the sentence that says so.
    std::string m_copyWarning;
    std::size_t m_wanted = 0;
    std::size_t m_taken = 0;
};

} // namespace tl
