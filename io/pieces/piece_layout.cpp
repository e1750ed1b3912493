#include "io/pieces/piece_layout.h"

#include "model/core/limits.h"
#include "model/tensor/naming.h"

#include <fmt/core.h>

#include <charconv>

namespace tl::io {
namespace {

std::string nameInFolder(const ArchiveEntry& entry)
{
    return entry.name.substr(entry.name.rfind('/') + 1);
}

bool matchNumbers(std::string_view pattern, std::string_view name, std::vector<std::size_t>& numbers)
{
    if (pattern.empty())
        return name.empty();
    if (pattern.front() == '*') {
        for (std::size_t skipped = 0; skipped <= name.size(); ++skipped) {
            if (matchNumbers(pattern.substr(1), name.substr(skipped), numbers))
                return true;
        }
        return false;
    }
    if (pattern.front() != '#')
        return name.starts_with(pattern.front()) && matchNumbers(pattern.substr(1), name.substr(1), numbers);
    std::uint32_t number = 0;
    const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), number);
    if (error != std::errc() || !matchNumbers(pattern.substr(1), name.substr(end - name.data()), numbers))
        return false;
    numbers.insert(numbers.begin(), number);
    return true;
}

} // namespace

const PieceLayout* layoutClaiming(const ArchiveEntry& entry)
{
    const std::string name = nameInFolder(entry);
    if (name.starts_with("._"))
        return nullptr;
    for (const PieceLayout* layout : {&dcpLayout, &dcpSafetensorsLayout, &zeroLayout, &fsdpLayout, &llamaLayout}) {
        if (layout->claims(name, entry))
            return layout;
    }
    return nullptr;
}

bool provesLayout(const PieceLayout& layout, const ArchiveEntry& entry)
{
    return layout.proves == nullptr || layout.proves(nameInFolder(entry), entry);
}

std::string describeLonePiece(const ArchiveEntry& entry, const Checkpoint& content)
{
    const PieceLayout* layout = layoutClaiming(entry);

    if (layout == nullptr || !provesLayout(*layout, entry) ||
        (layout->isWholeAlone != nullptr && layout->isWholeAlone(content)))
        return {};
    return "this is only one file of a " + std::string(layout->title) + " checkpoint; its folder gives whole tensors" +
           (layout->isAlwaysJoined ? "" : " once it is consolidated");
}

std::optional<RankName> rankNameAt(const std::string& name, std::size_t start)
{
    const auto rank = start < name.size() ? numbersInName("#*", std::string_view(name).substr(start)) : std::nullopt;
    if (!rank)
        return std::nullopt;
    const std::size_t end = std::min(name.find_first_not_of("0123456789", start), name.size());
    return RankName{{name.substr(0, start), name.substr(end)}, rank->front()};
}

std::vector<std::string> ranksMissingByName(const PieceLayout& layout,
                                            const std::map<std::string, const ArchiveEntry*>& files)
{
    std::map<std::pair<std::string, std::string>, std::set<std::size_t>> ranks;
    std::size_t worldSize = 0;
    for (const auto& [name, entry] : files) {
        if (const std::optional<RankName> parsed = layout.parseName(name)) {
            ranks[parsed->series].insert(parsed->rank);
            worldSize = std::max({worldSize, parsed->worldSize, parsed->rank + 1});
        }
    }
    std::vector<std::string> missing;
    for (const auto& [series, present] : ranks) {
        for (std::size_t rank = 0; rank < worldSize && missing.size() < limits::ranks; ++rank) {
            if (!present.contains(rank))
                missing.push_back(fmt::format("rank {} of {}*{}", rank, series.first, series.second));
        }
    }
    return missing;
}

std::optional<std::vector<std::size_t>> numbersInName(std::string_view pattern, std::string_view name)
{
    std::vector<std::size_t> numbers;
    return matchNumbers(pattern, name, numbers) ? std::optional(numbers) : std::nullopt;
}

bool startMentions(const ArchiveEntry& entry, std::size_t bytes, std::initializer_list<std::string_view> words)
try {
    return entry.bytes &&
           mentions(entry.bytes->readText(0, std::min<std::uint64_t>(bytes, entry.bytes->size())), words);
} catch (const Error&) {
    return false;
}

} // namespace tl::io
