#include "io/formats/ndarray/array.h"

#include "model/core/display.h"
#include "model/core/text.h"

#include <algorithm>
#include <charconv>
#include <numeric>

namespace tl::io {
namespace {

constexpr std::array<std::pair<std::string_view, DType>, 14> typeCodes{{
    {"b1", DType::Bool},
    {"i1", DType::I8},
    {"i2", DType::I16},
    {"i4", DType::I32},
    {"i8", DType::I64},
    {"u1", DType::U8},
    {"u2", DType::U16},
    {"u4", DType::U32},
    {"u8", DType::U64},
    {"f2", DType::F16},
    {"f4", DType::F32},
    {"f8", DType::F64},
    {"c8", DType::C64},
    {"c16", DType::C128},
}};

/// ml_dtypes' types, by the names that a pickle gives them. In a .npy header, only the last two can be told.
constexpr std::array<std::pair<std::string_view, DType>, 8> addedCodes{{
    {"bfloat16", DType::BF16},
    {"float8_e4m3fn", DType::F8E4M3},
    {"float8_e5m2", DType::F8E5M2},
    {"float8_e4m3fnuz", DType::F8E4M3Fnuz},
    {"float8_e5m2fnuz", DType::F8E5M2Fnuz},
    {"float8_e8m0fnu", DType::F8E8M0},
    {"f1", DType::F8E5M2},
    {"V2", DType::BF16},
}};

std::string_view codeOfDescr(std::string_view descr)
{
    return descr.substr(std::min(descr.find_first_not_of("<>|="), descr.size()));
}

/// Text and dates are no weights, but a comparison has to see them. They show as the integers that hold them.
void describeTextOrDates(std::string_view code, Tensor& tensor)
{
    if (code.starts_with("M8") || code.starts_with("m8")) {
        tensor.dtype = DType::I64;
        tensor.storageNote = "dates or durations, as the counts that NumPy stores";
    } else if (code.starts_with('U') || code.starts_with('S')) {
        std::uint64_t length = 0;
        if (std::from_chars(code.data() + 1, code.data() + code.size(), length).ec != std::errc())
            return;
        tensor.dtype = code.starts_with('U') ? DType::U32 : DType::U8;
        tensor.shape.push_back(length);
        tensor.storageNote = "text, with the codes of its characters along the last axis";
    }
    tensor.isExtra = tensor.dtype != DType::Unknown;
}

std::string whyNotDecoded(std::string_view descr)
{
    if (descr == "records")
        return "it is a NumPy array of records, whose fields are not decoded";
    if (codeOfDescr(descr) == "V1")
        return "its dtype is one of ml_dtypes' 8-bit kinds, and the file does not say which; save it as safetensors";
    return "the NumPy dtype '" + elided(descr, 60) + "' is not a plain number";
}

void transpose(Tensor& tensor, const Shape& axisOrder)
{
    Shape axes(tensor.shape.size());
    std::iota(axes.begin(), axes.end(), 0);
    if (!std::ranges::is_permutation(axisOrder, axes))
        throw Error::mismatch("axis order", "each axis once", displayList(axisOrder));
    const Shape shape = tensor.shape;
    const Shape strides = tensor.strides = tensor.effectiveStrides();
    for (const std::uint64_t axis : axes) {
        tensor.shape[axis] = shape[axisOrder[axis]];
        tensor.strides[axis] = strides[axisOrder[axis]];
    }
}

} // namespace

DType dtypeOfDescr(std::string_view descr)
{
    using Codes = std::span<const std::pair<std::string_view, DType>>;
    for (const Codes table : {Codes(typeCodes), Codes(addedCodes)}) {
        for (const auto& [code, dtype] : table) {
            if (code == codeOfDescr(descr))
                return dtype;
        }
    }
    return DType::Unknown;
}

Tensor arrayTensor(const ArrayLayout& layout, SourcePtr data, std::uint64_t offset)
{
    const std::string_view code = codeOfDescr(layout.descr);
    Tensor tensor{
        .dtype = dtypeOfDescr(code), .encoding = {.bigEndian = layout.descr.starts_with('>')}, .shape = layout.shape};
    if (code == "V2")
        tensor.storageNote = "saved without its dtype, and taken to be ml_dtypes' bfloat16";
    if (tensor.dtype == DType::Unknown)
        describeTextOrDates(code, tensor);
    tensor.validateLayout();
    if (tensor.dtype == DType::Unknown) {
        tensor.unavailable = whyNotDecoded(layout.descr);
        return tensor;
    }
    if (layout.fortranOrder) {
        // The characters of a text lie side by side in either order.
        const bool isText = tensor.shape.size() > layout.shape.size();
        tensor.strides = columnMajorStrides(layout.shape);
        for (std::uint64_t& stride : tensor.strides)
            stride *= isText ? tensor.shape.back() : 1;
        tensor.strides.resize(tensor.shape.size(), 1);
    }
    if (!layout.axisOrder.empty())
        transpose(tensor, layout.axisOrder);
    tensor.attach(std::move(data), offset);
    return tensor;
}

std::string_view numpyCodeOf(DType dtype)
{
    const auto found = std::ranges::find(typeCodes, dtype, &std::pair<std::string_view, DType>::second);
    return found != typeCodes.end() ? found->first : std::string_view();
}

} // namespace tl::io
