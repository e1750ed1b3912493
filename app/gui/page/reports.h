#pragma once

#include "app/gui/machines/place.h"

namespace tl {

class NoticeStack;

/// Posts the damage, the unread parts and the warnings of a file that has just been opened, if it has any.
void postFileReports(NoticeStack& notices, const QString& hostPrefix, const Checkpoint& checkpoint);
/// `advice` follows what was written.
void postExportReport(NoticeStack& notices, const QString& hostPrefix, const PreparedExport& written,
                      const std::vector<std::string>& warnings, const QString& advice);

} // namespace tl
