#include "model/training/layer_courses.h"

#include "model/tensor/naming.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace tl {
namespace {

void addMemberCourse(const Series& series, std::size_t member, LayerCourse& layer)
{
    const auto addNorm = [](std::optional<double>& sum, const std::optional<double>& part) {
        if (part)
            sum = std::hypot(sum.value_or(0), *part);
    };
    layer.members.push_back(member);
    layer.sum.points.resize(series.steps.size());
    for (std::size_t i = 0; i < series.steps.size(); ++i) {
        const StepPoint& point = series.tensors[member].points[i];
        StepPoint& sum = layer.sum.points[i];
        sum.isPresent |= point.isPresent;
        sum.nan += point.nan;
        sum.inf += point.inf;
        sum.maxAbs = std::max(sum.maxAbs, point.maxAbs);
        addNorm(sum.norm, point.norm);
        addNorm(sum.distance, point.distance);
        addNorm(sum.normBefore, point.normBefore);
    }
}

} // namespace

std::optional<double> measureOf(const StepPoint& point, RunMeasure measure)
{
    if (measure == RunMeasure::Update)
        return point.update();
    return measure == RunMeasure::Norm ? point.norm : point.maxAbs;
}

std::size_t LayerCourse::leaderAt(const Series& series, std::size_t position, RunMeasure measure) const
{
    return std::ranges::max(members, {}, [&](std::size_t member) {
        const TensorCourse& course = series.tensors[member];
        return std::tuple(course.points[position].nan + course.points[position].inf, course.isWeightMatrix,
                          measureOf(course.points[position], measure));
    });
}

std::vector<LayerCourse> layerCoursesOf(const Series& series)
{
    std::vector<LayerCourse> layers;
    std::map<std::string_view, std::size_t> positions;
    for (std::size_t member = 0; member < series.tensors.size(); ++member) {
        const std::string_view name = series.tensors[member].name;
        const std::string_view layer = blockOf(name).empty() ? name.substr(0, name.rfind('.')) : blockOf(name);
        const auto [position, isNew] = positions.try_emplace(layer, layers.size());
        if (isNew)
            layers.push_back({{std::string(layer)}});
        addMemberCourse(series, member, layers[position->second]);
    }
    std::ranges::stable_sort(layers, {}, [](const LayerCourse& layer) {
        if (!blockOf(layer.sum.name).empty())
            return 1;
        if (mentions(layer.sum.name, {"embed", "wte", "wpe", "shared", "stem", "conv1", "bn1"}))
            return 0;
        return mentions(layer.sum.name, {"head"}) ? 3 : 2;
    });
    return layers;
}

LayerCourse courseOfAll(const Series& series)
{
    LayerCourse whole;
    for (std::size_t member = 0; member < series.tensors.size(); ++member)
        addMemberCourse(series, member, whole);
    return whole;
}

} // namespace tl
