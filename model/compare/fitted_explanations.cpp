#include "model/compare/explanations.h"
#include "model/core/display.h"
#include "model/tensor/decode.h"
#include "model/tensor/rearrange.h"
#include <algorithm>
#include <fmt/core.h>
#include <numeric>

namespace tl {
namespace {

/// A number for each index of one axis, repeated along the others.
Tensor alongAxis(const Tensor& like, std::size_t axis, const std::vector<double>& numbers)
{
    Tensor tensor{.dtype = DType::F64, .shape = like.shape, .strides = Shape(like.shape.size())};
    tensor.strides[axis] = 1;
    tensor.attach(memorySource({reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(double)},
                               like.source->file()),
                  0);
    return tensor;
}

/// Applies `combine(value, other's value)` to each element.
template <class Combine>
Tensor combined(const Tensor& tensor, const Tensor& other, Combine combine)
{
    return formulaTensor(tensor, &other, [combine](std::span<double> values, const double* others) {
        std::transform(values.begin(), values.end(), others, values.begin(), combine);
    });
}

/// Moves a rounded side back towards the exact one, as far as values that round to it reach.
Tensor unrounded(const Tensor& rounded, const Tensor& exact, DType dtype)
{
    return combined(rounded, exact, [dtype](double coarse, double fine) {
        const double expected = roundTo(dtype, fine);
        if (expected == coarse)
            return fine;
        // Noise upstream tips some values over to the next one.
        const double boundary = std::midpoint(expected, coarse);
        const bool areNeighbours = roundTo(dtype, coarse) == coarse &&
                                   (roundTo(dtype, boundary) == coarse || roundTo(dtype, boundary) == expected);
        return areNeighbours ? boundary : coarse;
    });
}

std::string describeIndices(const AxisErrors& errors, const std::vector<std::uint64_t>& indices)
{
    const std::uint64_t count = indices.size();
    const std::string where = fmt::format(" of axis {}", errors.axis);
    if (count == 1)
        return fmt::format("index {}{}", indices.front(), where);
    if (indices.back() - indices.front() + 1 == count) {
        const bool isOneHead = count >= 8 && errors.size % count == 0 && indices.front() % count == 0;
        return fmt::format("indices {} to {}{}{}", indices.front(), indices.back(), where,
                           isOneHead ? fmt::format(" (head {} of {})", indices.front() / count, errors.size / count)
                                     : "");
    }
    return count <= 6
               ? "indices " + displayList(indices) + where
               : fmt::format("{} of the {} indices{}, starting at {}", count, errors.size, where, indices.front());
}

/// The indices whose error is above the noise, if they are few and far above the rest.
std::vector<std::uint64_t> damagedIndices(const AxisErrors& axis, double noise)
{
    const std::vector<double> errors = axis.relativeErrors();
    std::vector<std::uint64_t> indices;
    double damaged = 0;
    double rest = 0;
    for (std::size_t i = 0; i < errors.size(); ++i) {
        if (errors[i] > noise)
            indices.push_back(i);
        (errors[i] > noise ? damaged : rest) += errors[i] * errors[i];
    }
    const std::size_t count = indices.size();
    const bool isFew = count != 0 && (indices.back() - indices.front() + 1 == count ? 2 : 4) * count <= errors.size();
    const bool standsOut =
        damaged * static_cast<double>(errors.size() - count) >= 16 * rest * static_cast<double>(count);
    return isFew && standsOut ? indices : std::vector<std::uint64_t>();
}

std::optional<Cause> localization(const AlignedPair& pair, const PairProfile& profile, double noise)
{
    std::optional<Cause> best;
    double smallestShare = 1;
    for (const AxisErrors& axis : profile.axes) {
        const std::vector<std::uint64_t> indices =
            axis.block == 1 ? damagedIndices(axis, noise) : std::vector<std::uint64_t>();
        const double share = static_cast<double>(indices.size()) / static_cast<double>(axis.size);
        if (indices.empty() || share >= smallestShare)
            continue;
        std::vector<double> isDamaged(axis.size);
        for (const std::uint64_t index : indices)
            isDamaged[index] = 1;
        const Tensor flags = alongAxis(pair.a, axis.axis, isDamaged);
        const Tensor kept = combined(pair.b, flags, [](double value, double flag) { return flag != 0 ? 0 : value; });
        const Tensor mended = combined(pair.a, flags, [](double value, double flag) { return flag != 0 ? value : 0; });
        smallestShare = share;
        best = {CauseKind::Localized, "the difference is confined to " + describeIndices(axis, indices),
                AlignedPair{pair.a, combined(kept, mended, std::plus<>()), pair.isMasked}};
    }
    return best;
}

double scaleOf(const IndexSums& sums)
{
    return sums.aa == 0 || sums.ab == 0 ? 1 : sums.ab / sums.aa;
}

std::string describeScale(double scale)
{
    // A factor such as 1.00002 must not read as 1.
    const int digits = std::max(4, digitsToResolve(std::abs(scale), std::abs(scale - 1)) + 1);
    const std::string inverse = std::abs(scale) < 0.5 ? " (1/" + displayNumber(1 / scale) + ")" : "";
    return "B is A times " + displayNumber(scale, digits) + inverse;
}

/// The factor that undoes a scale. Conventions are whole numbers, their roots or the inverses of those, so a factor
/// that is within the noise of one is taken to be it.
double factorUndoing(double scale, double noise)
{
    const bool shrinks = std::abs(scale) < 1;
    const double size = shrinks ? 1 / std::abs(scale) : std::abs(scale);
    const double tolerance = std::min(noise / 4, 1e-3) * size;
    for (const double round : {std::round(size), std::sqrt(std::round(size * size))}) {
        if (round != 1 && std::abs(round - size) <= tolerance)
            return std::copysign(shrinks ? round : 1 / round, scale);
    }
    return 1 / scale;
}

double offsetOf(const IndexSums& sums)
{
    return sums.compared == 0 ? 0 : sums.error / static_cast<double>(sums.compared);
}

} // namespace

std::vector<Cause> roundings(const AlignedPair& pair)
{
    std::vector<Cause> causes;
    std::array dtypes{DType::F8E5M2, DType::F8E4M3, DType::BF16, DType::F16, DType::F32};
    // Values that overflow in the dtype of a side do so in the narrower ones too, which were never used.
    std::ranges::stable_partition(dtypes, [&](DType dtype) {
        return dtype == DType::F16 && pair.a.dtype != pair.b.dtype && (pair.a.dtype == dtype || pair.b.dtype == dtype);
    });
    for (const DType dtype : dtypes) {
        causes.push_back({CauseKind::Rounded, fmt::format("B is A rounded to {}", info(dtype).name),
                          AlignedPair{pair.a, unrounded(pair.b, pair.a, dtype), pair.isMasked}});
        causes.push_back({CauseKind::Rounded, fmt::format("A is B rounded to {}", info(dtype).name),
                          AlignedPair{unrounded(pair.a, pair.b, dtype), pair.b, pair.isMasked}});
    }
    return isInteger(pair.a.dtype) || isInteger(pair.b.dtype) ? std::vector<Cause>() : causes;
}

std::vector<Cause> fittedExplanations(const AlignedPair& pair, const PairProfile& profile, double noise)
{
    const double scale = scaleOf(profile.axes.front().total());
    const double offset = offsetOf(profile.axes.front().total());
    std::vector<Cause> causes;
    const auto add = [&](CauseKind kind, std::string detail, Tensor undone) {
        causes.push_back({kind, std::move(detail), AlignedPair{pair.a, std::move(undone), pair.isMasked}});
    };
    add(CauseKind::Scaled, describeScale(scale),
        combined(pair.b, pair.b, [scale](double value, double) { return value / scale; }));
    if (isFloat(pair.a.dtype) && isFloat(pair.b.dtype) && isUsableScale(scale))
        causes.back().convention = {ScaleStep{factorUndoing(scale, noise)}};
    add(CauseKind::Offset, (offset < 0 ? "B is A minus " : "B is A plus ") + displayNumber(std::abs(offset)),
        combined(pair.b, pair.b, [offset](double value, double) { return value - offset; }));
    if (auto cause = localization(pair, profile, noise))
        causes.push_back(std::move(*cause));

    for (auto axis = profile.axes.rbegin(); axis != profile.axes.rend(); ++axis) {
        // A number fitted to very few values explains any of them.
        if (axis->block != 1 || pair.a.elementCount() / axis->size < 4)
            continue;
        const auto fitted = [&](auto fit) {
            std::vector<double> numbers(axis->size);
            std::ranges::transform(axis->entries, numbers.begin(), fit);
            return alongAxis(pair.a, axis->axis, numbers);
        };
        add(CauseKind::Offset,
            fmt::format("B is A plus an offset that varies only along axis {}, as with a missing bias", axis->axis),
            combined(pair.b, fitted(offsetOf), std::minus<>()));
        add(CauseKind::Scaled,
            fmt::format("B is A times a factor that varies only along axis {}, as with another normalisation",
                        axis->axis),
            combined(pair.b, fitted(scaleOf), std::divides<>()));
    }
    return causes;
}

} // namespace tl
