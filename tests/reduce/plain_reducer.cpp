#include "tests/reduce/plain_reducer.h"

#include "model/tensor/wide_types.h"

namespace tl::test {
namespace {

template <class T>
std::vector<T> readAll(const ElementStream& elements)
{
    std::vector<T> values(elements.size());
    elements.read(0, values.size(), values.data());
    return values;
}

std::vector<double> floatsOf(const ElementStream& elements)
{
    if (elements.dtype() == DType::F32) {
        const std::vector<float> floats = readAll<float>(elements);
        return {floats.begin(), floats.end()};
    }
    const int mantissaBits = elements.dtype() == DType::F16 ? 10 : 7;
    const int highest = 0x7FFF >> mantissaBits;
    std::vector<double> values;
    for (const int pattern : readAll<std::uint16_t>(elements)) {
        const int exponent = (pattern & 0x7FFF) >> mantissaBits;
        const double fraction = std::ldexp(pattern % (1 << mantissaBits), -mantissaBits);
        const double finite = std::ldexp((exponent == 0 ? 0 : 1) + fraction, std::max(exponent, 1) - highest / 2);
        values.push_back((pattern >= 0x8000 ? -1 : 1) * (exponent < highest ? finite : fraction == 0 ? HUGE_VAL : NAN));
    }
    return values;
}

template <class Pattern>
Census countAll(const ElementStream& elements)
{
    std::vector<std::uint64_t> counts(1 << 16);
    for (const Pattern pattern : readAll<Pattern>(elements))
        ++counts[pattern];
    Census census;
    for (std::size_t pattern = 0; pattern < counts.size(); ++pattern) {
        if (counts[pattern] != 0)
            census.push_back({static_cast<std::uint16_t>(pattern), counts[pattern]});
    }
    return census;
}

template <class T>
Moments momentsOf(const std::vector<T>& values)
{
    Moments moments;
    std::vector<T> finite;
    for (const T value : values) {
        if (std::isnan(static_cast<double>(value)))
            ++moments.nan;
        else if (std::isinf(static_cast<double>(value)))
            ++(value > 0 ? moments.posInf : moments.negInf);
        else
            finite.push_back(value);
    }
    if (finite.empty())
        return moments;
    moments.finite = finite.size();
    moments.zeros = static_cast<std::uint64_t>(std::ranges::count(finite, T{0}));
    moments.minKey = sortKey(std::ranges::min(finite));
    moments.maxKey = sortKey(std::ranges::max(finite));
    moments.pivot = static_cast<double>(finite.front());
    const auto distance = [&](T value) {
        if constexpr (std::is_integral_v<T>)
            return static_cast<long double>(static_cast<__int128>(value) - static_cast<__int128>(moments.pivot));
        else
            return static_cast<long double>(value) - moments.pivot;
    };
    long double sum = 0;
    for (const T value : finite)
        sum += distance(value);
    const long double offset = sum / static_cast<long double>(finite.size());
    long double squares = 0;
    for (const T value : finite)
        squares += (distance(value) - offset) * (distance(value) - offset);
    moments.offset = static_cast<double>(offset);
    moments.squares = static_cast<double>(squares);
    return moments;
}

} // namespace

Census PlainReducer::census(const ElementStream& elements, const std::stop_token& /*stop*/)
{
    return elementBytes(elements.dtype()) == 1 ? countAll<std::uint8_t>(elements) : countAll<std::uint16_t>(elements);
}

Moments PlainReducer::moments(const ElementStream& elements, const std::stop_token& /*stop*/)
{
    return visitWideType(elements.dtype(), [&]<class T>(T) { return momentsOf(readAll<T>(elements)); });
}

BinCounts PlainReducer::histogram(const ElementStream& elements, const Bins& bins, const std::stop_token& /*stop*/)
{
    BinCounts counts(bins.count());
    const std::vector<double>& edges = bins.edges();
    visitWideType(elements.dtype(), [&]<class T>(T) {
        for (const T element : readAll<T>(elements)) {
            if (const auto value = static_cast<double>(element); value >= bins.low() && value <= bins.high())
                ++counts[static_cast<std::size_t>(std::upper_bound(edges.begin(), edges.end() - 1, value) -
                                                  edges.begin() - 1)];
        }
    });
    return counts;
}

PairTotals PlainReducer::differences(const ElementStream& a, const ElementStream& b, std::uint64_t rowLength,
                                     const std::stop_token& /*stop*/)
{
    const std::vector<double> left = floatsOf(a);
    const std::vector<double> right = floatsOf(b);
    PairTotals totals;
    for (std::size_t i = 0; i < left.size(); ++i) {
        const long double x = left[i];
        const long double y = right[i];
        PairSums one;
        if (std::isfinite(x) && std::isfinite(y))
            one = {x * x, y * y, x * y, (y - x) * (y - x), std::abs(y - x), std::abs(right[i] - left[i]), i, 1};
        else
            one.nonFiniteDifferences = x == y || (std::isnan(x) && std::isnan(y)) ? 0 : 1;
        totals.append(one, (i + 1) % rowLength == 0);
    }
    return totals;
}

} // namespace tl::test
