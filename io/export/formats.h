#pragma once

#include "io/export/writer.h"

namespace tl::io {

using MakeWriter = std::unique_ptr<Writer> (*)(ExportPlan, ExportTarget);

/// Takes it in lower case, with the dot. Null if it is unknown.
MakeWriter writerForExtension(std::string_view extension);

// One for each format. `prepareExport` chooses among them.

std::unique_ptr<Writer> safetensorsWriter(ExportPlan plan, ExportTarget target);
std::unique_ptr<Writer> shardWriter(ExportPlan plan, ExportTarget target);
std::unique_ptr<Writer> torchWriter(ExportPlan plan, ExportTarget target);
std::unique_ptr<Writer> npyWriter(ExportPlan plan, ExportTarget target);
std::unique_ptr<Writer> npzWriter(ExportPlan plan, ExportTarget target);
std::unique_ptr<Writer> csvWriter(ExportPlan plan, ExportTarget target);
std::unique_ptr<Writer> pngWriter(ExportPlan plan, ExportTarget target);

} // namespace tl::io
