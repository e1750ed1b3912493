#pragma once

#include <string>
#include <vector>

/// Reports, rule files and pictures. They need no `--force`, so each replaces only a file of its own kind: a report,
/// rules or a picture. A checkpoint is none of those.
namespace tl::io {

/// Throws unless a report may be written at `path`. It lets a command find out before the work is done.
void requireReportPath(const std::string& path, const std::vector<std::string>& inputs);

/// Never replaces one of `inputs`.
void saveDocument(const std::string& path, const std::string& content, const std::vector<std::string>& inputs = {});

} // namespace tl::io
