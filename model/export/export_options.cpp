#include "model/export/export_options.h"

#include "model/core/error.h"
#include "model/core/text.h"
#include "model/tensor/dtype_spelling.h"
#include <algorithm>
#include <charconv>
#include <cmath>

namespace tl {

DType parseCastTarget(std::string_view text)
{
    std::string choices;
    for (const DType target : castTargets) {
        const std::string name = asciiLower(info(target).name);
        if (canonicalDtypeName(text) == name)
            return target;
        choices += (choices.empty() ? "" : ", ") + name;
    }
    throw Error::mismatch("dtype", "one of " + choices, "'" + std::string(text) + "'");
}

std::uint64_t parseByteSize(std::string_view text)
{
    double number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
    std::string unit = asciiLower({end, text.end()});
    std::erase(unit, ' ');
    const std::size_t power = unit.empty() ? 0 : std::string_view("kmgt").find(unit.front()) + 1;
    const std::string_view rest = std::string_view(unit).substr(power == 0 ? 0 : 1);
    number *= std::pow(rest == "ib" ? 1024 : 1000, power);
    if (error != std::errc() || !(rest.empty() || rest == "b" || rest == "ib") || !(number >= 1 && number < 0x1p63))
        throw Error::mismatch("size", "something like 5GB or 512MiB", "'" + std::string(text) + "'");
    return static_cast<std::uint64_t>(number);
}

std::pair<std::string, std::string> parseMetadataEdit(std::string_view text)
{
    const std::size_t split = text.find('=');
    if (split == std::string_view::npos || split == 0)
        throw Error::mismatch("metadata", "KEY=VALUE", "'" + std::string(text) + "'");
    return {validUtf8(std::string(text.substr(0, split))), validUtf8(std::string(text.substr(split + 1)))};
}

std::pair<std::string, std::string> parseSliceRule(std::string_view text)
{
    const std::size_t split = text.rfind('=');
    return {split == std::string_view::npos ? "*" : std::string(text.substr(0, split)),
            std::string(text.substr(split + 1))};
}

} // namespace tl
