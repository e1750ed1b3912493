#include "io/export/requested_conversion.h"

#include "io/base/file/output_policy.h"
#include "io/documents/rule_file.h"
#include "io/open/open.h"
#include "model/compare/pairing.h"
#include "model/export/conversion_plan.h"

namespace tl::io {

ExportPlan planRequestedConversion(const CheckpointPtr& source, const ExportRequest& request,
                                   const std::stop_token& stop)
{
    CompareOptions pairing = request.rules.empty() ? CompareOptions() : readRuleFile(withHomeExpanded(request.rules));
    pairing.overrideWith(request.pairing());
    if (request.like.empty())
        return planConversion(conversionByRules(source, pairing), request.options(), request.allowsMissing, stop);

    // How to judge is no concern of an export, and would only bring warnings.
    pairing.rule.reset();
    pairing.precision.reset();
    pairing.atol = pairing.rtol = std::nullopt;
    pairing.limits.clear();
    pairing.mask.clear();
    const CheckpointPtr like =
        openCheckpoint(request.like, stop, request.readsAllFiles ? FolderScope::AllFiles : FolderScope::Model,
                       source->reading.withoutAdapter());
    const Comparison paired = pairTensors(source, like, pairing, stop);
    if (!paired.errors.empty() && !request.allowsMissing)
        throw Error(paired.errors.front());
    Conversion conversion = conversionByPairs(paired, stop);
    for (const Error& error : paired.errors)
        conversion.warnings.emplace_back(error.what());
    return planConversion(conversion, request.options(), request.allowsMissing, stop);
}

} // namespace tl::io
