#include "app/engine/handlers.h"
#include "app/engine/parts/divided_run.h"
#include "app/engine/subject_values.h"
#include "io/runs/run_plan.h"
#include "io/runs/run_reader.h"
#include "model/core/limits.h"
#include "model/stats/inspector.h"
#include "model/tensor/naming.h"

#include <cmath>
#include <filesystem>

namespace tl {
namespace {

const Tensor* findUnderAnyWrapper(const Checkpoint& checkpoint, const std::string& name)
{
    if (const Tensor* same = checkpoint.find(name))
        return same;
    const auto found = std::ranges::find(checkpoint.tensors, withoutTrainingWrappers(name),
                                         [](const Tensor& tensor) { return withoutTrainingWrappers(tensor.name); });
    return found != checkpoint.tensors.end() ? &*found : nullptr;
}

} // namespace

FollowedRun handle(const requests::FollowRun& request, const Work& work)
{
    requireValidRequest(!request.run.paths.empty(), "run");
    const std::uint64_t stamp = stampOf(request.run.paths, work.stop);
    io::RunReadingOptions options{.recalls = request.recalls,
                                  .remembers = true,
                                  .mostBytes = request.mostBytes,
                                  .listener = [&](const Series& series) { work.post({.series = series}); }};
    if (!request.results.empty()) {
        options.findKnownPoints = [&](const io::RunPlan& plan) {
            return takeResults(plan, request.results, work.stop,
                               [&](const ResultsUse& use) { work.post({.resultsUse = use}); });
        };
    }
    return {io::readRun(request.run, options, work.progress, work.stop), stamp};
}

std::vector<Histogram> handle(const requests::CountOverRun& request, const Work& work)
{
    requireValidRequest(request.bins != 0 && request.bins <= limits::histogramBins, "number of bins");
    // Only the tensor is kept of each checkpoint. One that has gone since the run was read stays blank.
    std::vector<Tensor> tensors(request.run.paths.size());
    ValueRange range = ValueRange::none();
    std::uint64_t elements = 0;
    for (std::size_t i = 0; i < tensors.size(); ++i) {
        if (std::error_code ignored; !std::filesystem::exists(request.run.paths[i], ignored))
            continue;
        const CheckpointPtr checkpoint = io::openRunCheckpoint(request.run.paths[i], request.run, work.stop);
        const Tensor* tensor = findUnderAnyWrapper(*checkpoint, request.name);
        if (tensor == nullptr)
            continue;
        range = range.unitedWith(Inspector(*tensor, work.reducer, work.stop).bulk());
        elements = std::max(elements, tensor->elementCount());
        tensors[i] = *tensor;
    }
    // With more bins than this, the ridges of a small tensor would be noise.
    const double enough = std::min<double>(std::sqrt(elements) + 1, request.bins);
    const Bins bins = equalBins(range, static_cast<std::uint32_t>(enough));
    std::vector<Histogram> histograms(tensors.size());
    for (std::size_t i = 0; i < tensors.size(); ++i) {
        if (tensors[i].source)
            histograms[i] = Inspector(tensors[i], work.reducer, work.stop).histogram(bins);
        else
            histograms[i] = {{bins.edges().begin(), bins.edges().end()}, BinCounts(bins.count())};
    }
    return histograms;
}

UpdateFigures handle(const requests::MeasureUpdate& request, const Work& work)
{
    const Tensor& tensor = tensorOf({request.tensor.file, request.tensor.index});
    requireValidRequest(tensor.update != nullptr, "update");
    return measureUpdate(*tensor.update, work.reducer, work.stop);
}

} // namespace tl
