#include "app/engine/handlers.h"
#include "app/engine/subject_values.h"
#include "io/export/writer.h"
#include "model/export/comparison_exports.h"
#include "model/export/conversion_plan.h"
#include "model/export/value_warnings.h"

namespace tl {
namespace {

/// What each `PreparedExportPtr` of a local engine points to.
struct WritableExport : PreparedExport {
    std::unique_ptr<io::Writer> writer;
    mutable std::atomic_flag hasRun;
};

std::vector<std::string> withUnread(std::vector<std::string> warnings, const ExportPlan& plan)
{
    std::ranges::move(describeUnread(plan.unread), std::back_inserter(warnings));
    return warnings;
}

PreparedExportPtr describeExport(std::unique_ptr<io::Writer> writer)
{
    auto prepared = std::make_shared<WritableExport>();
    const ExportPlan& plan = writer->plan();
    for (const ExportedTensor& exported : plan.tensors) {
        const Tensor& tensor = exported.tensor;
        const std::string originalName = exported.uncast.name == tensor.name ? "" : exported.uncast.name;
        prepared->rows.push_back({tensor.name, tensor.dtype, tensor.shape, tensor.byteCount(), originalName});
    }
    for (const io::WrittenFile& file : writer->files())
        prepared->files.push_back(file.path);
    prepared->totals = plan.totals();
    prepared->warnings = withUnread(plan.warnings, plan);
    prepared->writer = std::move(writer);
    return prepared;
}

ExportPlan planOf(const requests::PlanComparisonExport& request, const Work& work)
{
    using Content = requests::PlanComparisonExport::Content;
    const Comparison& judged = *request.judged;
    if (request.content == Content::Conversion)
        return planConversion(conversionByPairs(judged, work.stop), {}, judged.options.allowsMissing, work.stop);
    if (request.content == Content::Differences)
        return planDifferences(judged);
    requireValidRequest(request.position < judged.pairs.size(), "pair");
    return planReproduction(judged, request.position);
}

} // namespace

PreparedExportPtr handle(const requests::PlanExport& request, const Work& work)
{
    return describeExport(
        io::prepareExport(request.file, tensorsAt(*request.file, request.tensors), request.request, work.stop));
}

PreparedExportPtr handle(const requests::PlanComparisonExport& request, const Work& work)
{
    const auto overwrite = request.replaces ? io::Overwrite::Replace : io::Overwrite::Refuse;
    return describeExport(io::prepareExport(planOf(request, work), {request.path, overwrite}));
}

std::vector<std::string> handle(const requests::CheckExport& request, const Work& work)
{
    const auto& prepared = static_cast<const WritableExport&>(*request.prepared);
    return valueWarnings(prepared.writer->plan(), work.reducer, work.stop);
}

std::vector<std::string> handle(const requests::RunExport& request, const Work& work)
{
    const auto& prepared = static_cast<const WritableExport&>(*request.prepared);
    requireValidRequest(!prepared.hasRun.test_and_set(), "export: it has run before");
    return withUnread(prepared.writer->writeAndCheck(work.reducer, work.progress, work.stop), prepared.writer->plan());
}

} // namespace tl
