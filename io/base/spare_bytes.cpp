#include "io/base/spare_bytes.h"

#include "model/core/display.h"

#include <algorithm>

namespace tl::io {

void accountForSpareBytes(const ByteSource& file, std::uint64_t begin, std::uint64_t end, const std::string& where,
                          Checkpoint& checkpoint)
{
    // Opening a file must stay quick, so more than this is never looked through.
    constexpr std::uint64_t longestPadding = 1 << 20;
    if (begin >= end)
        return;
    if (end - begin <= longestPadding) {
        const std::string spare = file.readText(begin, end - begin);
        const auto isPlain = [](char c) { return (c >= ' ' && c <= '~') || c == '\n' || c == '\r' || c == '\t'; };
        if (std::ranges::all_of(spare.substr(0, spare.find_last_not_of('\0') + 1), isPlain))
            return;
    }
    checkpoint.unread.push_back({Unread::Kind::Part, {}, counted(end - begin, "byte") + " " + where});
}

} // namespace tl::io
