#include "io/formats/torch/rebuilder.h"

#include "io/formats/ndarray/pickled_array.h"
#include "io/formats/torch/legacy_stream.h"
#include "model/core/arithmetic.h"
#include "model/core/display.h"

#include <fmt/core.h>

namespace tl::io {

Rebuilder::Rebuilder(const pickle::Pickle& pickle, StorageFinder storages, std::stop_token stop)
    : m_pickleSource(pickle.source()),
      m_storages(std::move(storages)),
      m_stop(std::move(stop)),
      m_byteStrings(pickle.source())
{
}

std::optional<Rebuilt> Rebuilder::rebuild(const Value& value)
{
    if (const auto known = m_computed.find(value.identity()); known != m_computed.end())
        return known->second;
    try {
        m_calls = 0;
        std::optional<Rebuilt> result = interpret(value);
        if (result && !result->tensors.empty() && !result->tensors.front().storageNote.empty())
            m_computed.emplace(value.identity(), *result);
        return result;
    } catch (const Error& error) {
        Rebuilt damaged{.tensors = {Tensor{}}};
        damaged.tensors.front().markDamaged(error.cause());
        return damaged;
    }
}

std::optional<Rebuilt> Rebuilder::interpret(const Value& value)
{
    if (const std::optional<Storage> storage = storageOf(value)) {
        const DType dtype = storage->id.type.dtype;
        return Rebuilt{
            .tensors = {place({.dtype = dtype, .shape = {storage->id.viewBytes / elementBytes(dtype)}}, *storage, 0)}};
    }
    Object* call = value.as<Object>();
    if (const Handler handler = call != nullptr ? handlerFor(call->className()) : nullptr) {
        call->isTaken = true;
        // Real tensors take a handful of calls. Counting them all stops cycles and fan-out alike.
        constexpr std::size_t mostCalls = 32;
        if (++m_calls > mostCalls)
            throw Error("its constructors are nested too deeply");
        return (this->*handler)(*call);
    }
    return numpyArray(value);
}

std::optional<Rebuilt> Rebuilder::numpyArray(const Value& value)
{
    const std::optional<PickledArray> array = pickledArray(value);
    if (!array || array->isScalar || array->layout.holdsObjects() || array->layout.holdsText())
        return std::nullopt;
    if (Object* object = value.as<Object>())
        object->isTaken = true;
    const SourcePtr data = m_byteStrings.sourceOf(array->data);
    Rebuilt result{.tensors = {arrayTensor(array->layout, data ? data : sliceOf(m_pickleSource, 0, 0), 0)}};
    result.tensors.front().isExtra |= result.tensors.front().dtype == DType::Unknown;
    if (const SourcePtr mask = m_byteStrings.sourceOf(array->mask); mask && result.tensors.front().source) {
        result.tensors.push_back(arrayTensor({"b1", array->layout.fortranOrder, array->layout.shape}, mask, 0));
        result.tensors.back().name = "mask";
    }
    return result;
}

Rebuilt Rebuilder::requireTensor(const Value& value)
{
    std::optional<Rebuilt> result = interpret(value);
    if (!result)
        throw Error::mismatch("data", "a tensor", pickle::describeKind(value));
    return std::move(*result);
}

Tensor Rebuilder::part(const Value& value)
{
    Rebuilt result = requireTensor(value);
    if (result.tensors.size() != 1 || !result.tensors.front().storageNote.empty())
        throw Error("one of its parts is not a plain tensor");
    if (!result.tensors.front().unavailable.empty())
        throw Error(result.tensors.front().unavailable);
    return std::move(result.tensors.front());
}

Tensor Rebuilder::numbers(const Value& value)
{
    if (value.as<Object>() != nullptr)
        return part(value);
    std::string bytes;
    for (const Value& item : value.as<pickle::Sequence>() != nullptr ? value.items() : std::span(&value, 1)) {
        const double number = pickle::numberFrom(item, "scale or zero point");
        bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
    }
    Tensor tensor{.dtype = DType::F64, .shape = {bytes.size() / sizeof(double)}};
    tensor.attach(memorySource(std::move(bytes), m_pickleSource->file()), 0);
    return tensor;
}

std::optional<Rebuilder::Storage> Rebuilder::storageOf(const Value& value)
{
    const auto locate = [](const Value& reference, const StorageFinder& finder) -> std::optional<Storage> {
        auto* persistent = reference.as<pickle::Persistent>();
        if (persistent != nullptr)
            persistent->isTaken = true;
        const std::optional<StorageId> id = persistent != nullptr ? storageIdOf(*persistent) : std::nullopt;
        if (!id)
            return std::nullopt;
        try {
            if (!finder.find)
                throw Error("storage '" + id->key + "' is missing: this is only the pickle of a PyTorch archive");
            return Storage{*id, finder.find(*id), {}, finder.bigEndian};
        } catch (const Error& error) {
            return Storage{*id, nullptr, error.cause()};
        }
    };
    Object* call = value.as<Object>();
    if (call == nullptr || call->className() != "torch.storage._load_from_bytes")
        return locate(value, m_storages);

    call->isTaken = true;
    const SourcePtr file = m_byteStrings.sourceOf(call->argument(0));
    if (!file)
        throw Error::mismatch("storage", "bytes", pickle::describeKind(call->argument(0)));
    if (!m_embedded.contains(file)) {
        Storage& storage = m_embedded[file]; // Also remembers a failure, which may have been slow.
        storage.fault = "the embedded storage is corrupt";
        const LegacyStream stream(file, m_stop);
        storage =
            locate(stream.content().root(), {[&](const StorageId& id) { return stream.find(id); }}).value_or(storage);
    }
    if (m_embedded[file].id.type.dtype == DType::Unknown)
        throw Error(m_embedded[file].fault);
    return m_embedded[file];
}

Rebuilder::Storage Rebuilder::requireStorage(const Value& value)
{
    std::optional<Storage> storage = storageOf(value);
    if (!storage)
        throw Error::mismatch("data", "a storage", pickle::describeKind(value));
    return std::move(*storage);
}

Tensor Rebuilder::view(std::span<const Value> arguments, std::optional<DType> dtype)
{
    if (arguments.size() < 4)
        throw Error::mismatch("arguments", "storage, offset, size and stride", counted(arguments.size(), "value"));
    const Storage storage = requireStorage(arguments[0]);
    Tensor layout{.dtype = dtype.value_or(storage.id.type.dtype),
                  .shape = pickle::shapeFrom(arguments[2], "shape"),
                  .strides = pickle::shapeFrom(arguments[3], "strides")};
    return place(std::move(layout), storage, pickle::sizeFrom(arguments[1], "storage offset"));
}

Tensor Rebuilder::place(Tensor layout, const Storage& storage, std::uint64_t elementOffset)
{
    layout.validateLayout();
    layout.encoding.bigEndian = storage.bigEndian;
    const std::uint64_t offset = checkedProduct(elementOffset, elementBytes(layout.dtype));
    const std::uint64_t end = checkedSum(offset, layout.byteSpan());
    if (!storage.bytes)
        layout.markDamaged(storage.fault);
    else if (layout.elementCount() != 0 && end > storage.id.viewBytes)
        layout.markDamaged(fmt::format("it reaches byte {} of a storage of {}", groupDigits(end),
                                       counted(storage.id.viewBytes, "byte")));
    else
        layout.attach(storage.bytes, checkedSum(storage.id.viewOffset, offset));
    return layout;
}

} // namespace tl::io
