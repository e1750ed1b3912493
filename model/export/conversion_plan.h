#pragma once

#include "model/export/conversion.h"
#include "model/export/export_plan.h"

namespace tl {

/// Of the options it takes the cast and the metadata. Unless `allowsMissing`, it throws if a tensor or a part of one
/// cannot be supplied, and names them.
ExportPlan planConversion(const Conversion& conversion, const ExportOptions& options, bool allowsMissing,
                          const std::stop_token& stop);

} // namespace tl
