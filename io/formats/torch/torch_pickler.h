#pragma once

#include "io/formats/pickle/pickle_writer.h"
#include "model/tensor/tensor.h"

namespace tl::io {

/// The pickle of a PyTorch archive, and the storages that it refers to.
class TorchPickler : public pickle::PickleWriter {
public:
    /// Returns the key for a storage that holds the tensor's values, laid out densely.
    std::size_t addStorage(Tensor values);
    /// By key.
    const std::vector<Tensor>& storages() const { return m_storages; }

    /// A reference to a storage. `writeClass` writes its class, if that is not the one that its dtype has.
    void storage(std::size_t key, const std::function<void()>& writeClass = {});
    /// A tensor that fills a storage.
    void tensor(std::size_t key, bool requiresGrad = false);

private:
    std::vector<Tensor> m_storages;
};

} // namespace tl::io
