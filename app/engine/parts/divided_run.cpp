#include "app/engine/parts/divided_run.h"

#include "app/engine/parts/input_files.h"
#include "model/core/display.h"

namespace tl {
namespace {

constexpr std::string_view runKind = "series";

std::vector<std::string> filesOfInterval(const io::PlannedInterval& interval)
{
    std::vector<std::string> files = interval.now->files;
    if (interval.before != nullptr)
        files.insert(files.end(), interval.before->files.begin(), interval.before->files.end());
    return files;
}

std::uint64_t keyOfPoint(const io::PlannedInterval& interval, std::size_t tensor)
{
    // The files of all steps tend to have the same names and sizes.
    const auto keyOf = [](const io::PlannedCheckpoint* planned) {
        return planned != nullptr ? combinedKey(planned->listing, planned->place.step) : 0;
    };
    return combinedKey(combinedKey(keyOf(interval.now), keyOf(interval.before)), tensor);
}

} // namespace

PartOutcome doPart(const RunRequest& run, Part part, const std::string& folder, Progress& progress)
{
    const io::RunPlan plan = io::planRun(run, {});
    std::vector<std::uint64_t> bytes;
    std::uint64_t work = 0;
    for (const std::string& path : run.paths)
        work = combinedKey(work, path);
    for (const io::PlannedInterval& interval : plan.intervals()) {
        for (const std::uint64_t bytesOfTensor : interval.now->tensorBytes)
            bytes.push_back(bytesOfTensor * (interval.before != nullptr ? 2 : 1));
    }
    const Share share = shareOf(part, bytes);
    const ResultFile file(folder, runKind, combinedKey(work, bytes.size()), part);
    PartOutcome outcome{file.path(), share.end - share.first, counted(share.end - share.first, "tensor"), share.bytes,
                        plan.series.skipped};

    std::vector<ResultGroup> groups;
    std::size_t end = 0;
    for (const io::PlannedInterval& interval : plan.intervals()) {
        const std::size_t first = std::exchange(end, end + interval.now->tensorBytes.size());
        if (std::max(first, share.first) >= std::min(end, share.end))
            continue;
        try {
            // Opening them afterwards makes sure that they are still the files of the plan.
            ResultGroup group{describeFiles(filesOfInterval(interval), {})};
            const auto isOwn = [&](std::size_t tensor) { return share.has(first + tensor); };
            const std::vector<StepPoint> points = io::measureSomeOf(interval, run, isOwn, progress);
            for (std::size_t tensor = 0; tensor < points.size(); ++tensor) {
                if (isOwn(tensor))
                    group.records.emplace_back(keyOfPoint(interval, tensor), points[tensor]);
            }
            groups.push_back(std::move(group));
        } catch (const Error& error) {
            outcome.errors.push_back(error.within(interval.now->place.path));
        }
    }
    file.write(groups);
    return outcome;
}

io::KnownPoints takeResults(const io::RunPlan& plan, const std::string& folder, const std::stop_token& stop,
                            const std::function<void(const ResultsUse&)>& listener)
{
    ResultsFolder results(folder, runKind, stop);
    io::KnownPoints known;
    std::size_t wanted = 0;
    for (const io::PlannedInterval& interval : plan.intervals()) {
        const ResultsFolder::Records records =
            results.recordsFor([&] { return describeFiles(filesOfInterval(interval), stop); });
        for (std::size_t tensor = 0; tensor < interval.now->tensorBytes.size(); ++tensor, ++wanted) {
            const auto* point = results.take<StepPoint>(records, keyOfPoint(interval, tensor));
            known[interval].push_back(point != nullptr ? std::optional(*point) : std::nullopt);
        }
    }
    listener(results.use(counted(wanted, "tensor") + " in " + counted(plan.intervals().size(), "checkpoint")));
    return known;
}

} // namespace tl
