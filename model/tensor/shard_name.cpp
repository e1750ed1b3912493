#include "model/tensor/shard_name.h"

#include <algorithm>

namespace tl {
namespace {

constexpr std::string_view shardSeparator = "-of-";
constexpr std::string_view decimalDigits = "0123456789";

} // namespace

std::optional<ShardName> parseShardName(const std::string& path)
{
    const std::size_t middle = path.rfind(shardSeparator);
    if (middle == std::string::npos || middle == 0 || path.find('/', middle) != std::string::npos)
        return std::nullopt;
    const std::size_t begin = path.find_last_not_of(decimalDigits, middle - 1) + 1;
    const std::size_t countBegin = middle + shardSeparator.size();
    const std::size_t end = std::min(path.find_first_not_of(decimalDigits, countBegin), path.size());
    const auto isNumber = [](std::size_t digits) { return digits >= 1 && digits <= 8; };
    if (!isNumber(middle - begin) || !isNumber(end - countBegin))
        return std::nullopt;
    return ShardName{.before = path.substr(0, begin),
                     .after = path.substr(middle),
                     .number = std::stoi(path.substr(begin, middle - begin)),
                     .count = std::stoi(path.substr(countBegin, end - countBegin)),
                     .digits = middle - begin};
}

std::string withoutShardNumber(const std::string& path)
{
    const std::optional<ShardName> shard = parseShardName(path);
    if (!shard || !shard->before.ends_with('-'))
        return path;
    const std::size_t end = shard->after.find_first_not_of(decimalDigits, shardSeparator.size());
    return shard->before.substr(0, shard->before.size() - 1) + shard->after.substr(std::min(end, shard->after.size()));
}

} // namespace tl
