#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tl::io {

/// The name of a model on the Hugging Face Hub, as in `openai-community/gpt2@main`.
struct ModelId {
    /// `org/name` or `name`.
    std::string name;
    /// A branch, a tag or the start of a commit hash. Empty if none was given.
    std::string revision;

    /// Nothing unless the Hub would accept the name. Neither part can lead out of a folder that it is appended to.
    static std::optional<ModelId> parse(std::string_view text);
    /// The inverse of `folderName`.
    static std::optional<ModelId> ofFolder(std::string_view folder);

    std::string text() const;
    /// `models--org--name`
    std::string folderName() const;
    /// The shell command that would put it in the cache.
    std::string downloadCommand() const;
};

} // namespace tl::io
