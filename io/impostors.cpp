#include "io/impostors.h"

#include "io/input.h"
#include "model/core/display.h"
#include "model/core/text.h"

#include <algorithm>

namespace tl::io {
namespace {

bool contains(std::string_view text, std::string_view part)
{
    return text.find(part) != std::string_view::npos;
}

std::string describeText(std::string_view head)
{
    const std::string lower = asciiLower(head);
    if (contains(lower, "version https://git-lfs"))
        return "this is a Git LFS pointer, not the data; fetch it with 'git lfs pull'";
    if (contains(lower, "<!doctype html") || contains(lower, "<html") || contains(lower, "<head"))
        return "this is an HTML web page, probably saved in place of a download; check the link and any login";
    if (contains(lower, "/annex/objects/"))
        return "this is a git-annex pointer, not the data; fetch it with 'git annex get'";
    return "this is a text file, not tensors; it begins \"" + elided(head.substr(0, head.find_first_of("\r\n")), 60) +
           "\"";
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
    if (head.starts_with("GGUF"))
        return "this is a GGUF file, which cannot be opened; use the safetensors or PyTorch original";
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
    return std::ranges::none_of(head, [](unsigned char c) { return c < ' ' && c != '\n' && c != '\r' && c != '\t'; });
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
    constexpr std::size_t shortestFile = 10;
    if (head.empty())
        throw NotATensorFile("the file is empty");
    if (const std::string other = describeOtherTensorFormat(head); !other.empty())
        throw UnsupportedFormat(other);
    if (head.size() < shortestFile)
        throw NotATensorFile("the file is truncated: it has only " + counted(head.size(), "byte"));
    if (isText(head))
        throw NotATensorFile(describeText(head));
    if (head.find_first_not_of('\0') == std::string_view::npos)
        throw NotATensorFile("the file begins with nothing but zeros, like an incomplete download");
    throw NotATensorFile("unknown format: expected safetensors, PyTorch, a pickle, .npy, .npz, or an archive of those");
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
    if (has("data.pkl"))
        return;
    if (has("archive_format") || has("serialized_exported_program.json"))
        throw UnsupportedFormat(
            "this is a torch.export archive (.pt2), which has no data.pkl and cannot be opened; save the state_dict");
    if (has("model.json") && has("version"))
        throw UnsupportedFormat(
            "this is a TorchScript archive of 2019 or before, which has no data.pkl; load and save it again");
    if (has("sys_info") && has("storages") && has("pickle"))
        throw UnsupportedFormat("this is PyTorch's tar format of 2017; load and save it again");
}

} // namespace tl::io
