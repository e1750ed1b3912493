#include "io/open/model_id.h"

#include <algorithm>

namespace tl::io {
namespace {

constexpr std::string_view modelFolderPrefix = "models--";

bool isIdLetter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

/// Whether each part between slashes starts and ends with a letter or a digit, and has only those and `marks`.
bool hasOnlyIdParts(std::string_view text, std::string_view marks, std::size_t longestPart)
{
    const auto isAllowed = [&](char c) { return isIdLetter(c) || marks.find(c) != std::string_view::npos; };
    while (true) {
        const std::string_view part = text.substr(0, text.find('/'));
        if (part.empty() || part.size() > longestPart || !isIdLetter(part.front()) || !isIdLetter(part.back()) ||
            !std::ranges::all_of(part, isAllowed) || part.find("..") != std::string_view::npos)
            return false;
        if (part.size() == text.size())
            return true;
        text.remove_prefix(part.size() + 1);
    }
}

bool isModelName(std::string_view name)
{
    constexpr std::size_t longestPart = 96;
    return hasOnlyIdParts(name, "-.", longestPart) && std::ranges::count(name, '/') <= 1 &&
           name.find("--") == std::string_view::npos;
}

bool isRevisionName(std::string_view revision)
{
    constexpr std::size_t longestFileName = 255;
    return hasOnlyIdParts(revision, "-.+=,@", longestFileName);
}

} // namespace

std::optional<ModelId> ModelId::parse(std::string_view text)
{
    const std::size_t at = text.find('@');
    const bool hasRevision = at != std::string_view::npos;
    ModelId id{std::string(text.substr(0, at)), std::string(hasRevision ? text.substr(at + 1) : "")};
    if (!isModelName(id.name) || (hasRevision && !isRevisionName(id.revision)))
        return std::nullopt;
    return id;
}

std::optional<ModelId> ModelId::ofFolder(std::string_view folder)
{
    if (!folder.starts_with(modelFolderPrefix))
        return std::nullopt;
    std::string name(folder.substr(modelFolderPrefix.size()));
    if (const std::size_t dashes = name.find("--"); dashes != std::string::npos)
        name.replace(dashes, 2, "/");
    return isModelName(name) ? std::optional(ModelId{name}) : std::nullopt;
}

std::string ModelId::text() const
{
    return revision.empty() ? name : name + '@' + revision;
}

std::string ModelId::folderName() const
{
    std::string folder = std::string(modelFolderPrefix) + name;
    if (const std::size_t slash = folder.find('/'); slash != std::string::npos)
        folder.replace(slash, 1, "--");
    return folder;
}

std::string ModelId::downloadCommand() const
{
    return "hf download " + name + (revision.empty() ? "" : " --revision " + revision);
}

} // namespace tl::io
