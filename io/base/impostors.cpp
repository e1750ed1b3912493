#include "io/base/impostors.h"

#include "io/base/input.h"
#include "model/core/display.h"
#include "model/core/text.h"

#include <algorithm>

namespace tl::io {
namespace {

bool contains(std::string_view text, std::string_view part)
{
    return text.find(part) != std::string_view::npos;
}

[[noreturn]] void refuseText(std::string_view head)
{
    using Content = NotATensorFile::Content;
    const std::string lower = asciiLower(head);
    if (lower.starts_with("version https://git-lfs") || lower.starts_with("\xEF\xBB\xBFversion https://git-lfs"))
        throw NotATensorFile("this is a Git LFS pointer, not the data; fetch it with 'git lfs pull'", Content::Unknown);
    if (contains(lower, "<!doctype html") || contains(lower, "<html") || contains(lower, "<head"))
        throw NotATensorFile(
            "this is an HTML web page, probably saved in place of a download; check the link and any login",
            Content::Text);
    const std::string firstLine(head.substr(0, head.find_first_of("\r\n")));
    if (contains(firstLine, "/annex/objects/"))
        throw NotATensorFile("this is a git-annex pointer, not the data; fetch it with 'git annex get'",
                             Content::Unknown);
    throw NotATensorFile("this is a text file, not tensors; it begins \"" + elided(firstLine, 60) + "\"",
                         Content::Text);
}

/// A map whose first key is a string.
bool startsLikeMessagePack(std::string_view head)
{
    const auto byteAt = [&](std::size_t at) { return at < head.size() ? static_cast<unsigned char>(head[at]) : 0; };
    const bool isSmallMap = byteAt(0) > 0x80 && byteAt(0) <= 0x8F;
    const int key = byteAt(isSmallMap ? 1 : 3);
    return (isSmallMap || byteAt(0) == 0xDE) && ((key > 0xA0 && key <= 0xBF) || key == 0xD9);
}

/// Empty unless the content is in a known format of tensors that we do not read.
std::string describeOtherTensorFormat(std::string_view head)
{
    if (head.starts_with("\x89HDF"))
        return "this is an HDF5 file, which cannot be opened";
    if (head.starts_with("MATLAB"))
        return "this is a MATLAB file, which cannot be opened";
    if (head.size() >= 8 && head.substr(4, 4) == "TFL3")
        return "this is a TensorFlow Lite model, which cannot be opened";
    if (startsLikeMessagePack(head))
        return "this is MessagePack, as in a Flax checkpoint, which cannot be opened; save it as safetensors";
    return {};
}

} // namespace

bool isText(std::string_view head)
{
    // A log has the escapes and backspaces of its progress bars.
    return std::ranges::all_of(
        head, [](char c) { return static_cast<unsigned char>(c) >= ' ' || contains("\n\r\t\a\b\f\x1B", {&c, 1}); });
}

bool startsLikeJsonObject(std::string_view head)
{
    const std::size_t start = head.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
    // The length of a safetensors header may begin with '{' too, but has zeros after it.
    return start != std::string_view::npos && head[start] == '{' && !contains(head, std::string_view("\0", 1));
}

bool isPicture(std::string_view head)
{
    return head.starts_with("\x89PNG") || head.starts_with("\xFF\xD8\xFF") || head.starts_with("GIF8") ||
           head.starts_with("%PDF");
}

void refuseContent(std::string_view head)
{
    using Content = NotATensorFile::Content;
    constexpr std::size_t shortestFile = 10;
    if (head.empty())
        throw NotATensorFile("the file is empty", Content::Text);
    if (const std::string other = describeOtherTensorFormat(head); !other.empty())
        throw UnsupportedFormat(other);
    if (head.size() < shortestFile)
        throw NotATensorFile("the file is truncated: it has only " + counted(head.size(), "byte"),
                             isText(head) ? Content::Text : Content::Unknown);
    if (isText(head))
        refuseText(head);
    if (head.find_first_not_of('\0') == std::string_view::npos)
        throw NotATensorFile("the file begins with nothing but zeros, like an incomplete download", Content::Unknown);
    if (head.starts_with('\n') && contains(head, "\n\x05<unk>"))
        throw NotATensorFile("this is a SentencePiece tokenizer, not tensors");
    throw NotATensorFile(
        "unknown format: expected safetensors, GGUF, PyTorch, a pickle, .npy, .npz, or an archive of those",
        isPicture(head) ? Content::Understood : Content::Unknown);
}

void refuseForeignArchive(const Archive& archive)
{
    const auto has = [&](std::string_view name) {
        return std::ranges::any_of(archive.entries, [&](const ArchiveEntry& entry) {
            const std::string_view path = entry.name;
            return path.ends_with(name) && (path.size() == name.size() || path[path.size() - name.size() - 1] == '/');
        });
    };
    if (has(".data/extern_modules"))
        throw UnsupportedFormat("this is a torch.package archive, which cannot be opened; save the state_dict");
    if (has("data.pkl") || has("archive_format"))
        return;

    if (has("model.json") && has("version"))
        throw UnsupportedFormat(
            "this is a TorchScript archive of 2019 or before, which has no data.pkl; load and save it again");
    if (has("sys_info") && has("storages") && has("pickle"))
        throw UnsupportedFormat("this is PyTorch's tar format of 2017; load and save it again");
}

} // namespace tl::io
