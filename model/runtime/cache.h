#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace tl {

enum class CacheKind : std::uint8_t {
    Reader,
    Distribution,
    Quantiles,
    SparseIndex,
    Groups,
    Summary,
    CastLoss,
    Checksum,
    Subject,
    Chunk,
    Factors
};

struct CacheKey {
    CacheKind kind;
    std::uint64_t tensorId = 0;
};

/// One owner's share of the process-wide cache of derived data. The cache drops the least recently used entries
/// to stay within its budget, and all of a scope's when the scope ends. An entry lives on while someone holds
/// it, so it must not hold the scope's owner.
class CacheScope {
public:
    CacheScope() = default;
    CacheScope(const CacheScope&) = delete;
    CacheScope& operator=(const CacheScope&) = delete;
    ~CacheScope();

    /// `make()` fills a miss, and `cost(value)` is what it takes of the budget. Threads that miss together each
    /// call `make`, and all get the first result.
    template <class T, class Make, class Cost>
    std::shared_ptr<const T> get(CacheKey key, const Make& make, Cost cost) const
    {
        if (auto found = find(key))
            return std::static_pointer_cast<const T>(found);
        const std::shared_ptr<const T> made = make();
        return std::static_pointer_cast<const T>(insert(key, made, cost(*made)));
    }

private:
    std::shared_ptr<const void> find(CacheKey key) const;
    std::shared_ptr<const void> insert(CacheKey key, std::shared_ptr<const void> value, std::size_t cost) const;
};

inline constexpr std::size_t defaultCacheBudget = std::size_t{256} << 20;
/// What an open descriptor counts as, which keeps their number far under the usual limit of 1,024.
inline constexpr std::size_t descriptorCost = std::size_t{2} << 20;

void setCacheBudget(std::size_t bytes);
std::size_t cachedBytes();

} // namespace tl
