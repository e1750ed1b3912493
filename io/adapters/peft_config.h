#pragma once

#include "io/base/archive.h"
#include "model/core/regex.h"

namespace tl::io {

/// What `adapter_config.json` says of how a LoRA is merged.
class PeftConfig {
public:
    /// Throws if it is of another method, or of a variant that adding a product would get wrong.
    explicit PeftConfig(const ArchiveEntry& file);

    /// What the product of a module's factors is multiplied by.
    double scaleOf(const std::string& module, std::uint64_t rank) const;

    bool fanInFanOut = false;
    bool usesDora = false;
    std::vector<std::string> savedModules;

private:
    double m_alpha = 0;
    bool m_dividesByRoot = false;
    /// The first that matches a module gives its alpha.
    std::vector<std::pair<Regex, double>> m_alphaPatterns;
};

} // namespace tl::io
