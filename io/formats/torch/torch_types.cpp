#include "io/formats/torch/torch_types.h"

#include "model/core/glob.h"

#include <algorithm>

namespace tl::io {
namespace {

struct TypeNames {
    std::string_view dtype;
    /// Empty for the newer types, which lie in untyped storages.
    std::string_view storage;
    TorchType type;
};

constexpr std::array types{
    TypeNames{"float32", "Float", {DType::F32}},
    TypeNames{"bfloat16", "BFloat16", {DType::BF16}},
    TypeNames{"float16", "Half", {DType::F16}},
    TypeNames{"float64", "Double", {DType::F64}},
    TypeNames{"int64", "Long", {DType::I64}},
    TypeNames{"int32", "Int", {DType::I32}},
    TypeNames{"int16", "Short", {DType::I16}},
    TypeNames{"int8", "Char", {DType::I8}},
    TypeNames{"uint8", "Byte", {DType::U8}},
    TypeNames{"bool", "Bool", {DType::Bool}},
    TypeNames{"complex64", "ComplexFloat", {DType::C64}},
    TypeNames{"complex128", "ComplexDouble", {DType::C128}},
    TypeNames{"qint8", "QInt8", {DType::I8, true}},
    TypeNames{"quint8", "QUInt8", {DType::U8, true}},
    TypeNames{"qint32", "QInt32", {DType::I32, true}},
    TypeNames{"quint4x2", "QUInt4x2", {DType::U8, true, 2}},
    TypeNames{"quint2x4", "QUInt2x4", {DType::U8, true, 4}},
    TypeNames{"uint16", "", {DType::U16}},
    TypeNames{"uint32", "", {DType::U32}},
    TypeNames{"uint64", "", {DType::U64}},
    TypeNames{"complex32", "", {DType::C32}},
    TypeNames{"float8_e4m3fn", "", {DType::F8E4M3}},
    TypeNames{"float8_e5m2", "", {DType::F8E5M2}},
    TypeNames{"float8_e4m3fnuz", "", {DType::F8E4M3Fnuz}},
    TypeNames{"float8_e5m2fnuz", "", {DType::F8E5M2Fnuz}},
    TypeNames{"float8_e8m0fnu", "", {DType::F8E8M0}},
    TypeNames{"float4_e2m1fn_x2", "", {DType::F4, false, 2}},
    // Bits with no meaning of their own show as the unsigned integers that hold them.
    TypeNames{"bits8", "", {DType::U8}},
    TypeNames{"bits16", "", {DType::U16}},
    TypeNames{"bits1x8", "", {DType::U8}},
    TypeNames{"bits2x4", "", {DType::U8}},
    TypeNames{"bits4x2", "", {DType::U8}},
};

constexpr auto allowedByName = std::to_array<std::string_view>({
    "_codecs.encode",
    "builtins.bytearray",
    "builtins.complex",
    "builtins.set",
    "collections.Counter",
    "collections.OrderedDict",
    "torch.Size",
    "torch.Tensor",
    "torch._tensor._rebuild_from_type_v2",
    "torch._utils._rebuild_device_tensor_from_cpu_tensor",
    "torch._utils._rebuild_device_tensor_from_numpy",
    "torch._utils._rebuild_meta_tensor_no_storage",
    "torch._utils._rebuild_parameter",
    "torch._utils._rebuild_parameter_with_state",
    "torch._utils._rebuild_qtensor",
    "torch._utils._rebuild_sparse_tensor",
    "torch._utils._rebuild_tensor",
    "torch._utils._rebuild_tensor_v2",
    "torch._utils._rebuild_tensor_v3",
    "torch._utils._rebuild_wrapper_subclass",
    "torch.bcomplex32",
    "torch.device",
    "torch.float8_e5m3fnu",
    "torch.nn.parameter.Parameter",
    "torch.per_channel_affine",
    "torch.per_channel_affine_float_qparams",
    "torch.per_channel_symmetric",
    "torch.per_tensor_affine",
    "torch.per_tensor_symmetric",
    "torch.serialization._get_layout",
    "torch.storage.TypedStorage",
});

bool removePrefix(std::string_view& text, std::string_view prefix)
{
    const bool found = text.starts_with(prefix);
    text.remove_prefix(found ? prefix.size() : 0);
    return found;
}

std::optional<TorchType> typeWhere(std::string_view TypeNames::* column, std::string_view name)
{
    for (const TypeNames& row : types) {
        if (row.*column == name && !name.empty())
            return row.type;
    }
    return std::nullopt;
}

TypeNames namesOf(DType dtype)
{
    const auto row = std::ranges::find_if(
        types, [&](const TypeNames& names) { return names.type.dtype == dtype && !names.type.quantized; });
    return row != types.end() ? *row : TypeNames{};
}

/// `torch.[cuda.][sparse.]<Type><suffix>`
std::optional<TorchType> typeOfClass(std::string_view name, std::string_view suffix)
{
    if (!removePrefix(name, "torch.") || !name.ends_with(suffix))
        return std::nullopt;
    name.remove_suffix(suffix.size());
    removePrefix(name, "cuda.");
    removePrefix(name, "sparse.");
    return typeWhere(&TypeNames::storage, name);
}

} // namespace

std::optional<TorchType> typeOfStorageClass(std::string_view name)
{
    if (name == "torch.storage.UntypedStorage" || name == "torch.UntypedStorage" ||
        name == "torch.storage._UntypedStorage")
        return TorchType{DType::U8};
    return typeOfClass(name, "Storage");
}

std::optional<TorchType> typeOfDtype(std::string_view name)
{
    return removePrefix(name, "torch.") ? typeWhere(&TypeNames::dtype, name) : std::nullopt;
}

bool isAllowedWithWeightsOnly(std::string_view name)
{
    return matchesGlob("torch.int[1-7]", name) || matchesGlob("torch.uint[1-7]", name) || typeOfDtype(name) ||
           typeOfStorageClass(name) || typeOfClass(name, "Tensor") ||
           std::ranges::find(allowedByName, name) != allowedByName.end();
}

std::string_view torchNameOf(DType dtype)
{
    return namesOf(dtype).dtype;
}

std::string_view torchStorageOf(DType dtype)
{
    return namesOf(dtype).storage;
}

} // namespace tl::io
