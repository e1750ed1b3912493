#include "model/training/series.h"

#include "model/core/display.h"

#include <fmt/core.h>

#include <algorithm>

namespace tl {
namespace {

constexpr double spikeFactor = 3;

/// Names, each with how grave its case is.
using Suspects = std::vector<std::pair<double, std::string>>;

bool hasMovedAt(const TensorCourse& course, std::size_t position)
{
    return course.points[position].distance > 0;
}

Suspects withNewNonFinite(const Series& series, std::size_t position)
{
    Suspects found;
    for (const TensorCourse& course : series.tensors) {
        const StepPoint& now = course.points[position];
        const StepPoint before = position > 0 ? course.points[position - 1] : StepPoint();
        if (now.nan > before.nan || now.nan + now.inf > before.nan + before.inf)
            found.emplace_back(static_cast<double>(now.nan + now.inf), course.name);
    }
    return found;
}

/// Empty unless they are at least half of the matrices that have moved before.
Suspects withSpike(const Series& series, std::size_t position)
{
    const auto gapBefore = [&](std::size_t at) {
        return static_cast<double>(series.steps[at].step - series.steps[at - 1].step);
    };
    Suspects found;
    std::size_t movers = 0;
    for (const TensorCourse& course : series.tensors) {
        double usual = 0;
        for (std::size_t earlier = 1; earlier < position && course.isWeightMatrix; ++earlier) {
            const double stretch = std::max(1.0, gapBefore(position) / gapBefore(earlier));
            usual = std::max(usual, course.points[earlier].distance.value_or(0) * stretch);
        }
        const std::optional<double> distance = course.points[position].distance;
        if (usual == 0 || !distance)
            continue;
        ++movers;
        if (*distance > spikeFactor * usual)
            found.emplace_back(*distance / usual, course.name);
    }
    return 2 * found.size() >= movers ? found : Suspects();
}

/// Empty unless another matrix moves.
Suspects withStandstill(const Series& series, std::size_t position)
{
    Suspects found;
    bool anyMoves = false;
    for (const TensorCourse& course : series.tensors) {
        if (!course.isWeightMatrix || position == 0)
            continue;
        anyMoves |= hasMovedAt(course, position);
        if (hasMovedAt(course, position - 1) && course.points[position].distance == 0)
            found.emplace_back(0, course.name);
    }
    return anyMoves ? found : Suspects();
}

std::string someOf(const std::vector<std::string>& names)
{
    return names.size() == 1 ? names.front() : names.front() + " and " + counted(names.size() - 1, "other");
}

std::string describeAbnormality(const Series& series, const Abnormality& found)
{
    const std::uint64_t step = series.steps[found.position].step;
    if (found.position == 0)
        return fmt::format("The first checkpoint, at step {}, already has NaN or Inf in {}", step,
                           someOf(found.tensors));
    const std::uint64_t before = series.steps[found.position - 1].step;
    if (found.kind == Abnormality::Kind::NonFinite)
        return fmt::format("NaN or Inf appears between steps {} and {}, in {}", before, step, someOf(found.tensors));
    if (found.kind == Abnormality::Kind::Spike)
        return fmt::format("The weights jump between steps {} and {}: {} moved over three times as far as ever before",
                           before, step, someOf(found.tensors));
    return fmt::format("Part of the model stands still between steps {} and {}: {} stopped while the rest moved",
                       before, step, someOf(found.tensors));
}

} // namespace

bool Series::isAbnormal() const
{
    return firstAbnormal ||
           std::ranges::any_of(unplaced, [](const auto& one) { return !one.nonFiniteTensors.empty(); });
}

std::vector<std::string> Series::warnings() const
{
    std::vector<std::string> all = doubts;
    all.insert(all.end(), notes.begin(), notes.end());
    return all;
}

std::optional<Abnormality> findFirstAbnormal(const Series& series)
{
    constexpr std::array rules{withNewNonFinite, withSpike, withStandstill};
    for (std::size_t position = 0; position < series.steps.size(); ++position) {
        for (std::size_t kind = 0; kind < rules.size(); ++kind) {
            Suspects suspects = rules[kind](series, position);
            if (suspects.empty())
                continue;
            std::ranges::stable_sort(suspects, std::greater<>(), &Suspects::value_type::first);
            Abnormality found{position, static_cast<Abnormality::Kind>(kind)};
            for (auto& [gravity, name] : suspects)
                found.tensors.push_back(std::move(name));
            return found;
        }
    }
    return std::nullopt;
}

void addRemarks(Series& series)
{
    constexpr std::size_t mostNamed = 3;
    std::vector<std::string> still;
    std::vector<std::string> broken;
    std::vector<std::string> lost;
    std::vector<std::string> repeats;
    for (const TensorCourse& course : series.tensors) {
        const auto later = std::span(course.points).subspan(1);
        if (course.isWeightMatrix && !later.empty() &&
            std::ranges::all_of(later, [](const StepPoint& point) { return point.distance == 0; }))
            still.push_back(course.name);
        const auto isUncompared = [](const StepPoint& point) {
            return !point.isPresent || (point.norm && !point.distance);
        };
        const auto vanishes = [](const StepPoint& before, const StepPoint& now) {
            return before.isPresent && !now.isPresent;
        };
        if (std::ranges::adjacent_find(course.points, vanishes) != course.points.end())
            lost.push_back(course.name);
        else if (!course.points.front().isPresent || std::ranges::any_of(later, isUncompared))
            broken.push_back(course.name);
    }
    for (std::size_t position = 1; position < series.steps.size(); ++position) {
        const auto isUnchanged = [&](const TensorCourse& course) { return course.points[position].distance == 0; };
        if (std::ranges::all_of(series.tensors, isUnchanged))
            repeats.push_back(std::to_string(series.steps[position].step));
    }
    const auto addFirst = [](std::vector<std::string>& list, const std::string& text,
                             const std::vector<std::string>& names) {
        if (!names.empty())
            list.insert(list.begin(), text + displayNames(names, mostNamed));
    };
    addFirst(series.doubts, "a later checkpoint lacks ", lost);
    addFirst(series.doubts, "nothing has changed since the checkpoint before at step ", repeats);
    addFirst(
        series.notes,
        "these cannot be compared at some steps, where they are missing, not finite or of another shape: ", broken);
    addFirst(series.notes, "these never move: ", still);
}

std::string describeFinding(const Series& series)
{
    if (series.firstAbnormal)
        return describeAbnormality(series, *series.firstAbnormal);
    for (const auto& [path, tensors] : series.unplaced) {
        if (!tensors.empty())
            return fmt::format("There is NaN or Inf in {} of {}, which has no step of its own", someOf(tensors), path);
    }
    if (series.steps.empty())
        return "No checkpoint has been read";
    const std::string read = series.steps.size() == 1
                                 ? fmt::format("the checkpoint of step {}", series.steps.front().step)
                                 : fmt::format("{} from step {} to {}", counted(series.steps.size(), "checkpoint"),
                                               series.steps.front().step, series.steps.back().step);
    // A spike or a standstill is told from the interval before it.
    const std::string found = series.steps.size() < 3 ? "NaN or Inf" : "NaN, Inf, spike or frozen matrix";
    const std::string tooFew = series.steps.size() < 3 ? "; it takes three to see a spike" : "";
    if (series.bytesLeft != 0)
        return fmt::format("Not finished: no {} so far, in {}", found, read);
    if (!series.skipped.empty())
        return fmt::format("Incomplete: {} skipped, and no {} in {}", counted(series.skipped.size(), "checkpoint"),
                           found, read);
    if (!series.doubts.empty())
        return fmt::format("No NaN or Inf in the weights of {}, but {}", read, series.doubts.front());
    return fmt::format("No {} in the weights of {}{}", found, read, tooFew);
}

} // namespace tl
