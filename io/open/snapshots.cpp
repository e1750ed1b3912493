#include "io/open/snapshots.h"

#include "io/base/file/file_source.h"
#include "io/base/file/output_policy.h"
#include "io/base/file_names.h"
#include "io/open/extensions.h"
#include "model/core/display.h"
#include "model/core/error.h"
#include "model/core/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

namespace tl::io {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t mostChoicesNamed = 8;

std::string environmentValue(const std::string& name)
{
    const char* value = std::getenv(name.c_str());
    return value != nullptr ? value : "";
}

/// Replaces `$NAME` and `${NAME}` where the variable is set, as Python's `expandvars` does.
std::string withVariablesExpanded(std::string text)
{
    constexpr const char* letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
    for (std::size_t at = text.find('$'); at != std::string::npos; at = text.find('$', at)) {
        const std::size_t braces = text[at + 1] == '{' ? 1 : 0;
        const std::size_t start = at + 1 + braces;
        const std::size_t end = std::min(text.find_first_not_of(letters, start), text.size());
        const char* value = std::getenv(text.substr(start, end - start).c_str());
        if (value == nullptr || (braces != 0 && text[end] != '}')) {
            ++at;
            continue;
        }
        text.replace(at, end + braces - at, value);
        at += std::string_view(value).size();
    }
    return text;
}

/// Where huggingface_hub would look. Empty if that depends on a home folder and there is none.
fs::path hubCacheFolder()
try {
    constexpr std::array<std::pair<const char*, const char*>, 5> places{{{"HF_HUB_CACHE", ""},
                                                                         {"HUGGINGFACE_HUB_CACHE", ""},
                                                                         {"HF_HOME", "/hub"},
                                                                         {"XDG_CACHE_HOME", "/huggingface/hub"},
                                                                         {"HOME", "/.cache/huggingface/hub"}}};
    for (const auto& [variable, below] : places) {
        std::error_code ignored;
        if (const std::string value = environmentValue(variable); !value.empty())
            return fs::absolute(withVariablesExpanded(withHomeExpanded(value)) + below, ignored);
    }
    return {};
} catch (const Error&) {
    return {};
}

/// Empty if the folder cannot be listed.
std::set<std::string> entriesOfCacheFolder(const fs::path& folder)
{
    std::set<std::string> names;
    std::error_code failure;
    for (fs::directory_iterator entry(folder, failure); !failure && entry != fs::end(entry); entry.increment(failure))
        names.insert(entry->path().filename());
    return names;
}

/// A broken link is something, and so is a path that may not be looked at.
bool isNothingAt(const fs::path& path)
{
    std::error_code ignored;
    return fs::symlink_status(path, ignored).type() == fs::file_type::not_found;
}

/// Empty if the model has none. The Hub ignores case, while the cache keeps the spelling that a download was given.
fs::path folderOfModel(const ModelId& id)
{
    const fs::path cache = hubCacheFolder();
    if (cache.empty())
        return {};
    if (std::error_code ignored; fs::is_directory(cache / id.folderName(), ignored))
        return cache / id.folderName();
    std::vector<ModelId> alike = modelsInCache();
    std::erase_if(alike, [&](const ModelId& other) { return asciiLower(other.name) != asciiLower(id.name); });
    return alike.size() == 1 ? cache / alike.front().folderName() : fs::path();
}

bool isCommitHash(std::string_view text)
{
    constexpr std::size_t shortest = 4;
    return text.size() >= shortest && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

/// Empty unless the file holds a hash and nothing else, since its content becomes part of a path.
std::string commitInRef(const fs::path& ref)
try {
    constexpr std::uint64_t longestRef = 80;
    const SourcePtr file = fileSource(ref);
    std::string commit = file->size() <= longestRef ? file->readText(0, file->size()) : "";
    commit.erase(commit.find_last_not_of(" \r\n") + 1);
    return isCommitHash(commit) ? commit : "";
} catch (const Error&) {
    return {};
}

std::set<std::string> commitsOfModel(const fs::path& model)
{
    std::set<std::string> commits = entriesOfCacheFolder(model / "snapshots");
    std::erase_if(commits, [&](const std::string& name) {
        std::error_code ignored;
        return !isCommitHash(name) || !fs::is_directory(model / "snapshots" / name, ignored);
    });
    return commits;
}

bool looksLikeAFilePath(const std::string& path, const ModelId& id)
{
    const std::size_t slash = id.name.find('/');
    return path.ends_with('/') || (slash != std::string::npos && !isNothingAt(id.name.substr(0, slash))) ||
           isNamedLikeTensors(path) || isNamedLikeAnArchive(path) || !describeOtherFormatByName(path).empty() ||
           std::ranges::count(readableExtensions(), lowerExtensionOf(path)) != 0 || isNamedLikeOtherContent(path);
}

std::string whatTheCacheHas(const std::vector<std::string>& choices)
{
    return choices.empty() ? "" : ", which has " + displayNames(choices, mostChoicesNamed);
}

/// A model of the same name from another owner may have other weights, so it is named rather than opened.
[[noreturn]] void refuseAbsentModel(const ModelId& id)
{
    const auto withoutOwner = [](const ModelId& model) { return asciiLower(fs::path(model.name).filename().string()); };
    std::vector<std::string> namesakes;
    for (const ModelId& other : modelsInCache()) {
        if (withoutOwner(other) == withoutOwner(id))
            namesakes.push_back(other.name);
    }
    const std::string cache = hubCacheFolder();
    throw Error(fmt::format("cannot open: No such file or directory, and no such model is in the Hugging Face "
                            "cache{}{}; to download one, run: {}",
                            cache.empty() ? "" : " at " + cache, whatTheCacheHas(namesakes), id.downloadCommand()));
}

} // namespace

std::optional<ModelId> modelMeantBy(const std::string& path)
{
    const std::string bare = path.substr(0, path.find_last_not_of('/') + 1);
    std::optional<ModelId> id = ModelId::parse(bare);
    if (!id || !isNothingAt(bare) || (looksLikeAFilePath(path, *id) && folderOfModel(*id).empty()))
        return std::nullopt;
    return id;
}

std::string findSnapshot(const ModelId& id)
{
    const fs::path model = folderOfModel(id);
    if (model.empty())
        refuseAbsentModel(id);
    // No other revision stands in for a missing `main`: a comparison of the two would then find them identical.
    const std::string revision = id.revision.empty() ? "main" : id.revision;
    const fs::path ref = model / "refs" / revision;
    std::set<std::string> commits = commitsOfModel(model);
    if (std::error_code ignored; fs::exists(ref, ignored) && !fs::is_directory(ref, ignored)) {
        const std::string commit = commitInRef(ref);
        if (commit.empty())
            throw Error(ref.string() + " does not hold a commit hash; to repair it, run: " + id.downloadCommand());
        std::erase_if(commits, [&](const std::string& other) { return other != commit; });
    } else {
        const std::string start = asciiLower(revision);
        std::erase_if(commits,
                      [&](const std::string& hash) { return !isCommitHash(start) || !hash.starts_with(start); });
    }
    if (commits.size() == 1)
        return model / "snapshots" / *commits.begin();
    if (!commits.empty())
        throw Error(fmt::format("more than one cached commit starts with {}: {}", revision,
                                displayNames(std::vector(commits.begin(), commits.end()), mostChoicesNamed)));
    std::vector<std::string> others = cachedRevisionsOf(id);
    for (std::string& other : others)
        other.insert(0, "@");
    throw Error(fmt::format("the revision {} of this model is not in the Hugging Face cache{}; to download it, run: {}",
                            revision, whatTheCacheHas(others), id.downloadCommand()));
}

std::vector<ModelId> modelsInCache()
{
    const fs::path cache = hubCacheFolder();
    std::vector<ModelId> models;
    for (const std::string& folder : entriesOfCacheFolder(cache)) {
        std::error_code ignored;
        if (std::optional<ModelId> id = ModelId::ofFolder(folder); id && fs::is_directory(cache / folder, ignored))
            models.push_back(std::move(*id));
    }
    return models;
}

std::vector<std::string> cachedRevisionsOf(const ModelId& id)
{
    const fs::path model = folderOfModel(id);
    if (model.empty())
        return {};
    const std::set<std::string> commits = commitsOfModel(model);
    std::set<std::string> unnamed = commits;
    std::vector<std::string> revisions;
    std::error_code failure;
    for (fs::recursive_directory_iterator ref(model / "refs", failure); !failure && ref != fs::end(ref);
         ref.increment(failure)) {
        const std::string name = ref->path().lexically_relative(model / "refs");
        const std::string commit = commitInRef(ref->path());
        if (commits.contains(commit) && ModelId::parse(id.name + '@' + name)) {
            revisions.push_back(name);
            unnamed.erase(commit);
        }
    }
    std::ranges::sort(revisions, naturalLess);
    std::ranges::copy(unnamed, std::back_inserter(revisions));
    return revisions;
}

std::vector<std::string> unfinishedDownloadsOf(const std::string& folder)
{
    std::error_code ignored;
    const fs::path snapshots = fs::canonical(folder, ignored).parent_path();
    if (snapshots.filename() != "snapshots" || !ModelId::ofFolder(snapshots.parent_path().filename().string()))
        return {};
    const std::set<std::string> blobs = entriesOfCacheFolder(snapshots.parent_path() / "blobs");
    std::vector<std::string> unfinished;
    for (const std::string& blob : blobs) {
        // A later attempt may have fetched the same file whole.
        if (blob.ends_with(".incomplete") && !blobs.contains(blob.substr(0, blob.find('.'))))
            unfinished.push_back("blobs/" + validUtf8(blob));
    }
    return unfinished;
}

} // namespace tl::io
