#pragma once

#include "model/layout/assembly.h"
#include "model/layout/step_text.h"
#include "tests/support/tensors.h"

#include <QString>

namespace tl::test {

/// Builds the two sides of a port. A tensor's values follow from its seed and size, whatever its name and shape.
struct PortDumps {
    static Tensor seeded(const std::string& name, const Shape& shape, unsigned seed, DType dtype = DType::F32)
    {
        return makeTensor(name, shape, noise(elementsOf(shape), seed), dtype);
    }

    static Tensor through(const std::string& name, const Tensor& tensor, const std::string& steps = {})
    {
        const Tensor view = laidOut(tensor, parseSteps(steps));
        return makeTensor(name, view.shape, valuesOf(view), tensor.dtype);
    }

    /// Side by side along an axis, in each of `blocks`.
    static Tensor fused(const std::string& name, const std::vector<Tensor>& parts, std::int64_t axis,
                        std::int64_t blocks = 1)
    {
        Shape shape = parts.front().shape;
        shape[axis] = 0;
        for (const Tensor& part : parts)
            shape[axis] += part.shape[axis];
        std::vector<LaidOutPart> placed;
        std::int64_t start = 0;
        for (const Tensor& part : parts) {
            const std::int64_t stop = start + static_cast<std::int64_t>(part.shape[axis]) / blocks;
            placed.push_back({{SliceStep{axis, start, stop, static_cast<std::int64_t>(shape[axis]) / blocks}}, part});
            start = stop;
        }
        return through(name, assembled(shape, placed));
    }

    /// With about this relative error.
    static Tensor disturbed(const Tensor& tensor, double error, unsigned seed = 99)
    {
        Values values = valuesOf(tensor);
        const Values errors = noise(values.size(), seed + 1'000'000);
        for (std::size_t i = 0; i < values.size(); ++i)
            values[i] += error * errors[i];
        return makeTensor(tensor.name, tensor.shape, values, tensor.dtype);
    }

    /// `%1` is the number.
    static std::string numbered(const char* pattern, unsigned number)
    {
        return QString(pattern).arg(number).toStdString();
    }
};

} // namespace tl::test
