#include "io/numpy/array.h"

#include "model/core/display.h"
#include "model/core/text.h"

#include <algorithm>
#include <numeric>

namespace tl::io {
namespace {

constexpr std::array<std::pair<std::string_view, DType>, 14> codes{{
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

DType dtypeOfCode(std::string_view code)
{
    for (const auto& [name, dtype] : codes) {
        if (name == code)
            return dtype;
    }
    return DType::Unknown;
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

Tensor arrayTensor(const ArrayLayout& layout, SourcePtr data, std::uint64_t offset)
{
    const std::string_view descr = layout.descr;
    Tensor tensor{.dtype = dtypeOfCode(descr.substr(std::min(descr.find_first_not_of("<>|="), descr.size()))),
                  .encoding = {.bigEndian = descr.starts_with('>')},
                  .shape = layout.shape};
    tensor.validateLayout();
    if (tensor.dtype == DType::Unknown) {
        tensor.unavailable = "the NumPy dtype '" + elided(descr, 60) + "' is not a plain number";
        return tensor;
    }
    if (layout.fortranOrder)
        tensor.strides = columnMajorStrides(tensor.shape);
    if (!layout.axisOrder.empty())
        transpose(tensor, layout.axisOrder);
    tensor.attach(std::move(data), offset);
    return tensor;
}

std::string_view numpyCodeOf(DType dtype)
{
    const auto found = std::ranges::find(codes, dtype, &std::pair<std::string_view, DType>::second);
    return found != codes.end() ? found->first : std::string_view();
}

} // namespace tl::io
