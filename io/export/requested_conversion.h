#pragma once

#include "model/export/export_plan.h"
#include "model/export/export_request.h"

namespace tl::io {

/// Plans a request that converts, which opens the checkpoint and the rule file that it names.
ExportPlan planRequestedConversion(const CheckpointPtr& source, const ExportRequest& request,
                                   const std::stop_token& stop);

} // namespace tl::io
