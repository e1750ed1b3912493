#include "model/stats/population.h"

#include "model/tensor/tensor_reader.h"

#include <cmath>

namespace tl {
namespace {

class Magnitudes final : public ElementStream {
public:
    explicit Magnitudes(const Tensor& tensor) : m_complex(tensor) {}

    DType dtype() const override { return DType::F64; }
    std::uint64_t size() const override { return m_complex.size(); }

    void read(std::uint64_t first, std::size_t count, void* out) const override
    {
        const std::vector<double> parts = m_complex.readValues(first, count);
        for (std::size_t i = 0; i < count; ++i)
            static_cast<double*>(out)[i] = std::hypot(parts[2 * i], parts[2 * i + 1]);
    }

private:
    TensorReader m_complex;
};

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
    if (isComplex(tensor.dtype))
        return std::make_unique<Magnitudes>(tensor);
    return std::make_unique<TensorReader>(tensor);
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
