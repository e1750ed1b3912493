#pragma once

#include <string>
#include <string_view>

namespace tl {

/// A dtype as people type it, in the lower-case spelling of safetensors: `fp16`, `half` and `torch.float16` all give
/// `f16`. Any other word comes back in lower case.
std::string canonicalDtypeName(std::string_view typed);

} // namespace tl
