#include "io/formats/torch/torch_pickler.h"

#include "io/formats/torch/torch_types.h"

namespace tl::io {

std::size_t TorchPickler::addStorage(Tensor values)
{
    m_storages.push_back(std::move(values));
    return m_storages.size() - 1;
}

void TorchPickler::storage(std::size_t key, const std::function<void()>& writeClass)
{
    using pickle::Op;
    const Tensor& values = m_storages[key];
    const std::string_view storageClass = torchStorageOf(values.dtype);
    op(Op::Mark).sharedText("storage");
    if (writeClass)
        writeClass();
    else if (storageClass.empty())
        global("torch.storage", "UntypedStorage");
    else
        global("torch", std::string(storageClass) + "Storage");
    const std::uint64_t count = storageClass.empty() ? values.byteCount() : values.elementCount();
    text(std::to_string(key))
        .sharedText("cpu")
        .integer(static_cast<std::int64_t>(count))
        .op(Op::Tuple)
        .op(Op::BinPersId);
}

void TorchPickler::tensor(std::size_t key, bool requiresGrad)
{
    using pickle::Op;
    const Tensor& values = m_storages[key];
    const bool isTyped = !torchStorageOf(values.dtype).empty();
    Shape shape = values.shape;
    if (values.dtype == DType::F4)
        shape.back() /= 2; // PyTorch counts the bytes.

    global("torch._utils", isTyped ? "_rebuild_tensor_v2" : "_rebuild_tensor_v3").op(Op::Mark);
    storage(key);
    // PyTorch fails to load an FP8 tensor that requires a gradient.
    integer(0).sizes(shape).sizes(rowMajorStrides(shape)).boolean(requiresGrad && isTyped);
    global("collections", "OrderedDict").sizes({}).op(Op::Reduce);
    if (!isTyped)
        global("torch", std::string(torchNameOf(values.dtype)));
    op(Op::Tuple).op(Op::Reduce);
}

} // namespace tl::io
