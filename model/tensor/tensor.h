#pragma once

#include "model/core/error.h"
#include "model/tensor/byte_source.h"
#include "model/tensor/dtype.h"
#include "model/tensor/quantized_form.h"

namespace tl {

using Shape = std::vector<std::uint64_t>;

/// What must be done to stored elements to get their values.
struct Encoding {
    bool bigEndian = false;
    bool conjugated = false;
    bool negated = false;

    bool operator==(const Encoding&) const = default;
};

struct LoraUpdate;

/// A description of a tensor and of where its elements lie. It holds no values; `TensorReader` reads them.
struct Tensor {
    std::string name;
    /// Unique in the process once the tensor is in a `Checkpoint`; keys what is cached about it.
    std::uint64_t id = 0;
    DType dtype = DType::Unknown;
    Encoding encoding;
    /// The file is at fault for `unavailable`, which it is not for a tensor that has no data by design.
    bool damaged = false;
    /// It is no part of a model's weights, as a module's plain attribute or an array of text is not. An export takes
    /// it only if it is selected by name.
    bool isExtra = false;
    /// No line of Python reaches it, as it lies in an archive, in bytes inside a pickle, or in an appended record.
    bool isBuried = false;
    /// It is in a hook dump, and its model went on with the reference's values in its place.
    bool isFollowed = false;
    /// It holds the codes, the scales or the like of a quantized weight, and means little without the other parts.
    bool isQuantizedPart = false;
    /// It is made from pieces or with an adapter, so it is in no one file.
    bool isComposite = false;
    /// Whether `parameter` follows from orders and shapes, rather than from a name that was saved.
    bool isParameterInferred = false;
    /// The length of a standard file name, such as `unet/diffusion_pytorch_model.`, that a folder has put before
    /// `name`.
    std::uint16_t fileNameLength = 0;
    Shape shape;
    /// In elements; empty means row-major. Packed dtypes are always row-major.
    Shape strides;
    /// Null where there is no data.
    SourcePtr source;
    std::uint64_t byteOffset = 0;
    /// For a sparse tensor: values that, with zeros added, are all of its values. Statistics read only these.
    std::shared_ptr<const Tensor> storedValues;
    /// Null unless its values are decoded from a quantized form.
    std::shared_ptr<const QuantizedForm> quantized;
    /// What a LoRA adds: to this weight if it is merged in, or to its module if this is one of its factors. Else null.
    std::shared_ptr<const LoraUpdate> update;
    /// For an optimizer's state, the name of the parameter that it belongs to. Empty where that is not known.
    std::string parameter;
    /// Why the values cannot be read; empty if they can.
    std::string unavailable;
    /// How it is stored, where that is unusual: "quantized per channel from I8".
    std::string storageNote;
    /// What Python adds to the loaded file to get here: `["model"].fc.weight`. A safetensors name needs none,
    /// and a GGUF tensor has its name in the file.
    std::string accessor;

    std::uint64_t elementCount() const;
    /// Size when laid out densely.
    std::uint64_t byteCount() const;
    /// The type and the size that it is listed with: those of its quantized form, or else of its dtype.
    std::string_view typeName() const;
    std::uint64_t listedBytes() const;
    /// What its file spends on it, however it is listed.
    std::uint64_t storedBytes() const;
    /// Bytes of the source from `byteOffset` to the end of the last element.
    std::uint64_t byteSpan() const;
    Shape effectiveStrides() const;
    bool isContiguous() const;

    /// Throws unless the rank is within the limit and the sizes and strides can be computed with.
    void validateLayout() const;
    /// Points the tensor at its data, or marks it damaged if that does not lie within the source.
    void attach(SourcePtr data, std::uint64_t offset);
    void markDamaged(std::string reason);

    /// `error` with this tensor's file and name.
    Error blame(const Error& error) const;
};

/// The product of a LoRA's two factors, for one module.
struct LoraUpdate {
    /// As the adapter names it.
    std::string module;
    std::uint64_t rank = 0;
    /// What the product is multiplied by.
    double scale = 1;
    /// Whether the sum is rescaled to the magnitudes of a DoRA.
    bool isRescaled = false;
    /// F32: the merged weight less the base weight, or without a base the scaled product.
    Tensor values;
    /// Has no source if the adapter was opened alone.
    Tensor base;
    /// [rows, rank] and [rank, columns], as the adapter stores them.
    Tensor up;
    Tensor down;
};

std::uint64_t newTensorId();

std::uint64_t elementsOf(const Shape& shape);
/// 0, 1, 2…
std::vector<std::size_t> axesInOrder(std::size_t rank);
Shape rowMajorStrides(const Shape& shape);
Shape columnMajorStrides(const Shape& shape);
/// The index along each axis of the element at a row-major position.
Shape unravelIndex(std::uint64_t position, const Shape& shape);

std::uint64_t ravelIndex(const Shape& index, const Shape& shape);
/// Whether a tensor of this shape has an element at `index`.
bool isIndexOf(const Shape& index, const Shape& shape);

/// The same tensor with each axis that merely repeats its elements cut to size 1.
Tensor withoutBroadcast(Tensor tensor);
/// The same elements with the axes in the order in which they lie in the source, for work that ignores position.
Tensor inStorageOrder(Tensor tensor);

} // namespace tl
