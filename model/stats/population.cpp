#include "model/stats/population.h"

#include "model/tensor/rearrange.h"
#include "model/tensor/tensor_reader.h"

#include <cmath>

namespace tl {
namespace {

class Scaled final : public ElementStream {
public:
    Scaled(const ElementStream& doubles, int exponent) : m_doubles(doubles), m_exponent(exponent) {}

    DType dtype() const override { return DType::F64; }
    std::uint64_t size() const override { return m_doubles.size(); }

    void read(std::uint64_t first, std::size_t count, void* out) const override
    {
        m_doubles.read(first, count, out);
        for (double& value : std::span(static_cast<double*>(out), count))
            value = std::ldexp(value, m_exponent);
    }

private:
    const ElementStream& m_doubles;
    int m_exponent;
};

std::unique_ptr<const ElementStream> realValues(const Tensor& tensor)
{
    return std::make_unique<TensorReader>(realTensor(tensor));
}

} // namespace

Population::Population(const Tensor& tensor)
{
    if (!tensor.unavailable.empty())
        throw Error(tensor.unavailable);
    if (tensor.storedValues) {
        elements = realValues(*tensor.storedValues);
        implicitZeros = tensor.elementCount() - elements->size();
    } else if (tensor.isContiguous()) {
        elements = realValues(tensor);
    } else {
        elements = realValues(inStorageOrder(withoutBroadcast(tensor)));
        repeats = tensor.elementCount() / elements->size();
    }
}

std::unique_ptr<const ElementStream> scaledStream(const ElementStream& doubles, int exponent)
{
    return std::make_unique<Scaled>(doubles, exponent);
}

} // namespace tl
