#pragma once

#include "model/tensor/dtype.h"

namespace tl::io {

/// One of PyTorch's element types.
struct TorchType {
    /// How the elements are stored.
    DType dtype = DType::Unknown;
    bool quantized = false;
    /// More than 1 where several values share each stored byte.
    unsigned valuesPerByte = 1;
};

/// For `torch.FloatStorage` and its kin.
std::optional<TorchType> typeOfStorageClass(std::string_view name);
/// For `torch.float32` and its kin. `float4_e2m1fn_x2` gives F4, with two values per byte.
std::optional<TorchType> typeOfDtype(std::string_view name);

/// Whether `torch.load(weights_only=True)` accepts a global without being told to.
bool isAllowedWithWeightsOnly(std::string_view name);

/// `bfloat16`; empty if PyTorch lacks the dtype.
std::string_view torchNameOf(DType dtype);

/// `BFloat16`; empty for the dtypes that lie in untyped storages.
std::string_view torchStorageOf(DType dtype);

} // namespace tl::io
