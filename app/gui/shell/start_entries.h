#pragma once

#include "views/shell/start_page.h"

#include <stop_token>

namespace tl {

/// Without sizes, so that nothing is read.
QList<StartEntry> recentEntries();

// These read the disk, so they are for a job.

/// A file's own size, or that of the tensor files directly in a folder. Other machines are not asked.
QList<StartEntry> withSizes(QList<StartEntry> entries);
QList<StartEntry> cachedModelEntries(const std::stop_token& stop);

} // namespace tl
