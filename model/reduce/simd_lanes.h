// How the lanes of `run_sums.h` lie in vectors. It has no include guard, since it is compiled once per instruction set.
// Include it after `hwy/highway.h`.

#include "model/reduce/run_sums.h"

#include <array>

HWY_BEFORE_NAMESPACE();
namespace tl::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class Float>
constexpr std::size_t laneCount = std::is_same_v<Float, float> ? floatLanes : doubleLanes;
/// Two of these vectors never hold more than the lanes. Narrower ones go over a run several times.
template <class Float>
using Tag = hn::CappedTag<Float, laneCount<Float> / 2>;
template <class Float>
using LaneSums = std::array<Float, laneCount<Float>>;

/// An element of 16 bits is BF16.
template <class Float, class T>
HWY_INLINE hn::Vec<Tag<Float>> loadAs(const T* elements)
{
    const hn::Rebind<T, Tag<Float>> stored;
    const hn::Rebind<float, Tag<Float>> floats;
    const auto loaded = hn::LoadU(stored, elements);
    if constexpr (std::is_same_v<T, Float>) {
        return loaded;
    } else if constexpr (std::is_same_v<T, float>) {
        return hn::PromoteTo(Tag<Float>(), loaded);
    } else {
        const auto values =
            hn::BitCast(floats, hn::ShiftLeft<16>(hn::PromoteTo(hn::Rebind<std::uint32_t, Tag<Float>>(), loaded)));
        if constexpr (std::is_same_v<Float, float>)
            return values;
        else
            return hn::PromoteTo(Tag<Float>(), values);
    }
}

/// Of `2 * half` lanes, which it overwrites.
template <std::size_t half, class Float>
HWY_INLINE Float foldedInHalves(Float* lanes)
{
    const hn::CappedTag<Float, half> d;
    for (std::size_t i = 0; i < half; i += hn::Lanes(d))
        hn::StoreU(hn::Add(hn::LoadU(d, lanes + i), hn::LoadU(d, lanes + i + half)), d, lanes + i);
    if constexpr (half == 1)
        return lanes[0];
    else
        return foldedInHalves<half / 2>(lanes);
}

/// Which lanes share a vector: neighbours.
template <class Float>
struct Neighbours {
    using Sum = Float;

    /// Some of the lanes in a round of them, from a place in `LaneSums` on.
    template <class T>
    static HWY_INLINE auto load(const T* round, std::size_t place)
    {
        return loadAs<Float>(round + place);
    }

    static HWY_INLINE Float total(LaneSums<Float>& lanes) { return foldedInHalves<laneCount<Float> / 2>(lanes.data()); }
};

} // namespace tl::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
