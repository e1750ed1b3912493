#include "model/quant/packed_codes.h"

#include "model/core/arithmetic.h"
#include "model/runtime/scratch.h"
#include "model/tensor/computed_source.h"
#include "model/tensor/decode.h"
#include "model/tensor/tensor_reader.h"

#include <algorithm>
#include <cassert>
#include <cstring>
#include <numeric>

namespace tl {
namespace {

/// Eight codes fill whole bytes at any width, and no order moves a code out of its eight.
constexpr std::size_t codesPerBundle = 8;

template <Packing::Order order>
constexpr std::size_t placeInBundle(std::size_t code)
{
    if (order == Packing::Order::HighFirst)
        return code ^ 1;
    return order == Packing::Order::EvenFirst ? code / 2 + code % 2 * 4 : code;
}

/// It reads eight bytes at the start of each bundle.
template <Packing::Order order>
void unpackBundlesInOrder(const std::byte* bytes, std::size_t bundles, const Packing& packing, float* out)
{
    const unsigned bits = packing.bits;
    const float* levels = packing.levels.data();
    for (; bundles != 0; --bundles, bytes += bits) {
        std::uint64_t bundle = 0;
        std::memcpy(&bundle, bytes, sizeof bundle);
        for (std::size_t code = 0; code < codesPerBundle; ++code)
            *out++ = levels[bundle >> (placeInBundle<order>(code) * bits) & ((1U << bits) - 1)];
    }
}

void unpackBundles(const std::byte* bytes, std::size_t bundles, const Packing& packing, float* out)
{
    switch (packing.order) {
    case Packing::Order::LowFirst:
        return unpackBundlesInOrder<Packing::Order::LowFirst>(bytes, bundles, packing, out);
    case Packing::Order::HighFirst:
        return unpackBundlesInOrder<Packing::Order::HighFirst>(bytes, bundles, packing, out);
    case Packing::Order::EvenFirst:
        return unpackBundlesInOrder<Packing::Order::EvenFirst>(bytes, bundles, packing, out);
    }
}

struct RowUnpacker {
    TensorReader bytes;
    std::uint64_t rowLength;
    std::uint64_t rowBytes;
    Packing packing;

    void operator()(std::uint64_t first, std::size_t count, std::byte* out) const
    {
        const std::uint64_t begin = startOfBundle(first);
        const std::uint64_t end = std::min(startOfBundle(first + count - 1) + packing.bits, bytes.size());
        thread_local Scratch scratch;
        std::byte* stored = scratch.take(end - begin + sizeof(std::uint64_t));
        bytes.read(begin, end - begin, stored);
        std::fill_n(stored + (end - begin), sizeof(std::uint64_t), std::byte{});

        for (std::span rest(reinterpret_cast<float*>(out), count); !rest.empty();) {
            const std::uint64_t column = first % rowLength;
            const std::byte* bundle = stored + (startOfBundle(first) - begin);
            const std::size_t skipped = column % codesPerBundle;
            std::size_t taken = std::min<std::uint64_t>(rowLength - column, rest.size());
            if (skipped == 0 && taken >= codesPerBundle) {
                taken -= taken % codesPerBundle;
                unpackBundles(bundle, taken / codesPerBundle, packing, rest.data());
            } else {
                std::array<float, codesPerBundle> levels{};
                unpackBundles(bundle, 1, packing, levels.data());
                taken = std::min(taken, codesPerBundle - skipped);
                std::copy_n(levels.begin() + skipped, taken, rest.begin());
            }
            first += taken;
            rest = rest.subspan(taken);
        }
    }

    std::uint64_t startOfBundle(std::uint64_t position) const
    {
        return position / rowLength * rowBytes + position % rowLength / codesPerBundle * packing.bits;
    }
};

struct ColumnUnpacker {
    TensorReader words;
    std::uint64_t columns;
    Packing packing;

    void operator()(std::uint64_t first, std::size_t count, std::byte* out) const
    {
        const unsigned bits = packing.bits;
        const std::uint64_t last = first + count - 1;
        // Within one row only its own columns are read, unless its codes cross into the next row of words.
        const bool isOneRow = first / columns == last / columns;
        const std::uint64_t begin = first / columns * bits / 32 * columns + (isOneRow ? first % columns : 0);
        const std::uint64_t lastRowOfWords = ((last / columns + 1) * bits - 1) / 32;
        const std::uint64_t end = lastRowOfWords * columns + (isOneRow ? last % columns + 1 : columns);
        thread_local Scratch scratch;
        auto* stored = scratch.take<std::uint32_t>(end - begin);
        words.read(begin, end - begin, stored);

        const float* levels = packing.levels.data();
        const std::uint32_t mask = (1U << bits) - 1;
        for (auto* values = reinterpret_cast<float*>(out); first <= last;) {
            const std::uint64_t bit = first / columns * bits;
            const std::size_t length = std::min(columns - first % columns, last + 1 - first);
            const std::uint32_t* low = stored + (bit / 32 * columns + first % columns - begin);
            const std::uint32_t* high = bit % 32 + bits > 32 ? low + columns : low;
            for (std::size_t i = 0; i < length; ++i)
                *values++ = levels[(std::uint64_t{high[i]} << 32 | low[i]) >> (bit % 32) & mask];
            first += length;
        }
    }
};

} // namespace

Packing Packing::ofIntegers(unsigned bits, int shift, Order order)
{
    Packing packing{bits, std::vector<float>(std::size_t{1} << bits), order};
    std::iota(packing.levels.begin(), packing.levels.end(), static_cast<float>(shift));
    return packing;
}

Packing Packing::ofF4(Order order)
{
    const std::span<const float> levels = patternValues(DType::F4);
    return {4, {levels.begin(), levels.end()}, order};
}

Tensor bytesOf(const Tensor& tensor, DType dtype)
{
    assert(info(dtype).bits == 8 && "each byte is an element");
    const auto copy = [](const std::vector<TensorReader>& inputs, std::uint64_t first, std::size_t count,
                         std::byte* out) { inputs.front().read(first, count, out); };
    const bool isDense = tensor.isContiguous() && tensor.encoding == Encoding{};
    const Tensor dense = isDense ? tensor : elementwiseTensor(tensor.dtype, {{tensor}, copy});
    Tensor bytes{.dtype = dtype, .shape = {tensor.byteCount()}};
    bytes.attach(dense.source, dense.byteOffset);
    return bytes;
}

Tensor unpackedRows(const Tensor& stored, Shape shape, Packing packing)
{
    assert(!shape.empty() && elementsOf(shape) != 0 && packing.levels.size() == 1U << packing.bits);
    const std::uint64_t rowLength = shape.back();
    const std::uint64_t rowBytes = stored.byteCount() / (elementsOf(shape) / rowLength);
    assert(divideRoundingUp(rowLength * packing.bits, 8) <= rowBytes && "each row has its codes");
    const auto prepare = [bytes = bytesOf(stored), rowLength, rowBytes,
                          how = std::move(packing)](const CacheScope&) -> ElementFiller {
        return RowUnpacker{TensorReader(bytes), rowLength, rowBytes, how};
    };
    return computedTensor(DType::F32, std::move(shape), {stored.source}, prepare);
}

Tensor unpackedColumns(const Tensor& words, std::uint64_t rows, Packing packing)
{
    assert(words.shape.size() == 2 && info(words.dtype).bits == 32 && packing.order == Packing::Order::LowFirst);
    assert(rows * packing.bits <= words.shape[0] * 32 && "each column has its codes");
    const auto prepare = [words, how = std::move(packing)](const CacheScope&) -> ElementFiller {
        return ColumnUnpacker{TensorReader(words), words.shape[1], how};
    };
    return computedTensor(DType::F32, {rows, words.shape[1]}, {words.source}, prepare);
}

} // namespace tl
