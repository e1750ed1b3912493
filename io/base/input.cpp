#include "io/base/input.h"

#include "model/core/limits.h"

namespace tl::io {
namespace {

/// Far beyond any file, and small enough for sums and products with the inflation ratio.
constexpr std::uint64_t mostCountedBytes = std::uint64_t{1} << 50;

std::shared_ptr<std::atomic<std::int64_t>> unpackingBudgetOf(const ByteSource& file)
{
    return std::make_shared<std::atomic<std::int64_t>>(
        std::max(limits::alwaysInflatedBytes, std::min(file.size(), mostCountedBytes) * limits::inflationRatio));
}

} // namespace

Input Input::inner(SourcePtr innerBytes, std::string innerName) const
{
    if (!bytes) {
        auto budget = unpackingBudgetOf(*innerBytes);
        return {nested, std::move(innerBytes), std::move(innerName), stop, 0, std::move(budget), weights, consolidates};
    }
    if (depth == limits::containers)
        limits::refuse("containers inside one another", limits::containers);
    constexpr std::uint64_t costOfOpening = 8 << 10;
    chargeUnpacking(costOfOpening);
    return {nested,  std::move(innerBytes), std::move(innerName), stop, depth + 1, unpackingBudget,
            weights, consolidates};
}

void Input::chargeUnpacking(std::uint64_t count) const
{
    if (!unpackingBudget)
        return;
    const auto cost = static_cast<std::int64_t>(std::min(count, mostCountedBytes));
    if (*unpackingBudget < 0 || unpackingBudget->fetch_sub(cost) < cost)
        limits::refuse("inflated bytes per byte of the file", limits::inflationRatio);
}

std::string headOf(const ByteSource& bytes)
{
    return bytes.readText(0, std::min<std::uint64_t>(headBytes, bytes.size()));
}

} // namespace tl::io
