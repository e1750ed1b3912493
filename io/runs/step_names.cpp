#include "io/runs/step_names.h"

#include "io/open/extensions.h"
#include "io/pieces/piece_layout.h"
#include "model/core/text.h"
#include "model/tensor/naming.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>

namespace tl::io {
namespace {

namespace fs = std::filesystem;

std::string lowerNameOf(const std::string& path)
{
    const fs::path whole = withoutLastSlash(path);
    return asciiLower(isNamedLikeTensors(whole) ? withoutExtension(whole.filename()) : whole.filename().string());
}

/// The number that the text starts with. `2.5k` is 2500.
std::optional<std::uint64_t> leadingStepOf(const std::string& text)
{
    const char* const end = text.data() + text.size();
    std::uint64_t whole = 0;
    if (std::from_chars(text.data(), end, whole).ec != std::errc())
        return std::nullopt;
    double thousands = 0;
    const std::string_view rest(std::from_chars(text.data(), end, thousands, std::chars_format::fixed).ptr, end);
    const bool hasSuffix =
        rest.starts_with('k') && (rest.size() == 1 || std::isalpha(static_cast<unsigned char>(rest[1])) == 0);
    return hasSuffix && whole < UINT32_MAX ? std::llround(1000 * thousands) : whole;
}

/// Steps come before epochs, since a name may have both.
std::optional<std::uint64_t> numberAfterStepWord(const std::string& name)
{
    for (const std::string_view word : {"steps", "step", "iteration", "iter", "checkpoint", "ckpt", "epoch"}) {
        for (std::size_t at = name.find(word); at != std::string::npos; at = name.find(word, at + 1)) {
            std::string_view rest = std::string_view(name).substr(at + word.size());
            rest.remove_prefix(rest.find_first_of("-_=") == 0 ? 1 : 0);
            if (const auto step = leadingStepOf(std::string(rest)))
                return step;
        }
    }
    return std::nullopt;
}

} // namespace

fs::path withoutLastSlash(const std::string& path)
{
    return path.substr(0, path.find_last_not_of('/') + 1);
}

std::optional<std::uint64_t> stepInOwnName(const std::string& path)
{
    const std::string name = lowerNameOf(path);
    if (const auto step = numberAfterStepWord(name))
        return step;
    // Otherwise the name must end with its only number, and not with a word such as `fp16`.
    const std::size_t start = name.find_first_of("0123456789");
    if (start == std::string::npos || (start > 0 && !mentions("-_=.", {name.substr(start - 1, 1)})))
        return std::nullopt;
    const std::string number = name.substr(start);
    return numbersInName("#", number) || numbersInName("#k", number) ? leadingStepOf(number) : std::nullopt;
}

std::optional<std::uint64_t> stepInFoldersAbove(const std::string& path, const std::vector<std::string>& all)
{
    for (fs::path folder = withoutLastSlash(path).parent_path(); folder.has_filename(); folder = folder.parent_path()) {
        const auto liesInside = [start = folder.string() + "/"](const std::string& one) {
            return one.starts_with(start);
        };
        if (std::ranges::all_of(all, liesInside))
            break;
        // A name such as `seed_3` tells two runs apart, and is no step.
        if (isNamedLikeAStep(folder) || numbersInName("#", folder.filename().string()))
            return stepInOwnName(folder);
    }
    return std::nullopt;
}

bool isNamedLikeAStep(const std::string& path)
{
    return numberAfterStepWord(lowerNameOf(path)).has_value();
}

std::string familyOfPath(const std::string& path)
{
    std::string pattern;
    for (const char letter : lowerNameOf(path)) {
        if (std::isdigit(static_cast<unsigned char>(letter)) == 0)
            pattern += letter;
        else if (!pattern.ends_with('#'))
            pattern += '#';
    }
    return withoutLastSlash(path).parent_path() / pattern;
}

} // namespace tl::io
