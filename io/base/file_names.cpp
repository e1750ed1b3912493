#include "io/base/file_names.h"

#include "model/core/glob.h"
#include "model/core/text.h"
#include "model/tensor/naming.h"
#include "model/tensor/shard_name.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <ranges>
#include <set>

namespace tl::io {
namespace {

namespace fs = std::filesystem;

/// As `epoch-3-of-10.pt` does. Libraries pad the numbers of shards to five digits.
bool countsOtherThings(const ShardName& name)
{
    std::string word = asciiLower(name.before.substr(0, name.before.find_last_not_of("-_") + 1));
    word.erase(0, word.find_last_not_of("abcdefghijklmnopqrstuvwxyz") + 1);
    return name.digits < 5 && isOneOf(word, {"epoch", "step", "iter", "fold", "run", "seed", "trial", "top"});
}

} // namespace

bool isOneOf(std::string_view word, std::initializer_list<std::string_view> words)
{
    return std::ranges::find(words, word) != words.end();
}

std::string lowerExtensionOf(const std::string& path)
{
    return asciiLower(fs::path(path).extension().string());
}

bool isDistributedPiece(const std::string& path)
{
    return path.ends_with(".distcp");
}

bool liesInModuleFolder(const std::string& path)
{
    return matchesGlob("[0-9]_[A-Z]*/*", path);
}

bool isHiddenPath(const std::string& path)
{
    return path.starts_with('.') || path.find("/.") != std::string::npos;
}

std::string unshardedPathOf(const std::string& indexPath)
{
    constexpr std::string_view marker = ".index.";
    constexpr std::string_view ending = "json";
    const std::size_t at = indexPath.rfind(marker);
    if (at == std::string::npos || !indexPath.ends_with(".json") || indexPath.find('/', at) != std::string::npos)
        return {};
    const std::string variant =
        indexPath.substr(at + marker.size(), indexPath.size() - ending.size() - at - marker.size());
    const fs::path whole(indexPath.substr(0, at));
    if (variant.empty())
        return whole.string();
    return fs::path(whole).replace_extension().string() + "." + variant.substr(0, variant.size() - 1) +
           whole.extension().string();
}

bool isStandardModelStem(const std::string& stem)
{
    const std::string file = fs::path(stem).filename().string();
    return isOneOf(file.substr(0, file.find('.')),
                   {"model", "pytorch_model", "diffusion_pytorch_model", "adapter_model"});
}

std::vector<std::string> missingShardsOf(const std::vector<std::string>& paths)
{
    // One name of each series, and the numbers that are there.
    std::map<std::string, std::pair<ShardName, std::set<int>>> series;
    for (const std::string& path : paths) {
        const std::optional<ShardName> shard = parseShardName(path);
        if (shard && !countsOtherThings(*shard)) {
            auto& [example, present] = series[shard->before + shard->after];
            // The shortest number shows how far they are padded.
            if (present.empty() || shard->digits < example.digits)
                example = *shard;
            present.insert(shard->number);
        }
    }
    std::vector<std::string> missing;
    for (const auto& [example, present] : series | std::views::values) {
        constexpr std::size_t mostNamed = 1000;
        const int first = present.contains(0) ? 0 : 1;
        for (int number = first; number < first + example.count && missing.size() < mostNamed; ++number) {
            if (!present.contains(number))
                missing.push_back(fmt::format("{}{:0{}}{}", example.before, number, example.digits, example.after));
        }
    }
    return missing;
}

bool isResultFile(std::string_view name)
{
    return name.ends_with(resultExtension);
}

} // namespace tl::io
