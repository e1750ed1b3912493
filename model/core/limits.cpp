#include "model/core/limits.h"

#include "model/core/display.h"
#include "model/core/error.h"

#include <fmt/core.h>

namespace tl::limits {

void refuse(std::string_view what, std::uint64_t limit)
{
    throw Error(fmt::format("exceeds the limit of {} {}", groupDigits(limit), what));
}

} // namespace tl::limits
