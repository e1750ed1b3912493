#include "model/compare/layer_sample.h"
#include "model/compare/precision.h"
#include "model/core/display.h"
#include "model/tensor/decode.h"
#include <algorithm>
#include <fmt/core.h>
#include <numeric>
#include <set>

// A norm's weights are not in a dump, but A's inputs and outputs give them away: each column of the output is a
// straight line in the normalised input. Another epsilon or variance then shows in B as a gain on each row.

namespace tl {
namespace {

constexpr std::size_t fewestNormRows = 8;
constexpr std::size_t mostNormRows = 32;
constexpr std::uint64_t narrowestNorm = 32;
constexpr std::uint64_t widestNorm = 1 << 15;
/// 0 stands for 1e-12 and the like too.
constexpr std::array usualEpsilons{0.0, 1e-6, 1e-5, 1e-4, 1e-3};

/// Rows of a norm's input and output on one side.
class NormRows {
public:
    /// Leaves out the rows that are not finite.
    NormRows(const std::vector<double>& input, const std::vector<double>& output, std::size_t width) : m_width(width)
    {
        for (std::size_t first = 0; first < input.size(); first += width) {
            const std::span x = std::span(input).subspan(first, width);
            const std::span y = std::span(output).subspan(first, width);
            const double mean = std::reduce(x.begin(), x.end()) / static_cast<double>(width);
            const auto squaredDeviation = [&](double value) { return (value - mean) * (value - mean); };
            const double variance = std::transform_reduce(x.begin(), x.end(), 0.0, std::plus<>(), squaredDeviation) /
                                    static_cast<double>(width);
            if (variance > 0 && std::isfinite(variance + std::reduce(y.begin(), y.end())))
                m_rows.push_back({x, y, mean, variance});
        }
    }

    std::size_t count() const { return m_rows.size(); }
    std::size_t width() const { return m_width; }
    double output(std::size_t row, std::size_t column) const { return m_rows[row].output[column]; }

    /// Two distinct rows would fit any line.
    std::size_t countDistinct() const
    {
        std::set<float> variances;
        for (const Row& row : m_rows)
            variances.insert(static_cast<float>(row.variance));
        return variances.size();
    }

    /// The mean square, for a norm that does not centre.
    double variance(std::size_t row, bool centres) const
    {
        return m_rows[row].variance + (centres ? 0 : m_rows[row].mean * m_rows[row].mean);
    }

    double deviation(std::size_t row, std::size_t column, bool centres) const
    {
        return m_rows[row].input[column] - (centres ? m_rows[row].mean : 0);
    }

private:
    struct Row {
        std::span<const double> input;
        std::span<const double> output;
        double mean;
        double variance;
    };

    std::size_t m_width;
    std::vector<Row> m_rows;
};

struct FittedNorm {
    bool centres = false;
    double epsilon = 0;
    /// False if the rows are too large or too alike for the epsilon to show.
    bool showsEpsilon = true;
    std::vector<double> weights;
    std::vector<double> biases;
    /// For each column.
    std::vector<double> meanSquares;
    double squaredMisfit = 0;
    /// What a constant for each column would leave.
    double squaredVariation = 0;

    /// Rounding is relative, so a column of small values tells as much as one of large values.
    double importance(std::size_t column) const { return meanSquares[column] == 0 ? 0 : 1 / meanSquares[column]; }

    /// The output less the bias.
    double scaled(const NormRows& rows, std::size_t row, std::size_t column) const
    {
        return weights[column] * rows.deviation(row, column, centres) /
               std::sqrt(rows.variance(row, centres) + epsilon);
    }
};

FittedNorm fitColumns(const NormRows& rows, std::size_t columns, bool centres, double epsilon)
{
    FittedNorm fit{centres, epsilon};
    const auto count = static_cast<double>(rows.count());
    std::vector<double> z(rows.count());
    std::vector<double> scales(rows.count());
    for (std::size_t row = 0; row < rows.count(); ++row)
        scales[row] = 1 / std::sqrt(rows.variance(row, centres) + epsilon);
    for (std::size_t column = 0; column < columns; ++column) {
        double meanZ = 0;
        double meanY = 0;
        for (std::size_t row = 0; row < rows.count(); ++row) {
            z[row] = rows.deviation(row, column, centres) * scales[row];
            meanZ += z[row];
            meanY += rows.output(row, column);
        }
        meanZ /= count;
        meanY /= count;
        double zz = 0;
        double zy = 0;
        double yy = 0;
        for (std::size_t row = 0; row < rows.count(); ++row) {
            const double y = rows.output(row, column) - meanY;
            zz += (z[row] - meanZ) * (z[row] - meanZ);
            zy += (z[row] - meanZ) * y;
            yy += y * y;
        }
        const double weight = zz == 0 ? 0 : zy / zz;
        for (std::size_t row = 0; row < rows.count(); ++row)
            fit.squaredMisfit += std::pow(rows.output(row, column) - meanY - weight * (z[row] - meanZ), 2);
        fit.weights.push_back(weight);
        fit.biases.push_back(meanY - weight * meanZ);
        fit.meanSquares.push_back(yy / count + meanY * meanY);
        fit.squaredVariation += yy;
    }
    return fit;
}

/// Nothing unless a norm gives the first `columns` of the output to F32's precision.
std::optional<FittedNorm> fitNorm(const NormRows& rows, std::size_t columns)
{
    if (rows.count() == 0)
        return std::nullopt;
    std::vector<FittedNorm> fits;
    for (const bool centres : {true, false}) {
        for (const double epsilon : usualEpsilons)
            fits.push_back(fitColumns(rows, columns, centres, epsilon));
    }
    std::ranges::sort(fits, {}, &FittedNorm::squaredMisfit);
    FittedNorm& best = fits.front();
    const double squaredNorm =
        std::reduce(best.meanSquares.begin(), best.meanSquares.end()) * static_cast<double>(rows.count());
    if (best.squaredMisfit > 1e-10 * squaredNorm ||
        best.squaredMisfit > 1e-6 * best.squaredVariation + 1e-14 * squaredNorm)
        return std::nullopt;
    const FittedNorm& rival = *std::ranges::find_if(fits, [&](const auto& fit) { return fit.epsilon != best.epsilon; });
    best.showsEpsilon = rival.squaredMisfit > 1.25 * best.squaredMisfit;
    return std::move(best);
}

/// How much more of the normalised input each row of B has than A's norm would give it.
struct RowGains {
    std::vector<double> gains;
    /// What the gains leave unexplained, with every column counting alike.
    double squaredRest = 0;
};

RowGains gainsOf(const NormRows& rows, const FittedNorm& norm)
{
    RowGains result;
    for (std::size_t row = 0; row < rows.count(); ++row) {
        double scaledSquares = 0;
        double products = 0;
        double errorSquares = 0;
        for (std::size_t column = 0; column < rows.width(); ++column) {
            const double importance = norm.importance(column);
            const double scaled = norm.scaled(rows, row, column);
            const double error = rows.output(row, column) - norm.biases[column] - scaled;
            scaledSquares += importance * scaled * scaled;
            products += importance * scaled * error;
            errorSquares += importance * error * error;
        }
        result.gains.push_back(products / scaledSquares);
        result.squaredRest += errorSquares - products * products / scaledSquares;
    }
    return result;
}

/// A port in 16 bits has rounded the weights too, which would pass for a gain on all rows.
FittedNorm asPortHoldsIt(const FittedNorm& norm, const NormRows& rows, Precision precision)
{
    if (precision != Precision::Bf16 && precision != Precision::F16)
        return norm;
    FittedNorm rounded = norm;
    for (std::vector<double>* values : {&rounded.weights, &rounded.biases})
        roundAll(precision == Precision::Bf16 ? DType::BF16 : DType::F16, *values);
    return gainsOf(rows, rounded).squaredRest < gainsOf(rows, norm).squaredRest ? rounded : norm;
}

/// A way in which B may normalise.
struct OtherNorm {
    CauseKind kind;
    std::string detail;
    double epsilon;
    double varianceFactor = 1;

    double gain(double variance, double epsilonOfA) const
    {
        return std::sqrt((variance + epsilonOfA) / (variance * varianceFactor + epsilon)) - 1;
    }
};

std::vector<OtherNorm> otherNorms(const FittedNorm& norm, std::size_t width)
{
    const auto spelled = [](double epsilon) {
        return epsilon == 0 ? std::string("next to none") : displayNumber(epsilon);
    };
    std::vector<OtherNorm> others;
    for (const double epsilon : usualEpsilons) {
        if (epsilon == norm.epsilon)
            continue;
        const std::string ofB = epsilon == 0 ? "next to no epsilon" : "an epsilon of " + spelled(epsilon);
        others.push_back(
            {CauseKind::Epsilon,
             norm.showsEpsilon
                 ? fmt::format("B normalises with {} where A has {}", ofB, spelled(norm.epsilon))
                 : fmt::format("B normalises with a {} epsilon than A", epsilon > norm.epsilon ? "larger" : "smaller"),
             epsilon});
    }
    const double unbiased = static_cast<double>(width) / static_cast<double>(width - 1);
    others.push_back(
        {CauseKind::Variance, "B divides the variance by n − 1 where A divides by n", norm.epsilon, unbiased});
    others.push_back(
        {CauseKind::Variance, "B divides the variance by n where A divides by n − 1", norm.epsilon, 1 / unbiased});
    return others;
}

double relativeMisfit(const NormRows& rows, const FittedNorm& norm, const OtherNorm& other)
{
    double errors = 0;
    double outputs = 0;
    for (std::size_t row = 0; row < rows.count(); ++row) {
        const double factor = 1 + other.gain(rows.variance(row, norm.centres), norm.epsilon);
        for (std::size_t column = 0; column < rows.width(); ++column) {
            const double output = rows.output(row, column);
            errors += std::pow(output - norm.biases[column] - factor * norm.scaled(rows, row, column), 2);
            outputs += output * output;
        }
    }
    return std::sqrt(errors / outputs);
}

/// Where the rows are alike, the error of a few columns is the same in each, and passes for a gain. A real gain is in
/// all columns, so it stands far above their scatter.
bool showsInAllColumns(const NormRows& rows, const FittedNorm& norm, const OtherNorm& other)
{
    double predicted = 0;
    double squaredScatter = 0;
    for (std::size_t column = 0; column < rows.width(); ++column) {
        double surplus = 0;
        for (std::size_t row = 0; row < rows.count(); ++row) {
            const double scaled = norm.scaled(rows, row, column);
            const double effect = other.gain(rows.variance(row, norm.centres), norm.epsilon) * scaled;
            const double error = rows.output(row, column) - norm.biases[column] - scaled;
            predicted += norm.importance(column) * effect * effect;
            surplus += norm.importance(column) * effect * (error - effect);
        }
        squaredScatter += surplus * surplus;
    }
    return predicted > 5 * std::sqrt(squaredScatter);
}

std::optional<Cause> explainGains(const NormRows& rows, const FittedNorm& ofA, Precision precision)
{
    if (rows.countDistinct() < fewestNormRows)
        return std::nullopt;
    const FittedNorm norm = asPortHoldsIt(ofA, rows, precision);
    const std::vector<double> gains = gainsOf(rows, norm).gains;
    const auto squaredDistance = [&](const OtherNorm& other, double shareOfGains) {
        double squares = 0;
        for (std::size_t row = 0; row < gains.size(); ++row)
            squares +=
                std::pow(shareOfGains * gains[row] - other.gain(rows.variance(row, norm.centres), norm.epsilon), 2);
        return squares;
    };
    const OtherNorm nearest = std::ranges::min(otherNorms(norm, rows.width()), {},
                                               [&](const OtherNorm& other) { return squaredDistance(other, 1); });
    const double tolerance = noiseOf(precision).tolerance;
    const bool fitsGains =
        std::inner_product(gains.begin(), gains.end(), gains.begin(), 0.0) > 4 * squaredDistance(nearest, 1);
    const double predictedRms = std::sqrt(squaredDistance(nearest, 0) / static_cast<double>(gains.size()));
    const bool outgrowsRounding = predictedRms > tolerance / (2 * std::sqrt(static_cast<double>(rows.width())));
    if (!fitsGains || !outgrowsRounding || !showsInAllColumns(rows, norm, nearest))
        return std::nullopt;
    const double misfit = relativeMisfit(rows, norm, nearest);
    if (misfit <= tolerance)
        return Cause{.kind = nearest.kind, .detail = nearest.detail, .relL2After = misfit};
    return std::nullopt;
}

std::optional<FittedNorm> fitNormOfA(const LayerSample& sample, std::size_t count, std::size_t columns)
{
    const std::vector<double> input = sample.input(WhichSide::A, count);
    const std::vector<double> output = sample.output(WhichSide::A, count);
    return fitNorm(NormRows(input, output, sample.width()), columns);
}

} // namespace

std::optional<Cause> findOtherNorm(const LayerSample& sample, Precision precision)
{
    const std::uint64_t width = sample.width();
    if (width < narrowestNorm || width > widestNorm || sample.size() < fewestNormRows * width)
        return std::nullopt;
    // Most layers are no norm, and a corner of the sample shows that.
    if (!fitNormOfA(sample, fewestNormRows * width, narrowestNorm))
        return std::nullopt;
    const std::size_t count = std::min<std::uint64_t>(sample.size(), mostNormRows * width);
    const std::optional<FittedNorm> norm = fitNormOfA(sample, count, width);
    if (!norm)
        return std::nullopt;
    std::vector<double> input = sample.input(WhichSide::B, count);
    const std::vector<double> output = sample.output(WhichSide::B, count);
    std::optional<Cause> cause = explainGains(NormRows(input, output, width), *norm, precision);
    if (!cause || sample.inputs().size() == 1)
        return cause;
    // B may or may not have rounded the sum, so the cause must hold either way.
    roundAll(workingDType(sample.pair(), WhichSide::B), input);
    return explainGains(NormRows(input, output, width), *norm, precision) ? cause : std::nullopt;
}

} // namespace tl
