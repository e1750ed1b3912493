#include "model/lora/update_figures.h"

#include "model/stats/inspector.h"
#include "model/tensor/rearrange.h"
#include "model/tensor/tensor_reader.h"

#include <Eigen/Eigenvalues>

#include <array>
#include <numeric>

namespace tl {
namespace {

/// The transpose of a tall matrix times the matrix, which is small and square.
Eigen::MatrixXd gramOf(const Tensor& tall, const std::stop_token& stop)
{
    constexpr std::uint64_t rowsAtOnce = 1024;
    const auto rank = static_cast<Eigen::Index>(tall.shape[1]);
    const TensorReader reader(tall);
    Eigen::MatrixXd gram = Eigen::MatrixXd::Zero(rank, rank);
    for (std::uint64_t row = 0; row < tall.shape[0]; row += rowsAtOnce) {
        throwIfStopped(stop);
        const std::uint64_t rows = std::min(rowsAtOnce, tall.shape[0] - row);
        const std::vector<double> values = reader.readValues(row * tall.shape[1], rows * tall.shape[1]);
        // Eigen goes column by column, so it sees the rows as columns.
        const Eigen::MatrixXd block =
            Eigen::Map<const Eigen::MatrixXd>(values.data(), rank, static_cast<Eigen::Index>(rows));
        gram += block * block.transpose();
    }
    return gram;
}

/// The squared singular values of B·A are the eigenvalues of S·(A·Aᵀ)·S, where S is the root of Bᵀ·B. All of these are
/// as small as the rank, so the product itself is never formed.
std::vector<double> singularValuesOf(const LoraUpdate& update, const std::stop_token& stop)
{
    const Eigen::MatrixXd up = gramOf(update.up, stop);
    const Eigen::MatrixXd down = gramOf(permutedTensor(update.down, std::array<std::size_t, 2>{1, 0}), stop);
    if (!up.allFinite() || !down.allFinite())
        return {};
    Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(up);
    const Eigen::MatrixXd root = solver.eigenvectors() * solver.eigenvalues().cwiseMax(0).cwiseSqrt().asDiagonal();
    const Eigen::MatrixXd half = down * root;
    solver.compute(Eigen::MatrixXd(root.transpose() * half), Eigen::EigenvaluesOnly);
    std::vector<double> values;
    for (Eigen::Index i = up.rows(); i-- > 0;)
        values.push_back(std::abs(update.scale) * std::sqrt(std::max(solver.eigenvalues()[i], 0.0)));
    return values;
}

double normOfTensor(const Tensor& tensor, Reducer& reducer, const std::stop_token& stop)
{
    const Summary summary = Inspector(tensor, reducer, stop).distribution()->summary;
    const FiniteStats finite = summary.finite.value_or(FiniteStats());
    return std::hypot(finite.mean, finite.std) * std::sqrt(static_cast<double>(summary.finiteCount()));
}

} // namespace

std::size_t UpdateFigures::usedRank() const
{
    constexpr double share = 0.99;
    const double total = std::inner_product(singularValues.begin(), singularValues.end(), singularValues.begin(), 0.0);
    std::size_t count = 0;
    for (double held = 0; held < share * total && count < singularValues.size(); ++count)
        held += singularValues[count] * singularValues[count];
    return count;
}

UpdateFigures measureUpdate(const LoraUpdate& update, Reducer& reducer, const std::stop_token& stop)
{
    return {normOfTensor(update.values, reducer, stop),
            update.base.source ? std::optional(normOfTensor(update.base, reducer, stop)) : std::nullopt,
            singularValuesOf(update, stop)};
}

double largestChangeOf(const LoraUpdate& update, Reducer& reducer, const std::stop_token& stop)
{
    const std::optional<FiniteStats> finite = Inspector(update.values, reducer, stop).distribution()->summary.finite;
    return finite ? rangeOf(*finite).magnitude() : 0;
}

} // namespace tl
