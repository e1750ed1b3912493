#include "tests/reduce/contract.h"

#include "model/reduce/run_sums.h"
#include "model/tensor/vector_stream.h"
#include "tests/reduce/plain_reducer.h"

#include <future>
#include <limits>
#include <random>
#include <sstream>

namespace tl::test {
namespace {

constexpr float nan = std::numeric_limits<float>::quiet_NaN();
constexpr float infinity = std::numeric_limits<float>::infinity();

void expect(bool holds, const std::string& what)
{
    if (!holds)
        throw std::logic_error("wrong " + what);
}

/// `make(position, noise, normal)` gives each element.
template <class T, class Make>
VectorStream<T> generate(DType dtype, std::size_t count, Make make)
{
    std::mt19937_64 random(count);
    std::vector<T> elements(count);
    for (std::size_t i = 0; i < count; ++i) {
        const std::uint64_t noise = random();
        const double bell =
            static_cast<double>((noise & 0xFFFF) + (noise >> 16 & 0xFFFF) + (noise >> 32 & 0xFFFF)) / 32768 - 3;
        elements[i] = static_cast<T>(make(i, noise, bell));
    }
    return {dtype, std::move(elements)};
}

void checkCensus(Reducer& reducer, const ElementStream& elements)
{
    expect(reducer.census(elements, {}) == PlainReducer().census(elements, {}),
           "census of " + std::to_string(elements.size()));
}

void checkMoments(Reducer& reducer, const ElementStream& elements)
{
    const Moments got = reducer.moments(elements, {});
    const Moments want = PlainReducer().moments(elements, {});
    const std::string of = " of " + std::to_string(elements.size());
    expect(std::tie(got.finite, got.nan, got.posInf, got.negInf, got.zeros) ==
               std::tie(want.finite, want.nan, want.posInf, want.negInf, want.zeros),
           "counts" + of);
    expect(got.minKey == want.minKey && got.maxKey == want.maxKey, "extremes" + of);
    if (want.finite == 0)
        return;
    const double spread = std::sqrt(want.squares / static_cast<double>(want.finite));
    expect(std::abs((got.pivot - want.pivot) + (got.offset - want.offset)) <= 1e-10 * spread, "mean" + of);
    expect(std::abs(got.squares - want.squares) <= 1e-10 * want.squares, "spread" + of);
}

void checkHistogram(Reducer& reducer, const ElementStream& elements, const Bins& bins)
{
    expect(reducer.histogram(elements, bins, {}) == PlainReducer().histogram(elements, bins, {}),
           std::to_string(bins.count()) + " bins of " + std::to_string(elements.size()));
}

void checkWide(Reducer& reducer, const ElementStream& elements, double low, double high)
{
    checkMoments(reducer, elements);
    checkHistogram(reducer, elements, Bins(low, high, 97));
}

void checkDifferences(Reducer& reducer, const ElementStream& a, const ElementStream& b, std::uint64_t rowLength)
{
    const PairTotals totals = reducer.differences(a, b, rowLength, {});
    const PairTotals expected = PlainReducer().differences(a, b, rowLength, {});
    const PairSums& got = totals.sums;
    const PairSums& want = expected.sums;
    const std::string of = " in rows of " + std::to_string(rowLength);
    expect(std::tie(got.compared, got.nonFiniteDifferences) == std::tie(want.compared, want.nonFiniteDifferences),
           "counts" + of);
    expect(std::tie(got.largestError, got.largestErrorAt) == std::tie(want.largestError, want.largestErrorAt),
           "largest error" + of);
    const double tolerance = isSummedInFloats(a.dtype(), b.dtype(), rowLength) ? 1e-6 : 1e-11;
    for (const auto sum : {&PairSums::aa, &PairSums::bb, &PairSums::squaredError, &PairSums::absoluteError})
        expect(std::abs(got.*sum - want.*sum) <= tolerance * want.*sum, "sums" + of);
    expect(std::abs(got.ab - want.ab) <= tolerance * std::sqrt(want.aa * want.bb), "product" + of);
    expect(totals.rows.worst() == expected.rows.worst() ||
               std::abs(totals.rows.worst() / expected.rows.worst() - 1) < std::max(tolerance, 1e-9),
           "worst row" + of);
    expect(std::abs(totals.rows.largestNorm() - expected.rows.largestNorm()) <= tolerance * expected.rows.largestNorm(),
           "largest row" + of);
}

void differencesInRowsOfEveryKind(Reducer& reducer)
{
    for (const auto& [rows, length] : {std::pair<std::size_t, std::size_t>(0, 5),
                                       {1, 1},
                                       {4500, 1},
                                       {700, 3},
                                       {150, 67},
                                       {5, 4096},
                                       {3, 4099},
                                       {2, 9001}}) {
        const auto floats = generate<float>(DType::F32, rows * length,
                                            [](auto i, auto, double bell) { return i % 999 == 7 ? nan : bell; });
        const auto coarse =
            generate<std::uint16_t>(DType::BF16, rows * length, [](auto i, auto noise, auto) -> std::uint64_t {
                return i % 1998 == 7 ? 0x7FC0 : 0x3F00 + noise % 7;
            });
        const auto halves =
            generate<std::uint16_t>(DType::F16, rows * length, [](auto i, auto, auto) { return i * 31; });
        checkDifferences(reducer, floats, coarse, length);
        checkDifferences(reducer, halves, floats, length);
        // Few distinct values, so that the largest error is tied.
        checkDifferences(reducer, coarse, VectorStream(DType::BF16, std::vector<std::uint16_t>(rows * length, 0x3F00)),
                         length);
    }
}

void differencesThatFloatsCannotHold(Reducer& reducer)
{
    const auto scaled = [](double scale, double change) {
        return generate<float>(DType::F32, 3000,
                               [=](auto i, auto, double bell) { return scale * (bell + change * (i % 5)); });
    };
    for (const double scale : {1e-42, 1e-30, 1e-21, 1e-16, 1.0, 1e18, 1e30, 1e38}) {
        for (const double change : {0.0, 1e-6, 0.05})
            checkDifferences(reducer, scaled(scale, 0), scaled(scale, change), 1500);
        checkDifferences(reducer, scaled(scale, 0), scaled(1, 0.5), 1500);
        checkDifferences(reducer, scaled(0, 0), scaled(scale, 0), 1500);
        checkDifferences(reducer, scaled(scale, 0), scaled(-scale, 0), 1500);
    }
    // In F32 all of these errors round to the same number.
    checkDifferences(reducer, VectorStream(DType::F32, std::vector<float>(3000, -1e9F)), scaled(1, 0), 1500);
    // Equal terms round the same way each time.
    checkDifferences(reducer, VectorStream(DType::F32, std::vector<float>(3000, 0.1F)),
                     VectorStream(DType::F32, std::vector<float>(3000, 0.7F)), 1500);
}

void equalSidesAndCloseOnes(Reducer& reducer)
{
    const auto halves = generate<std::uint16_t>(DType::F16, 65'536, [](auto i, auto, auto) { return i; });
    checkDifferences(reducer, halves, halves, 128);
    checkDifferences(reducer, halves, VectorStream(DType::F16, std::vector<std::uint16_t>(65'536)), 64);
    const auto moved = [](double change) {
        return generate<float>(DType::F32, 9000, [=](auto i, auto, double bell) { return bell + change * (i % 3); });
    };
    checkDifferences(reducer, moved(0), moved(0), 1500);
    const auto cosineOf = [](const PairTotals& totals) {
        return totals.sums.ab / std::sqrt(totals.sums.aa * totals.sums.bb);
    };
    expect(std::abs(cosineOf(reducer.differences(moved(0), moved(1e-5), 1500, {})) -
                    cosineOf(PlainReducer().differences(moved(0), moved(1e-5), 1500, {}))) < 1e-12,
           "cosine near 1");
}

void everySmallSize(Reducer& reducer)
{
    for (const std::size_t count : {0, 1, 3, 17, 255, 512, 513, 2049}) {
        checkCensus(reducer, generate<std::uint16_t>(DType::F16, count,
                                                     [](auto, auto noise, auto) { return noise % 300 * 211; }));
        checkCensus(reducer, generate<std::uint8_t>(DType::U8, count, [](auto, auto noise, auto) { return noise; }));
        checkWide(reducer, generate<float>(DType::F32, count, [](auto, auto, double bell) { return bell; }), -2, 2);
    }
}

template <class T>
void valuesOnAndBesideEdges(Reducer& reducer, DType dtype)
{
    constexpr double huge = std::numeric_limits<T>::max();
    constexpr double tiny = std::numeric_limits<T>::denorm_min();
    for (const Bins& bins : {Bins(-1, 1, 256), Bins(0.1, 0.7, 33), Bins(1000, 1000.001, 256), Bins(1, 1 + 1e-15, 16),
                             Bins(0, 1, 1), Bins(-huge, huge, 16), Bins(0, 40 * tiny, 7), Bins(-3, 5, 20'000)}) {
        std::vector<T> values;
        for (const double edge : bins.edges()) {
            const auto value = static_cast<T>(edge);
            values.insert(values.end(),
                          {std::nextafter(value, T{-infinity}), value, std::nextafter(value, T{infinity})});
        }
        values.insert(values.begin() + 1, {nan, infinity, -infinity, 0, T{-0.0}});
        checkHistogram(reducer, VectorStream<T>(dtype, values), bins);
    }
}

template <class T>
void wholeRangeOfIntegers(Reducer& reducer, DType dtype)
{
    using Limits = std::numeric_limits<T>;
    const auto elements = generate<T>(dtype, 5003, [](std::size_t i, std::uint64_t noise, auto) {
        return i == 7 ? Limits::max() - 1 : i == 4000 ? Limits::min() + 1 : static_cast<T>(static_cast<T>(noise) / 2);
    });
    checkWide(reducer, elements, static_cast<double>(Limits::min()), static_cast<double>(Limits::max()));
}

class FailingStream final : public ElementStream {
public:
    FailingStream(std::uint64_t size, std::function<void()> atEnd) : m_size(size), m_atEnd(std::move(atEnd)) {}
    DType dtype() const override { return DType::F32; }
    std::uint64_t size() const override { return m_size; }

    void read(std::uint64_t first, std::size_t count, void* out) const override
    {
        std::fill_n(static_cast<float*>(out), count, 1.0F);
        if (first + count == m_size)
            m_atEnd();
    }

private:
    std::uint64_t m_size;
    std::function<void()> m_atEnd;
};

template <class Expected, class Work>
void expectThrow(Work work, const std::string& what)
{
    try {
        work();
    } catch (const Expected&) {
        return;
    }
    expect(false, "reaction to " + what);
}

void recoversFromInterruptions(Reducer& reducer, std::size_t large)
{
    expectThrow<Error>([&] { reducer.moments(FailingStream(large, [] { throw Error("unreadable"); }), {}); },
                       "a failed read");
    const std::stop_source source;
    source.request_stop();
    expectThrow<Cancelled>([&] { reducer.moments(FailingStream(large, [] {}), source.get_token()); }, "a stop request");
    checkMoments(reducer, generate<float>(DType::F32, 999, [](auto, auto, double bell) { return bell; }));
}

void servesSeveralThreads(Reducer& reducer)
{
    std::vector<std::future<void>> calls;
    for (std::size_t count = 3000; count < 3006; ++count) {
        calls.push_back(std::async(std::launch::async, [&reducer, count] {
            checkCensus(reducer,
                        generate<std::uint16_t>(DType::BF16, count, [](auto, auto noise, auto) { return noise; }));
        }));
    }
    for (auto& call : calls)
        call.get();
}

} // namespace

std::string bitsOfResults(Reducer& reducer, std::size_t large)
{
    std::ostringstream text;
    text << std::hexfloat;
    const auto addWide = [&](const ElementStream& elements) {
        const Hint hint = reducer.expectHistogram(elements);
        const Moments moments = reducer.moments(elements, {});
        text << moments.nan << ' ' << moments.pivot << ' ' << moments.offset << ' ' << moments.squares;
        for (const std::uint64_t count : reducer.histogram(elements, Bins(-2, 2, 5), {}))
            text << ' ' << count;
        text << '\n';
    };
    const std::size_t rows = large / 4500 + 1;
    const auto floats = generate<float>(DType::F32, rows * 4500,
                                        [](auto i, auto, double bell) { return i % 70'001 == 2048 ? nan : bell / 3; });
    const auto coarse = generate<std::uint16_t>(DType::BF16, floats.size(),
                                                [](auto, auto noise, auto) { return 0x3D00 + (noise & 0x81FF); });
    addWide(floats);
    addWide(generate<double>(DType::F64, large / 2, [](auto, auto, double bell) { return bell / 3; }));
    addWide(generate<std::int64_t>(DType::I64, 5003, [](auto, auto noise, auto) { return noise; }));
    for (const auto& [pattern, count] : reducer.census(coarse, {}))
        text << count << ' ';
    for (const std::uint64_t rowLength : {std::uint64_t{45}, std::uint64_t{100}, std::uint64_t{4500}, floats.size()}) {
        const PairTotals totals = reducer.differences(floats, coarse, rowLength, {});
        const PairSums& sums = totals.sums;
        text << '\n'
             << sums.aa << ' ' << sums.bb << ' ' << sums.ab << ' ' << sums.squaredError << ' ' << sums.absoluteError
             << ' ' << sums.largestErrorAt << ' ' << totals.rows.worst() << ' ' << totals.rows.median(0);
    }
    return text.str();
}

std::vector<ContractCase> reducerContract(std::size_t large)
{
    return {
        {"every small size", everySmallSize},
        {"census of every pattern",
         [](Reducer& r) {
             checkCensus(r, generate<std::uint16_t>(DType::F16, 65'536, [](auto i, auto, auto) { return i; }));
         }},
        {"census of clustered values, runs and zeros",
         [large](Reducer& r) {
             checkCensus(r, generate<std::uint16_t>(
                                DType::BF16, large, [](std::size_t i, std::uint64_t noise, auto) -> std::uint64_t {
                                    return i / 1000 % 7 == 0 ? 0x3F80
                                           : noise % 5 == 0  ? 0
                                                             : (noise & 0x8000) | (0x3800 + (noise >> 54));
                                }));
         }},
        {"census of small signed integers",
         [](Reducer& r) {
             checkCensus(r,
                         generate<std::int16_t>(DType::I16, 9001, [](auto, auto, double bell) { return 900 * bell; }));
         }},
        {"census of bytes",
         [large](Reducer& r) {
             checkCensus(r, generate<std::uint8_t>(DType::I8, large,
                                                   [](auto i, auto noise, auto) { return i / 999 % 2 * noise; }));
         }},
        {"floats with scattered NaN and Inf",
         [large](Reducer& r) {
             checkWide(r,
                       generate<float>(DType::F32, large,
                                       [](auto, std::uint64_t noise, double bell) {
                                           const std::uint64_t pick = noise >> 50;
                                           return pick == 0    ? nan
                                                  : pick == 1  ? infinity
                                                  : pick == 2  ? -infinity
                                                  : pick < 999 ? 0
                                                               : bell;
                                       }),
                       -1, 3);
         }},
        {"nothing finite",
         [](Reducer& r) {
             checkWide(
                 r, generate<double>(DType::F64, 4099, [](auto i, auto, auto) { return i % 2 != 0 ? nan : infinity; }),
                 0, 1);
         }},
        {"a constant has no spread",
         [](Reducer& r) {
             checkWide(r, generate<float>(DType::F32, 9999, [](auto, auto, auto) { return 0.1; }), 0, 0.2);
         }},
        {"a large mean with a small spread",
         [](Reducer& r) {
             checkWide(r, generate<double>(DType::F64, 50'001, [](auto, auto, double bell) { return 1e14 + bell; }),
                       1e14 - 3, 1e14 + 3);
         }},
        {"an outlier comes first",
         [](Reducer& r) {
             checkWide(
                 r, generate<float>(DType::F32, 30'000, [](auto i, auto, double bell) { return i == 0 ? 3e38 : bell; }),
                 -3, 3e38);
         }},
        {"F32 on and beside bin edges", [](Reducer& r) { valuesOnAndBesideEdges<float>(r, DType::F32); }},
        {"F64 on and beside bin edges", [](Reducer& r) { valuesOnAndBesideEdges<double>(r, DType::F64); }},
        {"I32 extremes", [](Reducer& r) { wholeRangeOfIntegers<std::int32_t>(r, DType::I32); }},
        {"U32 extremes", [](Reducer& r) { wholeRangeOfIntegers<std::uint32_t>(r, DType::U32); }},
        {"I64 extremes", [](Reducer& r) { wholeRangeOfIntegers<std::int64_t>(r, DType::I64); }},
        {"U64 extremes", [](Reducer& r) { wholeRangeOfIntegers<std::uint64_t>(r, DType::U64); }},
        {"64-bit integers that no double tells apart",
         [](Reducer& r) {
             constexpr std::int64_t base = std::int64_t{1} << 60;
             checkMoments(r, generate<std::int64_t>(DType::I64, 5003, [](auto, auto noise, auto) {
                              return static_cast<std::int64_t>(noise % 9) - base;
                          }));
             checkMoments(
                 r, generate<std::uint64_t>(DType::U64, 5003, [](auto, auto noise, auto) { return ~(noise % 9); }));
         }},
        {"differences in rows of every kind", differencesInRowsOfEveryKind},
        {"differences that floats cannot hold", differencesThatFloatsCannotHold},
        {"equal sides and close ones", equalSidesAndCloseOnes},
        {"differences in rows longer than a chunk",
         [large](Reducer& r) {
             const std::size_t length = large / 4;
             checkDifferences(
                 r, generate<float>(DType::F32, 2 * length, [](auto, auto, double bell) { return bell; }),
                 generate<float>(DType::F32, 2 * length, [](auto i, auto, double bell) { return bell + 1e-7 * i; }),
                 length);
         }},
        {"recovers from interruptions", [large](Reducer& r) { recoversFromInterruptions(r, large); }},
        {"serves several threads", servesSeveralThreads},
    };
}

} // namespace tl::test
