#include "model/runtime/cache.h"

#include <list>
#include <map>
#include <mutex>
#include <tuple>

namespace tl {
namespace {

using Key = std::tuple<std::uintptr_t, CacheKind, std::uint64_t>;

struct Entry {
    Key key;
    std::shared_ptr<const void> value;
    std::size_t cost;
};

/// Callers move removed entries into a list that outlives their lock: freeing one may end another scope.
struct Cache {
    std::mutex mutex;
    std::list<Entry> newestFirst;
    std::map<Key, std::list<Entry>::iterator> index;
    std::size_t used = 0;
    std::size_t budget = defaultCacheBudget;

    void remove(std::list<Entry>::iterator entry, std::list<Entry>& removed)
    {
        used -= entry->cost;
        index.erase(entry->key);
        removed.splice(removed.end(), newestFirst, entry);
    }

    std::shared_ptr<const void> touch(const Key& key)
    {
        const auto found = index.find(key);
        if (found == index.end())
            return nullptr;
        newestFirst.splice(newestFirst.begin(), newestFirst, found->second);
        return found->second->value;
    }

    /// The newest entry stays even if it alone is over budget, or it would be rebuilt for every chunk.
    void trim(std::list<Entry>& removed)
    {
        while (used > budget && newestFirst.size() > 1)
            remove(std::prev(newestFirst.end()), removed);
    }
};

Cache& cache()
{
    static auto* const instance = new Cache; // Never destroyed: scopes may end during exit.
    return *instance;
}

Key keyOf(const CacheScope* scope, CacheKey key)
{
    return {reinterpret_cast<std::uintptr_t>(scope), key.kind, key.tensorId};
}

} // namespace

CacheScope::~CacheScope()
{
    std::list<Entry> removed;
    const std::scoped_lock lock(cache().mutex);
    const Key first = keyOf(this, {CacheKind{}, 0});
    auto next = cache().index.lower_bound(first);
    while (next != cache().index.end() && std::get<0>(next->first) == std::get<0>(first))
        cache().remove((next++)->second, removed);
}

std::shared_ptr<const void> CacheScope::find(CacheKey key) const
{
    const std::scoped_lock lock(cache().mutex);
    return cache().touch(keyOf(this, key));
}

std::shared_ptr<const void> CacheScope::insert(CacheKey key, std::shared_ptr<const void> value, std::size_t cost) const
{
    std::list<Entry> removed;
    const std::scoped_lock lock(cache().mutex);
    if (auto earlier = cache().touch(keyOf(this, key)))
        return earlier;
    cache().newestFirst.push_front({keyOf(this, key), value, cost});
    cache().index.emplace(keyOf(this, key), cache().newestFirst.begin());
    cache().used += cost;
    cache().trim(removed);
    return value;
}

void setCacheBudget(std::size_t bytes)
{
    std::list<Entry> removed;
    const std::scoped_lock lock(cache().mutex);
    cache().budget = bytes;
    cache().trim(removed);
}

std::size_t cachedBytes()
{
    const std::scoped_lock lock(cache().mutex);
    return cache().used;
}

} // namespace tl
