#pragma once

#include "io/formats/pickle/arguments.h"
#include "io/formats/torch/storage.h"

namespace tl::io {

/// What a call to one of PyTorch's or NumPy's tensor constructors stands for.
struct Rebuilt {
    /// One tensor, or the components of a nested one. None for a wrapper, whose data is in its attributes. One that
    /// has a name already is an attribute of the first.
    std::vector<Tensor> tensors;
    bool isNested = false;
    /// Python attributes set on the tensor.
    pickle::Value attributes;
    /// The class, if it is not plain `Tensor` or `Parameter`.
    std::string className;
    /// For a wrapper, the dtype and shape that it stands for, under the name of its class.
    Tensor wrapped;
};

/// Recognises the calls that make tensors, and describes their results instead of making them.
class Rebuilder {
public:
    Rebuilder(const pickle::Pickle& pickle, StorageFinder storages, std::stop_token stop);

    /// Nothing if the value is no tensor. A malformed tensor comes back marked as damaged.
    std::optional<Rebuilt> rebuild(const pickle::Value& value);
    pickle::ByteStrings& byteStrings() { return m_byteStrings; }

private:
    using Object = pickle::Object;
    using Value = pickle::Value;
    using Handler = Rebuilt (Rebuilder::*)(const Object&);

    struct Storage {
        StorageId id;
        /// Null if it is missing, which `fault` then explains.
        SourcePtr bytes;
        std::string fault;
        bool bigEndian = false;
    };

    static Handler handlerFor(std::string_view function);
    std::optional<Rebuilt> interpret(const Value& value);
    std::optional<Rebuilt> numpyArray(const Value& value);
    Rebuilt requireTensor(const Value& value);
    /// A tensor that another is made from. It must be readable and stored plainly.
    Tensor part(const Value& value);
    Tensor numbers(const Value& value);
    std::optional<Storage> storageOf(const Value& value);
    Storage requireStorage(const Value& value);
    /// Reads (storage, offset, size, stride) from the front of `arguments`.
    Tensor view(std::span<const Value> arguments, std::optional<DType> dtype = std::nullopt);
    static Tensor place(Tensor layout, const Storage& storage, std::uint64_t elementOffset);

    Rebuilt plainTensor(const Object& call);
    Rebuilt typedTensor(const Object& call);
    Rebuilt parameter(const Object& call);
    Rebuilt tensorWithState(const Object& call);
    Rebuilt subclass(const Object& call);
    Rebuilt wrapper(const Object& call);
    Rebuilt metaTensor(const Object& call);
    Rebuilt deviceTensor(const Object& call);
    Rebuilt quantizedTensor(const Object& call);
    Rebuilt sparseTensor(const Object& call);
    Rebuilt nestedTensor(const Object& call);
    Rebuilt jaggedTensor(const Object& call);

    SourcePtr m_pickleSource;
    StorageFinder m_storages;
    std::stop_token m_stop;
    pickle::ByteStrings m_byteStrings;
    /// Storages that a plain pickle carries as whole files, by the source of each.
    std::map<SourcePtr, Storage> m_embedded;
    /// Results with a source of their own, kept so that a second reference ties with the first.
    std::unordered_map<const void*, Rebuilt> m_computed;
    std::size_t m_calls = 0;
};

} // namespace tl::io
