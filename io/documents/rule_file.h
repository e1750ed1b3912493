#pragma once

#include "model/compare/options.h"

namespace tl::io {

/// Reads the JSON that `ruleFileText` gives, of this or any earlier version. Errors name the file and the field.
CompareOptions readRuleFile(const std::string& path);

std::string ruleFileText(const CompareOptions& options);

} // namespace tl::io
