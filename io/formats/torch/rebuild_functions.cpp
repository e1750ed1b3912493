// What each of PyTorch's `_rebuild_*` functions would return.

#include "io/formats/torch/quantized.h"
#include "io/formats/torch/rebuilder.h"
#include "io/formats/torch/sparse.h"
#include "model/core/arithmetic.h"
#include "model/core/display.h"
#include "model/core/limits.h"
#include "model/core/text.h"
#include "model/tensor/computed_source.h"
#include "model/tensor/tensor_reader.h"

#include <algorithm>

namespace tl::io {
namespace {

using pickle::Value;

Rebuilt single(Tensor tensor)
{
    Rebuilt result;
    result.tensors.push_back(std::move(tensor));
    return result;
}

TorchType dtypeFrom(const Value& value)
{
    const auto type = typeOfDtype(value.globalName());
    if (!type)
        throw Error("unknown dtype: " + pickle::describeKind(value));
    return *type;
}

/// PyTorch conjugates and negates lazily, by flags.
Tensor withFlags(Tensor tensor, const Value& flags)
{
    constexpr std::size_t mostFlags = 8;
    if (flags.as<pickle::Dict>() == nullptr || flags.as<pickle::Dict>()->entries.size() > mostFlags)
        return tensor;
    tensor.encoding.conjugated = flags.get("conj").scalar<bool>().value_or(false);
    tensor.encoding.negated = flags.get("neg").scalar<bool>().value_or(false);
    return tensor;
}

/// PyTorch counts pairs of F4 values where we count the values.
Tensor asNibbles(const Tensor& pairs)
{
    Tensor tensor = pairs.source ? contiguousTensor(pairs) : pairs;
    if (tensor.shape.empty())
        tensor.shape.push_back(1);
    tensor.dtype = DType::F4;
    tensor.shape.back() *= 2;
    tensor.strides.clear();
    tensor.encoding = {};
    return tensor;
}

SparseParts::Layout sparseLayoutFrom(const Value& layout)
{
    const auto* call = layout.as<pickle::Object>();
    const std::string_view name = call != nullptr ? call->argument(0).text() : layout.globalName();
    constexpr std::array<std::string_view, 5> names{"torch.sparse_coo", "torch.sparse_csr", "torch.sparse_csc",
                                                    "torch.sparse_bsr", "torch.sparse_bsc"};
    const auto position = std::ranges::find(names, name) - names.begin();
    if (position == std::ssize(names))
        throw Error("unknown sparse layout '" + elided(name, 60) + "'");
    return static_cast<SparseParts::Layout>(position);
}

Shape sizesIn(const Tensor& table)
{
    if (table.elementCount() > limits::repeatedPaths || !isInteger(table.dtype))
        limits::refuse("sizes in a nested tensor", limits::repeatedPaths);
    Shape sizes;
    for (const double size : TensorReader(table).readValues(0, table.elementCount())) {
        if (size < 0 || size > 0x1p53)
            throw Error("a nested tensor has an impossible size");
        sizes.push_back(static_cast<std::uint64_t>(size));
    }
    return sizes;
}

} // namespace

Rebuilder::Handler Rebuilder::handlerFor(std::string_view function)
{
    static const std::unordered_map<std::string_view, Handler> handlers{
        {"torch._utils._rebuild_tensor", &Rebuilder::plainTensor},
        {"torch._utils._rebuild_tensor_v2", &Rebuilder::plainTensor},
        {"torch._utils._rebuild_tensor_v3", &Rebuilder::typedTensor},
        {"torch._utils._rebuild_parameter", &Rebuilder::parameter},
        {"torch._utils._rebuild_parameter_with_state", &Rebuilder::parameter},
        {"torch.nn.parameter.Parameter", &Rebuilder::tensorWithState},
        {"torch.autograd.variable.Variable", &Rebuilder::tensorWithState},
        {"torch.Tensor", &Rebuilder::tensorWithState},
        {"torch._tensor._rebuild_from_type", &Rebuilder::subclass},
        {"torch._tensor._rebuild_from_type_v2", &Rebuilder::subclass},
        {"torch.tensor._rebuild_from_type", &Rebuilder::subclass},
        {"torch.tensor._rebuild_from_type_v2", &Rebuilder::subclass},
        {"torch._utils._rebuild_wrapper_subclass", &Rebuilder::wrapper},
        {"torch._utils._rebuild_meta_tensor_no_storage", &Rebuilder::metaTensor},
        {"torch._utils._rebuild_device_tensor_from_cpu_tensor", &Rebuilder::deviceTensor},
        {"torch._utils._rebuild_device_tensor_from_numpy", &Rebuilder::deviceTensor},
        {"torch._utils._rebuild_xla_tensor", &Rebuilder::deviceTensor},
        {"torch._utils._rebuild_qtensor", &Rebuilder::quantizedTensor},
        {"torch._utils._rebuild_sparse_tensor", &Rebuilder::sparseTensor},
        {"torch._utils._rebuild_sparse_csr_tensor", &Rebuilder::sparseTensor},
        {"torch._utils._rebuild_nested_tensor", &Rebuilder::nestedTensor},
        {"torch.nested._internal.nested_tensor._rebuild_njt", &Rebuilder::jaggedTensor},
    };
    const auto found = handlers.find(function);
    return found == handlers.end() ? nullptr : found->second;
}

Rebuilt Rebuilder::plainTensor(const Object& call)
{
    return single(withFlags(view(call.arguments.items()), call.argument(6)));
}

Rebuilt Rebuilder::typedTensor(const Object& call)
{
    const DType dtype = dtypeFrom(call.argument(6)).dtype;
    if (dtype == DType::F4)
        return single(asNibbles(view(call.arguments.items(), DType::U8)));
    return single(withFlags(view(call.arguments.items(), dtype), call.argument(7)));
}

Rebuilt Rebuilder::parameter(const Object& call)
{
    Rebuilt result = requireTensor(call.argument(0));
    if (!call.argument(3).isNone())
        result.attributes = call.argument(3);
    return result;
}

Rebuilt Rebuilder::tensorWithState(const Object& call)
{
    const auto state = call.state.items();
    if (state.size() == 4)
        return single(view(state));
    return requireTensor(state.size() == 5 ? state[0] : call.argument(0));
}

Rebuilt Rebuilder::subclass(const Object& call)
{
    Object inner{.callee = call.argument(0), .arguments = call.argument(2)};
    Rebuilt result = requireTensor(Value(&inner));
    result.attributes = call.argument(3);
    const std::string_view name = call.argument(1).globalName();
    if (result.className.empty() && name != "torch.Tensor" && name != "torch.nn.parameter.Parameter")
        result.className = name;
    return result;
}

// NOLINTBEGIN(readability-convert-member-functions-to-static): all handlers share one signature.
Rebuilt Rebuilder::wrapper(const Object& call)
{
    const auto type = typeOfDtype(call.argument(1).globalName());
    Tensor wrapped{.name = std::string(call.argument(0).globalName()),
                   .dtype = type ? type->dtype : DType::Unknown,
                   .shape = pickle::shapeFrom(call.argument(2), "shape")};
    return {.attributes = call.state,
            .className =
                wrapped.name + " of " + std::string(info(wrapped.dtype).name) + " " + displayList(wrapped.shape),
            .wrapped = std::move(wrapped)};
}

Rebuilt Rebuilder::metaTensor(const Object& call)
{
    Tensor tensor{.dtype = dtypeFrom(call.argument(0)).dtype,
                  .shape = pickle::shapeFrom(call.argument(1), "shape"),
                  .unavailable = "a tensor on the meta device has no data"};
    tensor.validateLayout();
    return single(tensor.dtype == DType::F4 ? asNibbles(tensor) : tensor);
}

Rebuilt Rebuilder::jaggedTensor(const Object& call)
{
    return {.attributes = call.argument(0), .className = "jagged tensor"};
}
// NOLINTEND(readability-convert-member-functions-to-static)

Rebuilt Rebuilder::deviceTensor(const Object& call)
{
    // NumPy has no bfloat16, so such a tensor travels as float32.
    const Tensor stored = part(call.argument(0));
    const DType dtype = dtypeFrom(call.argument(1)).dtype;
    if (dtype == stored.dtype || !isFloat(dtype) || isPacked(dtype) || isComplex(stored.dtype))
        return single(stored);
    Tensor tensor = castTensor(stored, dtype);
    tensor.storageNote = "stored as " + std::string(info(stored.dtype).name);
    return single(std::move(tensor));
}

Rebuilt Rebuilder::quantizedTensor(const Object& call)
{
    const Storage storage = requireStorage(call.argument(0));
    const TorchType type = storage.id.type;
    Tensor real{.dtype = DType::F32, .shape = pickle::shapeFrom(call.argument(2), "shape")};
    real.validateLayout();
    if (!type.quantized)
        throw Error("a quantized tensor has a storage that is not quantized");
    const Tensor stored =
        type.valuesPerByte == 1
            ? view(call.arguments.items())
            : place({.dtype = DType::U8, .shape = {divideRoundingUp(real.elementCount(), type.valuesPerByte)}}, storage,
                    pickle::sizeFrom(call.argument(1), "storage offset"));
    if (stored.damaged) {
        real.markDamaged(stored.unavailable);
        return single(std::move(real));
    }
    const auto scheme = call.argument(4).items();
    if (scheme.size() != 3 && scheme.size() != 4)
        throw Error::mismatch("quantization parameters", "3 or 4 items", std::to_string(scheme.size()));
    const auto axis =
        scheme.size() == 4 ? std::optional(pickle::sizeFrom(scheme[3], "quantization axis")) : std::nullopt;
    return single(dequantized(stored, real.shape, type, {numbers(scheme[1]), numbers(scheme[2]), axis}));
}

Rebuilt Rebuilder::sparseTensor(const Object& call)
{
    SparseParts parts{.layout = sparseLayoutFrom(call.argument(0))};
    auto given = call.argument(1).items();
    const bool isCompressed = parts.layout != SparseParts::Layout::Coo;
    if (given.size() < (isCompressed ? 4 : 3))
        throw Error("a sparse tensor lacks some of its parts");
    if (isCompressed) {
        parts.compressedIndices = part(given[0]);
        given = given.subspan(1);
    }
    parts.indices = part(given[0]);
    parts.values = part(given[1]);
    parts.shape = pickle::shapeFrom(given[2], "shape");
    return single(densified(parts));
}

Rebuilt Rebuilder::nestedTensor(const Object& call)
{
    const Tensor buffer = part(call.argument(0));
    const Shape sizes = sizesIn(part(call.argument(1)));
    const Shape strides = sizesIn(part(call.argument(2)));
    const Shape offsets = sizesIn(part(call.argument(3)));
    const std::size_t rank = offsets.empty() ? 0 : sizes.size() / offsets.size();
    if (sizes.size() != strides.size() || sizes.size() != rank * offsets.size() || !buffer.isContiguous() ||
        isPacked(buffer.dtype))
        throw Error("the parts of a nested tensor do not fit together");

    const Storage storage{{.viewOffset = buffer.byteOffset, .viewBytes = buffer.byteCount()},
                          buffer.source,
                          {},
                          buffer.encoding.bigEndian};
    const auto row = [rank](const Shape& table, std::size_t i) {
        return Shape(table.data() + i * rank, table.data() + (i + 1) * rank);
    };
    Rebuilt result{.isNested = true};
    for (std::size_t i = 0; i < offsets.size(); ++i)
        result.tensors.push_back(
            place({.dtype = buffer.dtype, .shape = row(sizes, i), .strides = row(strides, i)}, storage, offsets[i]));
    return result;
}

} // namespace tl::io
