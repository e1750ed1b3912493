#pragma once

#include <string>
#include <vector>

namespace tl::test {

/// Decodes random blocks of every GGUF type in a kernel and on the host. Gives each type, and whether the two agree.
std::vector<std::pair<std::string, bool>> decodeBlocksOnBothSides();

} // namespace tl::test
