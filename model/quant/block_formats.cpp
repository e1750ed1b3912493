#include "model/quant/block_formats.h"

#include "model/core/arithmetic.h"
#include "model/quant/block_types.h"
#include "model/quant/explained_error.h"
#include "model/quant/simd_decoders.h"
#include "model/runtime/scratch.h"
#include "model/tensor/computed_source.h"

#include <algorithm>
#include <cassert>

namespace tl {
namespace {

template <class... Types>
constexpr auto formatsOf(blocks::TypeList<Types...> /*types*/)
{
    return std::array{BlockFormat{Types::name, Types::id, Types::valueCount, Types::byteCount}...};
}

constexpr auto blockFormatTable = formatsOf(blocks::AllTypes());
constexpr std::size_t mostValuesInABlock = std::ranges::max(blockFormatTable, {}, &BlockFormat::values).values;

std::size_t positionInTable(const BlockFormat& format)
{
    return static_cast<std::size_t>(&format - blockFormatTable.data());
}

struct BlockDecoder {
    const BlockFormat* format;
    std::shared_ptr<const ByteReader> packed;
    std::vector<std::size_t> swappedFields;

    void operator()(std::uint64_t first, std::size_t count, std::byte* out) const
    {
        std::size_t skipped = first % format->values;
        const std::uint8_t* block =
            readBlocks(first / format->values, divideRoundingUp(skipped + count, format->values));
        for (std::span rest(reinterpret_cast<float*>(out), count); !rest.empty(); skipped = 0) {
            if (const std::size_t whole = rest.size() / format->values; skipped == 0 && whole != 0) {
                simd::decodeBlocks(positionInTable(*format), block, whole, rest.data());
                rest = rest.subspan(whole * format->values);
                block += whole * format->bytes;
            } else {
                std::array<float, mostValuesInABlock> values;
                simd::decodeBlocks(positionInTable(*format), block, 1, values.data());
                const std::size_t taken = std::min(format->values - skipped, rest.size());
                std::copy_n(values.begin() + skipped, taken, rest.begin());
                rest = rest.subspan(taken);
                block += format->bytes;
            }
        }
    }

    /// They last until this thread reads again.
    const std::uint8_t* readBlocks(std::uint64_t first, std::size_t count) const
    {
        thread_local Scratch scratch;
        const std::span bytes(scratch.take<std::uint8_t>(count * format->bytes), count * format->bytes);
        packed->read(first * format->bytes, std::as_writable_bytes(bytes));
        for (const std::size_t field : swappedFields) {
            for (std::size_t place = field; place < bytes.size(); place += format->bytes)
                std::swap(bytes[place], bytes[place + 1]);
        }
        return bytes.data();
    }
};

} // namespace

std::shared_ptr<const QuantizedForm> BlockFormat::form() const
{
    const double bits = 8 * static_cast<double>(bytes) / static_cast<double>(values);
    return std::make_shared<QuantizedForm>(
        QuantizedForm{.type = std::string(name), .bitsPerValue = bits, .explainedError = errorOfBlocks(bits)});
}

std::span<const BlockFormat> blockFormats()
{
    return blockFormatTable;
}

Tensor blockTensor(const BlockFormat& format, Shape shape, SourcePtr packed, std::vector<std::size_t> swappedFields)
{
    assert(packed->size() == elementsOf(shape) / format.values * format.bytes && "the blocks fill the source");
    std::optional<PackedBlocks> blocks;
    if (swappedFields.empty())
        blocks = {static_cast<std::uint32_t>(positionInTable(format)), static_cast<std::uint32_t>(format.values),
                  static_cast<std::uint32_t>(format.bytes)};
    const auto prepare = [&format, packed, swapped = std::move(swappedFields)](const CacheScope&) -> ElementFiller {
        return BlockDecoder{&format, packed->open(), swapped};
    };
    Tensor tensor = computedTensor(DType::F32, std::move(shape), {std::move(packed)}, prepare, blocks);
    tensor.quantized = format.form();
    return tensor;
}

} // namespace tl
