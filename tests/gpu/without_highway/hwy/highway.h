#pragma once

// Stands in for the few operations of Highway that our kernels use, on the compiler's own vectors. With it, `cmake -S
// gpu` builds the CPU path from its unchanged source on a machine that has no libraries.

#include "hwy/targets.h"

#include <algorithm>
#include <cstring>
#include <type_traits>

// NOLINTBEGIN: the names are Highway's.
#define HWY_NAMESPACE native
#define HWY_BEFORE_NAMESPACE() static_assert(true)
#define HWY_AFTER_NAMESPACE() static_assert(true)
#define HWY_EXPORT(function) static_assert(true)
#define HWY_DYNAMIC_DISPATCH(function) native::function
#define HWY_ONCE 1
#define HWY_SCALAR 0
#define HWY_TARGET 1
#define HWY_INLINE inline __attribute__((always_inline))
#define HWY_FLATTEN __attribute__((flatten))
#define HWY_UNLIKELY(condition) __builtin_expect(condition, 0)

namespace hwy::native {

template <class T, std::size_t N>
struct Simd {
    using Lane = T;
    static constexpr std::size_t lanes = N;
    typedef T Vector __attribute__((vector_size(N * sizeof(T))));
};

template <class T, std::size_t most>
using CappedTag = Simd<T, std::min(most, vectorBytes / sizeof(T))>;
template <class T>
using ScalableTag = CappedTag<T, 64>;
template <class T, class D>
using Rebind = Simd<T, D::lanes>;
template <class T, class D>
using Repartition = Simd<T, D::lanes * sizeof(typename D::Lane) / sizeof(T)>;
template <class D>
using RebindToSigned = Rebind<std::conditional_t<sizeof(typename D::Lane) == 4, std::int32_t, std::int64_t>, D>;
template <class D>
using Vec = typename D::Vector;

// clang-format off
template <class D> constexpr std::size_t Lanes(D) { return D::lanes; }
template <class D> HWY_INLINE Vec<D> Zero(D) { return Vec<D>{}; }
template <class D> HWY_INLINE Vec<D> Set(D, typename D::Lane value) { return value - Vec<D>{}; }
template <class D> HWY_INLINE Vec<D> LoadU(D, const void* from) { Vec<D> v; std::memcpy(&v, from, sizeof v); return v; }
template <class D> HWY_INLINE void StoreU(Vec<D> v, D, void* to) { std::memcpy(to, &v, sizeof v); }
template <class D> HWY_INLINE Vec<D> BitCast(D, auto v) { return reinterpret_cast<Vec<D>>(v); }
template <class D> HWY_INLINE Vec<D> ConvertTo(D, auto v) { return __builtin_convertvector(v, Vec<D>); }
template <class D> HWY_INLINE Vec<D> PromoteTo(D d, auto v) { return ConvertTo(d, v); }
HWY_INLINE auto ShiftRightSame(auto v, int bits) { return v >> bits; }
template <int bits> HWY_INLINE auto ShiftLeft(auto v) { return v << bits; }
HWY_INLINE auto GetLane(auto v) { return v[0]; }
HWY_INLINE auto Add(auto a, auto b) { return a + b; }
HWY_INLINE auto Sub(auto a, auto b) { return a - b; }
HWY_INLINE auto Mul(auto a, auto b) { return a * b; }
HWY_INLINE auto MulAdd(auto a, auto b, auto c) { return a * b + c; }
HWY_INLINE auto And(auto a, auto b) { return a & b; }
HWY_INLINE auto Min(auto a, auto b) { return a < b ? a : b; }
HWY_INLINE auto Max(auto a, auto b) { return a > b ? a : b; }
HWY_INLINE auto Abs(auto v) { using Bits = decltype(v < v); return reinterpret_cast<decltype(v)>(reinterpret_cast<Bits>(v) & ~reinterpret_cast<Bits>(-decltype(v){})); }
HWY_INLINE auto Eq(auto a, auto b) { return a == b; }
HWY_INLINE auto Lt(auto a, auto b) { return a < b; }
template <class D> HWY_INLINE Vec<D> RebindMask(D d, auto mask) { return BitCast(d, mask); }
HWY_INLINE auto VecFromMask(auto, auto mask) { return mask; }
template <class D> Vec<D> GatherIndex(D, const auto* table, auto at) { Vec<D> v{}; for (std::size_t i = 0; i < D::lanes; ++i) v[i] = table[at[i]]; return v; }
// clang-format on

/// Gives one lane.
template <class D, class Combine>
HWY_INLINE auto foldLanes(D, auto v, Combine combine)
{
    if constexpr (D::lanes == 1) {
        return v;
    } else {
        const Simd<std::remove_cvref_t<decltype(v[0])>, D::lanes / 2> half;
        const auto* bytes = reinterpret_cast<const char*>(&v);
        return foldLanes(half, combine(LoadU(half, bytes), LoadU(half, bytes + sizeof v / 2)), combine);
    }
}

// clang-format off
HWY_INLINE auto MinOfLanes(auto d, auto v) { return foldLanes(d, v, [](auto a, auto b) { return Min(a, b); }); }
HWY_INLINE auto MaxOfLanes(auto d, auto v) { return foldLanes(d, v, [](auto a, auto b) { return Max(a, b); }); }
HWY_INLINE bool AllTrue(auto d, auto mask) { return foldLanes(d, mask, [](auto a, auto b) { return a & b; })[0] != 0; }
HWY_INLINE bool AllFalse(auto d, auto mask) { return foldLanes(d, mask, [](auto a, auto b) { return a | b; })[0] == 0; }
// clang-format on

} // namespace hwy::native
// NOLINTEND
