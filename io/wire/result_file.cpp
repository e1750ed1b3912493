#include "io/wire/result_file.h"

#include "io/wire/greeting.h"
#include "io/wire/messages.h"

#include <fmt/core.h>
#include <zlib.h>

namespace tl::wire {
namespace {

constexpr std::string_view resultSignature = "tensorloupe results ";
constexpr std::size_t checksumDigits = 8;

std::string checksumText(std::string_view body)
{
    return fmt::format("{:08x}", crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
}

std::string firstLineOfResults()
{
    return fmt::format("{}{}\n", resultSignature, protocolName());
}

} // namespace

std::string resultFileOf(const std::vector<ResultGroup>& groups)
{
    const std::string body = encodeResults(groups);
    return firstLineOfResults() + checksumText(body) + body;
}

std::vector<ResultGroup> parseResultFile(std::string_view bytes)
{
    const std::size_t lineEnd = bytes.find('\n');
    const bool hasHead = bytes.starts_with(resultSignature) && lineEnd != std::string_view::npos &&
                         bytes.size() - lineEnd > checksumDigits;
    const std::string_view body = hasHead ? bytes.substr(lineEnd + 1 + checksumDigits) : "";
    if (!hasHead || bytes.substr(lineEnd + 1, checksumDigits) != checksumText(body))
        throw Error("the content is damaged or cut short");
    if (!bytes.starts_with(firstLineOfResults()))
        throw Error("another build of Tensorloupe did that work");
    return decodeResults(body);
}

} // namespace tl::wire
