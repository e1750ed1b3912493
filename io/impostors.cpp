#include "io/impostors.h"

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

std::string describeImpostor(std::string_view head)
{
    constexpr std::size_t tarMagicOffset = 257;
    constexpr std::size_t shortestFile = 10;
    if (head.empty())
        return "the file is empty";
    if (head.starts_with("GGUF"))
        return "this is a GGUF file, which cannot be opened; use the safetensors or PyTorch original";
    if (head.substr(std::min(head.size(), tarMagicOffset)).starts_with("ustar"))
        return "this is a tar archive; unpack it, or if it is PyTorch's tar format of 2017, load and save it again";
    if (head.starts_with("\x1F\x8B"))
        return "this is a gzip file; decompress it first";
    if (head.starts_with("\x89HDF"))
        return "this is an HDF5 file, which cannot be opened";
    if (head.size() < shortestFile)
        return "the file is truncated: it has only " + counted(head.size(), "byte");
    if (isText(head))
        return describeText(head);
    if (head.find_first_not_of('\0') == std::string_view::npos)
        return "the file begins with nothing but zeros, like an incomplete download";
    return "unknown format: expected safetensors, PyTorch, a pickle, .npy or .npz";
}

std::string describeForeignZip(const ZipArchive& archive)
{
    const auto has = [&](std::string_view name) {
        return std::ranges::any_of(archive.entries, [&](const ZipEntry& entry) { return entry.name.ends_with(name); });
    };
    if (archive.truncated)
        return "the zip archive is truncated: its directory is missing, and data.pkl is not in what is left";
    if (has("archive_format"))
        return "this is a torch.export archive (.pt2), which has no data.pkl and cannot be opened; save the state_dict";
    if (has("/model.json"))
        return "this is a TorchScript archive of 2019 or before, which has no data.pkl; load and save it again";
    return "this zip archive has no data.pkl and no .npy entry, so it is neither PyTorch's nor NumPy's";
}

} // namespace tl::io
