#pragma once

#include "model/browse/survey.h"

namespace tl::io {

/// What a page about one checkpoint says.
struct ScanReport {
    std::string headline;
    /// The page has a row with a histogram for each of its digests. Its errors include the damage of the file.
    Survey survey;
    std::vector<Unread> unread;
    /// It goes before the path.
    std::string hostPrefix;
};

std::string scanHtml(const Checkpoint& checkpoint, const ScanReport& report);

} // namespace tl::io
