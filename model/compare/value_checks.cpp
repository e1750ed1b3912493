#include "model/compare/value_checks.h"

#include "model/compare/paired_values.h"
#include "model/tensor/decode.h"
#include "model/tensor/rearrange.h"
#include <algorithm>
#include <atomic>

namespace tl {
namespace {

bool roundsTo(const Tensor& wide, DType dtype, const Tensor& narrow, const std::stop_token& stop)
{
    const SideReader from(wide);
    const SideReader to(narrow);
    return everyPiece(from.size(), stop, [&](std::uint64_t first, std::size_t count) {
        std::vector<double> values = from.readValues(first, count);
        roundAll(dtype, values);
        return std::ranges::equal(values, to.readValues(first, count), isSameValue);
    });
}

} // namespace

ValueGrain grainOf(const Tensor& tensor, const std::stop_token& stop)
{
    if (!isFloat(tensor.dtype) || tensor.elementCount() < fewestElementsToVote)
        return {};
    const Tensor values = tensor.storedValues ? *tensor.storedValues : inStorageOrder(withoutBroadcast(tensor));
    const SideReader reader(values);
    const bool isWhole = everyPiece(reader.size(), stop, [&](std::uint64_t first, std::size_t count) {
        return std::ranges::all_of(reader.readValues(first, count),
                                   [](double value) { return isSameValue(value, std::trunc(value)); });
    });
    const auto fits = [&](DType dtype) { return tensor.dtype == dtype || roundsTo(values, dtype, values, stop); };
    return isWhole ? ValueGrain{}
                   : ValueGrain{true, fits(DType::BF16), tensor.dtype != DType::BF16 && fits(DType::F16)};
}

bool equalOnceCast(const AlignedPair& pair, DType storedA, DType storedB, const std::stop_token& stop)
{
    return isFloat(storedA) && isFloat(storedB) &&
           ((info(storedA).bits >= info(storedB).bits && roundsTo(pair.a, storedB, pair.b, stop)) ||
            (info(storedB).bits >= info(storedA).bits && roundsTo(pair.b, storedA, pair.a, stop)));
}

std::uint64_t countOutsideTolerance(const AlignedPair& pair, double atol, double rtol, const std::stop_token& stop)
{
    const Tensor size = realTensor(pair.a);
    const Tensor error = differenceTensor(pair, DifferenceKind::Absolute);
    const SideReader sizes(size);
    const SideReader errors(error);
    std::atomic<std::uint64_t> outside = 0;
    everyPiece(sizes.size(), stop, [&](std::uint64_t first, std::size_t count) {
        const std::vector<double> references = sizes.readValues(first, count);
        const double* reference = references.data();
        std::uint64_t found = 0;
        for (const double distance : errors.readValues(first, count))
            found += distance > atol + rtol * std::abs(*reference++) && std::isfinite(distance) ? 1 : 0;
        outside += found;
        return true;
    });
    return outside;
}

} // namespace tl
