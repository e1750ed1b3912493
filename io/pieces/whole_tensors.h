#pragma once

#include "model/tensor/boxes.h"
#include "model/tensor/checkpoint.h"

#include <deque>
#include <unordered_map>

namespace tl::io {

/// Collects the pieces of a checkpoint's tensors, and joins them. A tensor with a gap is never given values.
class WholeTensors {
public:
    struct Whole {
        /// The name, the dtype, the shape and the flags that it is to have.
        Tensor description;
        /// The boxes lie in this shape, which has as many elements as the tensor.
        Shape grid;
        std::vector<PlacedBox> boxes;
        /// Why it cannot be joined, whatever its pieces are.
        std::string fault;
    };

    /// The tensor of this name, which is made on first use. Describing it in two ways is a fault.
    Whole& declare(const std::string& name, DType dtype, const Shape& shape);
    /// The same for a tensor whose pieces are stretches of its flattened values.
    Whole& declareFlat(const std::string& name, DType dtype, const Shape& shape);

    /// Adds the tensors in the order in which they were declared. `losses` name the files that are missing or
    /// unreadable, and so explain any gap. Returns the pieces that were not used because another fills the same box.
    std::vector<Tensor> addTo(Checkpoint& checkpoint, const std::vector<std::string>& losses);

private:
    std::deque<Whole> m_wholes;
    std::unordered_map<std::string, Whole*> m_byName;
};

/// `F32 [2, 3]`
std::string typeAndShapeOf(DType dtype, const Shape& shape);

/// Whether the first values of two tensors of one dtype and size have the same bits. False if either cannot be read.
bool startAlike(const Tensor& one, const Tensor& other);

} // namespace tl::io
