#include "model/values/elements.h"

#include "model/core/arithmetic.h"
#include "model/runtime/scheduler.h"
#include "model/runtime/scratch.h"
#include "model/tensor/decode.h"
#include "model/tensor/rearrange.h"
#include "model/tensor/tensor_reader.h"
#include <cfloat>
#include <cmath>
#include <cstring>
#include <fmt/format.h>

namespace tl {
namespace {

constexpr std::uint64_t searchStep = 1 << 18;

template <class T>
T loadAs(const std::byte* element)
{
    T value{};
    std::memcpy(&value, element, sizeof value);
    return value;
}

std::string numberText(DType dtype, const std::byte* element, Digits digits)
{
    if (dtype == DType::I64)
        return std::to_string(loadAs<std::int64_t>(element));
    if (dtype == DType::U64)
        return std::to_string(loadAs<std::uint64_t>(element));
    double value = 0;
    decode(dtype, element, 1, &value);
    if (std::isnan(value))
        return "nan";
    const bool asFloat32 = isFloat(dtype) && dtype != DType::F64 && digits == Digits::Shortest;
    return asFloat32 ? fmt::format("{}", static_cast<float>(value)) : fmt::format("{}", value);
}

std::string bitsText(DType dtype, const std::byte* element)
{
    std::uint64_t bits = 0;
    std::memcpy(&bits, element, elementBytes(dtype));
    return fmt::format("0x{:0{}X}", bits, info(dtype).bits / 4);
}

static_assert(LDBL_MANT_DIG >= 64, "a candidate's rank must hold every 64-bit integer");

struct Candidate {
    std::uint64_t position = 0;
    /// The highest wins.
    long double rank = -HUGE_VALL;
};

template <class T>
Candidate bestOf(const T* values, std::size_t count, Landmark landmark)
{
    const bool seeksExtreme = landmark == Landmark::Minimum || landmark == Landmark::Maximum;
    std::optional<std::size_t> best;
    for (std::size_t i = 0; i < count; ++i) {
        if (!std::isfinite(values[i])) {
            if (landmark == Landmark::NonFinite || landmark == (std::isnan(values[i]) ? Landmark::Nan : Landmark::Inf))
                return {i, HUGE_VALL};
        } else if (seeksExtreme &&
                   (!best || (landmark == Landmark::Minimum ? values[i] < values[*best] : values[i] > values[*best]))) {
            best = i;
        }
    }
    if (!best)
        return {};
    return {*best, (landmark == Landmark::Minimum ? -1.0L : 1.0L) * values[*best]};
}

Candidate bestInRun(const TensorReader& reader, std::uint64_t first, std::size_t count, Landmark landmark)
{
    if (reader.dtype() != DType::I64 && reader.dtype() != DType::U64)
        return bestOf(reader.readValues(first, count).data(), count, landmark);
    std::vector<std::uint64_t> integers(count);
    reader.read(first, count, integers.data());
    return reader.dtype() == DType::U64
               ? bestOf(integers.data(), count, landmark)
               : bestOf(reinterpret_cast<const std::int64_t*>(integers.data()), count, landmark);
}

Candidate bestInRange(const TensorReader& reader, std::uint64_t begin, std::uint64_t end, Landmark landmark,
                      const std::stop_token& stop)
{
    constexpr std::uint64_t stretch = 32 * searchStep;
    Candidate best;
    for (; begin < end && best.rank != HUGE_VALL; begin += stretch) {
        const auto search = [&](std::uint64_t part) {
            const std::uint64_t first = begin + part * searchStep;
            Candidate found = bestInRun(reader, first, std::min(searchStep, end - first), landmark);
            found.position += first;
            return found;
        };
        parallelInOrder(divideRoundingUp(std::min(stretch, end - begin), searchStep), stop, search,
                        [&](const Candidate& found) { best = found.rank > best.rank ? found : best; });
    }
    return best;
}

} // namespace

std::string Element::fullText() const
{
    if (imaginary.empty())
        return text;
    return text + (imaginary.starts_with('-') ? "" : "+") + imaginary + "j";
}

std::vector<Element> readElements(const Tensor& tensor, std::uint64_t first, std::size_t count, Digits digits)
try {
    const DType part = componentType(tensor.dtype);
    Scratch scratch;
    std::byte* bytes = scratch.take(count * elementBytes(tensor.dtype));
    TensorReader(tensor).read(first, count, bytes);
    std::vector<Element> elements(count);
    for (Element& element : elements) {
        element = {numberText(part, bytes, digits), {}, bitsText(part, bytes)};
        if (isComplex(tensor.dtype)) {
            element.imaginary = numberText(part, bytes + elementBytes(part), digits);
            element.bits += " " + bitsText(part, bytes + elementBytes(part));
        }
        bytes += elementBytes(tensor.dtype);
    }
    return elements;
} catch (const Error& error) {
    throw tensor.blame(error);
}

std::optional<Shape> locate(const Tensor& tensor, Landmark landmark, std::uint64_t from, const std::stop_token& stop)
try {
    // Along a broadcast axis the first occurrence is always at 0.
    const Tensor searched = realTensor(from == 0 ? withoutBroadcast(tensor) : tensor);
    const TensorReader reader(searched);
    from = std::min(from, reader.size());
    Candidate best = bestInRange(reader, from, reader.size(), landmark, stop);
    if (best.rank != HUGE_VALL) {
        const Candidate earlier = bestInRange(reader, 0, from, landmark, stop);
        best = earlier.rank >= best.rank ? earlier : best;
    }
    return best.rank == -HUGE_VALL ? std::nullopt : std::optional(unravelIndex(best.position, searched.shape));
} catch (const Error& error) {
    throw tensor.blame(error);
}

} // namespace tl
