#include "io/sets/folder.h"

#include "io/detect.h"
#include "io/python_line.h"
#include "io/sets/member_files.h"
#include "model/core/text.h"

#include <algorithm>
#include <filesystem>

namespace tl::io {
namespace {

namespace fs = std::filesystem;

/// Decides only whether a file that does not open is reported or passed over.
bool isNamedLikeTensors(const fs::path& path)
{
    constexpr std::array<std::string_view, 10> extensions{".safetensors", ".pt",  ".pth", ".ckpt", ".bin",
                                                          ".pkl",         ".npy", ".npz", ".lz4",  ".zst"};
    return std::ranges::find(extensions, path.extension().string()) != extensions.end();
}

/// Relative paths in natural order. Hidden entries are passed over, and links to folders are not followed.
std::vector<std::string> filesBelow(const std::string& folder, bool recurse, const std::stop_token& stop)
try {
    std::vector<std::string> files;
    for (auto entry = fs::recursive_directory_iterator(folder); entry != fs::end(entry); ++entry) {
        throwIfStopped(stop);
        std::error_code ignored;
        const bool isHidden = entry->path().filename().string().starts_with('.');
        if (isHidden || !recurse)
            entry.disable_recursion_pending();
        if (!isHidden && (entry->is_regular_file(ignored) || !entry->exists(ignored)))
            files.push_back(entry->path().lexically_relative(folder).string());
    }
    std::ranges::sort(files, naturalLess);
    return files;
} catch (const fs::filesystem_error& error) {
    throw Error("cannot list the folder or one inside it: " + error.code().message(), folder);
}

/// `007_norm`, or names that differ in nothing but their numbers.
bool areNumbered(const std::vector<std::string>& stems)
{
    const auto isDigit = [](char c) { return c >= '0' && c <= '9'; };
    const auto withoutDigits = [&](std::string name) {
        std::erase_if(name, isDigit);
        return name;
    };
    return std::ranges::all_of(stems,
                               [&](const std::string& stem) { return !stem.empty() && isDigit(stem.front()); }) ||
           std::ranges::all_of(
               stems, [&](const std::string& stem) { return withoutDigits(stem) == withoutDigits(stems.front()); });
}

void addMember(Checkpoint& member, const std::string& relativePath, Checkpoint& dump)
{
    const std::string stem = withoutExtension(relativePath);
    for (Tensor& tensor : member.tensors) {
        if (member.format.starts_with("safetensors"))
            tensor.accessor = "[" + pythonString(tensor.name) + "]";
        tensor.name = tensor.name.empty() ? stem : stem + "." + tensor.name;
        dump.add(std::move(tensor));
    }
    if (!member.metadata.children.empty())
        dump.metadata.children.emplace_back(std::move(member.metadata)).key = validUtf8(stem);
    adoptReports(member, relativePath, dump);
}

} // namespace

std::optional<std::string> modelFileIn(const std::string& folder)
{
    const std::vector<std::string> files = filesBelow(folder, false, {});
    for (const char* name : {"model.safetensors.index.json", "model.safetensors", "pytorch_model.bin.index.json",
                             "pytorch_model.bin", "adapter_model.safetensors"}) {
        if (std::ranges::binary_search(files, name, naturalLess))
            return (fs::path(folder) / name).string();
    }
    for (const char* ending : {".safetensors.index.json", ".index.json"}) {
        const auto index = std::ranges::find_if(files, [&](const std::string& file) { return file.ends_with(ending); });
        if (index != files.end())
            return (fs::path(folder) / *index).string();
    }
    return std::nullopt;
}

Checkpoint readFolder(const std::string& folder, const std::stop_token& stop)
{
    const std::vector<std::string> files = filesBelow(folder, true, stop);
    std::vector<std::string> paths;
    paths.reserve(files.size());
    for (const std::string& file : files)
        paths.push_back((fs::path(folder) / file).string());
    std::vector<MemberFile> members = readMemberFiles(paths, stop);

    Checkpoint dump;
    dump.format = "folder";
    dump.orderIsRecorded = true;
    std::vector<std::string> stems;
    for (std::size_t i = 0; i < files.size(); ++i) {
        MemberFile member = std::move(members[i]);
        if (member.error && (!member.isForeign || isNamedLikeTensors(files[i])))
            dump.damage.push_back(*member.error);
        if (!member.content)
            continue;
        if (!member.content->tensors.empty())
            stems.push_back(withoutExtension(files[i]));
        dump.orderIsRecorded =
            dump.orderIsRecorded && (member.content->orderIsRecorded || member.content->tensors.size() <= 1);
        addMember(*member.content, files[i], dump);
    }
    if (dump.files.empty())
        throw dump.damage.empty() ? Error("the folder has no safetensors, PyTorch or NumPy file", folder)
                                  : Error(dump.damage.front());
    dump.orderIsRecorded = dump.orderIsRecorded && areNumbered(stems);
    return dump;
}

} // namespace tl::io
