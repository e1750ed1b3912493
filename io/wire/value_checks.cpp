#include "io/wire/value_checks.h"

#include "model/core/arithmetic.h"
#include "model/core/limits.h"

#include <unordered_set>

namespace tl::wire {
namespace {

bool holdsBlocks(const BlockedSpan& span, std::size_t blocks)
{
    return span.block != 0 && span.count != 0 && span.blocks() == blocks;
}

} // namespace

void require(bool holds, const char* what)
{
    if (!holds)
        throw MalformedMessage(std::string("a message came with an invalid ") + what);
}

void checkValue(const QuantizedForm& form)
{
    require(form.bitsPerValue >= 0 && form.bitsPerValue < HUGE_VAL && form.explainedError >= 0 &&
                form.explainedError < 1,
            "quantized form");
}

void checkValue(const Tensor& tensor)
{
    // A damaged tensor is listed with whatever its file claims, and nothing is computed from that.
    require(tensor.strides.empty() || tensor.strides.size() == tensor.shape.size(), "layout");
    require(!tensor.damaged || !tensor.unavailable.empty(), "tensor");
    if (tensor.unavailable.empty())
        tensor.validateLayout();
}

void checkValue(const Checkpoint& file)
{
    require(file.tensors.size() <= tl::limits::tensors, "number of tensors");
    std::unordered_set<std::string_view> names(file.tensors.size());
    for (const Tensor& tensor : file.tensors)
        require(names.insert(tensor.name).second, "name");
    for (const auto& [copy, first] : file.ties)
        require(first < copy && copy < file.tensors.size(), "tie");
}

void checkValue(const Series& series)
{
    require(series.steps.empty() == series.tensors.empty(), "series");
    require(std::ranges::adjacent_find(series.steps, std::greater_equal<>(), &RunStep::step) == series.steps.end(),
            "order of steps");
    for (const TensorCourse& course : series.tensors)
        require(course.points.size() == series.steps.size(), "number of steps");
    if (const std::optional<Abnormality>& found = series.firstAbnormal)
        require(found->position < series.steps.size() && !found->tensors.empty(), "finding");
}

void checkValue(const UpdateFigures& figures)
{
    require(std::ranges::all_of(figures.singularValues, [](double value) { return value >= 0; }), "singular value");
}

void checkValue(const FolderEntry& entry)
{
    require(!entry.name.empty() && entry.name.find_first_of(std::string_view("/\0", 2)) == std::string::npos, "name");
    require(entry.modified >= 0 && entry.modified <= UINT32_MAX, "time");
}

void checkValue(const Summary& summary)
{
    const std::uint64_t notFinite = checkedSum(summary.nan, checkedSum(summary.posInf, summary.negInf));
    require(notFinite <= summary.count && summary.zeros <= summary.count, "count");
    require(!summary.finite || (summary.count != 0 && summary.finiteRange().isFinite()), "range");
}

void checkValue(const Histogram& histogram)
{
    const auto& [edges, counts] = histogram;
    const auto isFinite = [](double edge) { return std::isfinite(edge); };
    require(!counts.empty() && counts.size() <= tl::limits::histogramBins && edges.size() == counts.size() + 1 &&
                std::ranges::all_of(edges, isFinite) && std::ranges::is_sorted(edges),
            "histogram");
}

void checkValue(const Digest& digest)
{
    require(digest.sparkline.size() <= Digest::sparklineBars, "sparkline");
}

void checkValue(const PooledMatrix& plane)
{
    const auto isSound = [](const Pool& cell) {
        const ValueRange range{cell.min, cell.max};
        return cell.finite == 0 ? range == ValueRange::none() && cell.hasNonFinite() : range.isFinite();
    };
    require(holdsBlocks(plane.rows, plane.rowProfile.size()) &&
                holdsBlocks(plane.columns, plane.columnProfile.size()) && std::ranges::all_of(plane.cells, isSound),
            "picture");
}

void checkValue(const PictureSpread& spread)
{
    require(spread.extent.isFinite(), "range");
}

void checkValue(const ValuePage& page)
{
    require(page.rows.step == 1 && page.columns.step == 1 && !page.texts.empty() &&
                page.texts.size() <= mostPageCells &&
                page.texts.size() == checkedProduct(page.rows.count, page.columns.count),
            "table");
}

void checkValue(const CompareOptions& options)
{
    options.validate();
}

void checkValue(const TensorPair& pair)
{
    require(shapeAfter(pair.a->shape, pair.layout.a) && shapeAfter(pair.b->shape, pair.layout.b), "layout");
}

void checkValue(const Comparison& comparison)
{
    for (const std::optional<std::size_t> position : {comparison.firstDivergence, comparison.lastGood})
        require(!position || *position < comparison.pairs.size(), "pair");
    for (const std::size_t position : comparison.divergences)
        require(position < comparison.pairs.size(), "pair");
}

void checkValue(const SeenActivation& seen)
{
    require(seen.inputs.size() == seen.outputs.size(), "cause");
}

void checkValue(const AlignedPair& pair)
{
    require(pair.a.shape == pair.b.shape, "cause");
}

void checkValue(const AxisErrors& errors)
{
    require(holdsBlocks({0, errors.size, errors.block}, errors.entries.size()), "profile");
}

void checkValue(const PairDensity& density)
{
    constexpr std::uint32_t longestSide = 1024;
    require(density.side != 0 && density.side <= longestSide && density.counts.size() == density.side * density.side &&
                density.range.isFinite(),
            "density");
}

void checkValue(const PreparedExport& prepared)
{
    require(!prepared.files.empty(), "export");
}

} // namespace tl::wire
