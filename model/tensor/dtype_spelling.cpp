#include "model/tensor/dtype_spelling.h"

#include "model/core/text.h"

#include <algorithm>
#include <map>

namespace tl {

std::string canonicalDtypeName(std::string_view typed)
{
    static const std::map<std::string_view, std::string_view> spellings{
        {"float64", "f64"},
        {"fp64", "f64"},
        {"double", "f64"},
        {"float32", "f32"},
        {"fp32", "f32"},
        {"float", "f32"},
        {"single", "f32"},
        {"tensorfloat32", "tf32"},
        {"bfloat16", "bf16"},
        {"float16", "f16"},
        {"fp16", "f16"},
        {"half", "f16"},
        {"fp8", "f8_e4m3"},
        {"fp8_e4m3", "f8_e4m3"},
        {"fp8_e4m3fn", "f8_e4m3"},
        {"float8_e4m3fn", "f8_e4m3"},
        {"fp8_e5m2", "f8_e5m2"},
        {"float8_e5m2", "f8_e5m2"},
        {"float8_e4m3fnuz", "f8_e4m3fnuz"},
        {"float8_e5m2fnuz", "f8_e5m2fnuz"},
        {"float8_e8m0fnu", "f8_e8m0"},
        {"int8", "i8"},
        {"int16", "i16"},
        {"int32", "i32"},
        {"int64", "i64"},
        {"long", "i64"},
        {"uint8", "u8"},
        {"uint16", "u16"},
        {"uint32", "u32"},
        {"uint64", "u64"},
        {"complex32", "c32"},
        {"complex64", "c64"},
        {"complex128", "c128"},
    };
    // What stands before a dot is a library: torch, np, jnp, ml_dtypes.
    std::string name = asciiLower(typed.substr(typed.rfind('.') + 1));
    std::erase(name, ' ');
    std::ranges::replace(name, '-', '_');
    const auto known = spellings.find(name);
    return known != spellings.end() ? std::string(known->second) : name;
}

} // namespace tl
