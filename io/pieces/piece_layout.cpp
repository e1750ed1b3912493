#include "io/pieces/piece_layout.h"

#include "model/tensor/naming.h"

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

std::string describeLonePiece(const ArchiveEntry& entry)
{
    const PieceLayout* layout = layoutClaiming(entry);
    // The first file of a small Llama is the whole model.
    if (layout == nullptr || !provesLayout(*layout, entry) || nameInFolder(entry) == "consolidated.00.pth")
        return {};
    return "this is only one file of a " + std::string(layout->title) + " checkpoint; its folder gives whole tensors" +
           (layout->isAlwaysJoined ? "" : " once it is consolidated");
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
