#pragma once

#include "model/core/error.h"
#include "model/tensor/dtype.h"

namespace tl {

/// Calls `visit` with a value of the C++ type of a real dtype of 32 or 64 bits.
template <class Visitor>
auto visitWideType(DType dtype, Visitor visit)
{
    switch (dtype) {
    case DType::F32:
        return visit(float{});
    case DType::F64:
        return visit(double{});
    case DType::I32:
        return visit(std::int32_t{});
    case DType::U32:
        return visit(std::uint32_t{});
    case DType::I64:
        return visit(std::int64_t{});
    case DType::U64:
        return visit(std::uint64_t{});
    default:
        throw Error::mismatch("dtype", "a real type of 32 or 64 bits", std::string(info(dtype).name));
    }
}

} // namespace tl
