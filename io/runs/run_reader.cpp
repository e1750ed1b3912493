#include "io/runs/run_reader.h"

#include "io/documents/cache_folder.h"

#include "model/runtime/scheduler.h"
#include "model/tensor/rearrange.h"
#include "model/training/followed_tensors.h"

#include <fmt/core.h>

#include <numeric>
#include <unordered_map>

namespace tl::io {
namespace {

/// Changes with the layout of an entry, or with what is measured.
constexpr int intervalVersion = 2;

struct MeasuredTensor {
    /// One of `lastingNamesOf`.
    std::string key;
    std::string name;
    bool isWeightMatrix = false;
    StepPoint point;
};

/// One checkpoint against the one before.
using Interval = std::vector<MeasuredTensor>;

std::string intervalIdentityOf(const PlannedCheckpoint* before, const PlannedCheckpoint& now)
{
    if (now.identity.empty() || (before != nullptr && before->identity.empty()))
        return {};
    return fmt::format("interval {} {} {} after {}", intervalVersion, sizeof(StepPoint), now.identity,
                       before != nullptr ? before->identity : "");
}

std::string entryOfInterval(const Interval& interval)
{
    EntryWriter write;
    write(interval.size());
    for (const MeasuredTensor& tensor : interval) {
        write(tensor.key);
        write(tensor.name);
        write(tensor.isWeightMatrix);
        write(tensor.point);
    }
    return write.bytes;
}

Interval intervalOfEntry(const std::string& entry)
{
    EntryReader reader(entry);
    Interval interval;
    for (auto left = reader.next<std::size_t>(); left > 0; --left)
        interval.push_back(
            {reader.next<std::string>(), reader.next<std::string>(), reader.next<bool>(), reader.next<StepPoint>()});
    return interval;
}

CheckpointPtr openAsPlanned(const PlannedCheckpoint& planned, const RunRequest& request, const std::stop_token& stop)
{
    CheckpointPtr checkpoint = openRunCheckpoint(planned.place.path, request, stop);
    if (identityOfTensors(followedTensors(*checkpoint, request.selection)) != planned.identity)
        throw Error("it is being written", planned.place.path);
    return checkpoint;
}

using SomePoints = std::vector<std::optional<StepPoint>>;

/// It reads only the tensors that `known` has no point for.
Interval measureInterval(const Checkpoint* before, const Checkpoint& now, const Selection& selection,
                         const SomePoints& known, Progress& progress, const std::stop_token& stop)
{
    const TensorList earlier = before != nullptr ? followedTensors(*before, selection) : TensorList();
    std::unordered_map<std::string, const Tensor*> earlierByName;
    for (std::size_t i = 0; std::string & name : lastingNamesOf(earlier))
        earlierByName.emplace(std::move(name), earlier[i++]);
    const TensorList tensors = followedTensors(now, selection);
    const std::vector<std::string> names = lastingNamesOf(tensors);
    Interval interval(tensors.size());
    parallelReads(tensors.size(), stop, [&](std::uint64_t i) {
        const Tensor& tensor = *tensors[i];
        interval[i] = {names[i], tensor.name, tensor.shape.size() >= 2 && isModelWeight(tensor)};
        if (const std::optional<StepPoint> point = i < known.size() ? known[i] : std::nullopt) {
            interval[i].point = *point;
            return progress.advance(tensor.elementCount() * elementBytes(tensor.dtype));
        }
        const auto found = earlierByName.find(names[i]);
        const bool isComparable = found != earlierByName.end() && found->second->shape == tensor.shape;
        const Tensor previous = isComparable ? realTensor(*found->second) : Tensor();
        interval[i].point = measureStep(realTensor(tensor), isComparable ? &previous : nullptr, progress, stop);
    });
    return interval;
}

class RunReader {
public:
    RunReader(const RunRequest& request, const RunReadingOptions& options, Progress& progress,
              const std::stop_token& stop)
        : m_request(request),
          m_options(options),
          m_progress(progress),
          m_stop(stop),
          m_plan(planRun(request, stop)),
          m_known(options.findKnownPoints ? options.findKnownPoints(m_plan) : KnownPoints()),
          m_series(m_plan.series)
    {
    }

    Series read()
    {
        const std::vector<std::uint64_t> work = bytesToRead();
        m_series.bytesLeft = std::accumulate(work.begin(), work.end(), std::uint64_t{0});
        const bool mayRead = m_series.bytesLeft <= m_options.mostBytes;
        m_progress.expect(m_series.bytesLeft);
        for (std::size_t i = 0; i < work.size() && (mayRead || work[i] == 0); ++i) {
            const bool isStep = i < m_plan.steps.size();
            const PlannedCheckpoint& planned = isStep ? m_plan.steps[i] : m_plan.unplaced[i - m_plan.steps.size()];
            try {
                isStep ? addStep(planned) : addUnplaced(planned);
            } catch (const Error& error) {
                m_series.skipped.push_back(faultOfCheckpoint(error, planned.place.path));
            }
            m_series.bytesLeft -= work[i];
            if (m_options.listener && work[i] != 0 && m_series.bytesLeft != 0)
                m_options.listener(judged());
        }
        return judged();
    }

private:
    /// For each step, and then for each unplaced checkpoint. It is 0 for those that the cache has.
    std::vector<std::uint64_t> bytesToRead() const
    {
        std::vector<std::uint64_t> work;
        for (const auto& [before, now] : m_plan.intervals())
            work.push_back(recall(before, *now) ? 0 : std::max<std::uint64_t>(now->bytes, 1));
        return work;
    }

    std::optional<std::string> recall(const PlannedCheckpoint* before, const PlannedCheckpoint& now) const
    {
        return m_options.recalls ? m_cache.recall(intervalIdentityOf(before, now)) : std::nullopt;
    }

    CheckpointPtr open(const PlannedCheckpoint& planned) const { return openAsPlanned(planned, m_request, m_stop); }

    Interval measure(PlannedInterval planned, const Checkpoint* before, const Checkpoint& now) const
    {
        const auto known = m_known.find(planned);
        return measureInterval(before, now, m_request.selection, known != m_known.end() ? known->second : SomePoints(),
                               m_progress, m_stop);
    }

    void remember(const PlannedCheckpoint* before, const PlannedCheckpoint& now, const Interval& interval) const
    {
        if (m_options.remembers)
            m_cache.store(intervalIdentityOf(before, now), entryOfInterval(interval));
    }

    /// Against the last step. If that has gone meanwhile, as a run deletes its old ones, the checkpoint stands alone.
    Interval measureNextStep(const PlannedCheckpoint& planned, const Checkpoint& now)
    {
        try {
            if (m_last != nullptr && !m_lastOpened)
                m_lastOpened = open(*m_last);
            Interval interval = measure({m_last, &planned}, m_lastOpened.get(), now);
            remember(m_last, planned, interval);
            return interval;
        } catch (const Error& error) {
            if (m_last == nullptr || error.file().empty() || fileBelongsTo(now, error.file()))
                throw;
            m_series.skipped.push_back(faultOfCheckpoint(error, m_last->place.path));
            return measure({nullptr, &planned}, nullptr, now);
        }
    }

    static bool fileBelongsTo(const Checkpoint& checkpoint, const std::string& file)
    {
        return file == checkpoint.path || std::ranges::count(checkpoint.files, file) != 0;
    }

    void addStep(const PlannedCheckpoint& planned)
    {
        const std::optional<std::string> entry = recall(m_last, planned);
        const CheckpointPtr now = entry ? nullptr : open(planned);
        Interval interval = entry ? intervalOfEntry(*entry) : measureNextStep(planned, *now);
        const auto isKnown = [this](const MeasuredTensor& tensor) { return m_positions.contains(tensor.key); };
        if (m_last != nullptr && std::ranges::none_of(interval, isKnown))
            m_series.skipped.emplace_back(
                "it has no tensor's name in common with those before it, and is only searched for NaN and Inf",
                planned.place.path);
        m_last = &planned;
        m_lastOpened = now;
        m_series.steps.emplace_back(planned.place).isRemembered = entry.has_value();
        for (MeasuredTensor& measured : interval) {
            const auto [position, isNew] = m_positions.try_emplace(measured.key, m_series.tensors.size());
            if (isNew)
                m_series.tensors.push_back({std::move(measured.name), measured.isWeightMatrix});
            std::vector<StepPoint>& points = m_series.tensors[position->second].points;
            points.resize(m_series.steps.size());
            points.back() = measured.point;
        }
        for (TensorCourse& course : m_series.tensors)
            course.points.resize(m_series.steps.size());
    }

    void addUnplaced(const PlannedCheckpoint& planned)
    {
        m_lastOpened.reset();
        const std::optional<std::string> entry = recall(nullptr, planned);
        const Interval interval =
            entry ? intervalOfEntry(*entry) : measure({nullptr, &planned}, nullptr, *open(planned));
        if (!entry)
            remember(nullptr, planned, interval);
        UnplacedCheckpoint& unplaced = m_series.unplaced.emplace_back(UnplacedCheckpoint{planned.place.path});
        for (const MeasuredTensor& tensor : interval) {
            if (tensor.point.nan + tensor.point.inf != 0)
                unplaced.nonFiniteTensors.push_back(tensor.name);
        }
    }

    Series judged() const
    {
        Series series = m_series;
        series.firstAbnormal = findFirstAbnormal(series);
        addRemarks(series);
        return series;
    }

    const RunRequest& m_request;
    const RunReadingOptions& m_options;
    Progress& m_progress;
    std::stop_token m_stop;
    CacheFolder m_cache;
    const RunPlan m_plan;
    const KnownPoints m_known;
    Series m_series;
    std::unordered_map<std::string, std::size_t> m_positions;
    /// The last step that has its figures. It is open only if it was read for them.
    const PlannedCheckpoint* m_last = nullptr;
    CheckpointPtr m_lastOpened;
};

} // namespace

Series readRun(const RunRequest& request, const RunReadingOptions& options, Progress& progress,
               const std::stop_token& stop)
{
    return RunReader(request, options, progress, stop).read();
}

std::vector<StepPoint> measureSomeOf(PlannedInterval interval, const RunRequest& request,
                                     const std::function<bool(std::size_t)>& isWanted, Progress& progress)
{
    SomePoints skipped(interval.now->tensorBytes.size());
    for (std::size_t i = 0; i < skipped.size(); ++i)
        skipped[i] = isWanted(i) ? std::nullopt : std::optional(StepPoint());
    progress.expect(interval.now->bytes);
    const CheckpointPtr before = interval.before != nullptr ? openAsPlanned(*interval.before, request, {}) : nullptr;
    std::vector<StepPoint> points;
    for (const MeasuredTensor& tensor : measureInterval(before.get(), *openAsPlanned(*interval.now, request, {}),
                                                        request.selection, skipped, progress, {}))
        points.push_back(tensor.point);
    return points;
}

} // namespace tl::io
