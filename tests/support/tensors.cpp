#include "tests/support/tensors.h"

#include "model/tensor/decode.h"
#include "model/tensor/tensor_reader.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <random>

namespace tl::test {

Tensor makeTensor(std::string name, Shape shape, const Values& values, DType dtype)
{
    const std::size_t width = elementBytes(dtype);
    std::string bytes(values.size() * width, '\0');
    for (std::size_t i = 0; i < values.size(); ++i) {
        if (isFloat(dtype)) {
            encode(dtype, {&values[i], 1}, reinterpret_cast<std::byte*>(&bytes[i * width]));
        } else {
            const auto whole = static_cast<std::int64_t>(values[i]);
            std::memcpy(&bytes[i * width], &whole, width);
        }
    }
    Tensor tensor = tensorOfBytes(dtype, std::move(shape), std::move(bytes));
    tensor.name = std::move(name);
    return tensor;
}

Tensor tensorOfBytes(DType dtype, Shape shape, std::string bytes)
{
    Tensor tensor{.name = "t", .dtype = dtype, .shape = std::move(shape)};
    tensor.attach(memorySource(std::move(bytes), "memory"), 0);
    return tensor;
}

CheckpointPtr makeCheckpoint(std::vector<Tensor> tensors, bool orderIsRecorded)
{
    auto checkpoint = std::make_shared<Checkpoint>();
    checkpoint->path = "memory";
    checkpoint->format = "safetensors";
    checkpoint->orderIsRecorded = orderIsRecorded;
    for (Tensor& tensor : tensors)
        checkpoint->add(std::move(tensor));
    checkpoint->finish();
    return checkpoint;
}

Values valuesOf(const Tensor& tensor)
{
    return TensorReader(tensor).readValues(0, tensor.elementCount());
}

std::string denseBytesOf(const Tensor& tensor)
{
    std::string bytes(tensor.byteCount(), '\0');
    TensorReader(tensor).readDense(0, std::as_writable_bytes(std::span(bytes)));
    return bytes;
}

Names namesOf(const TensorList& tensors)
{
    Names names;
    for (const Tensor* tensor : tensors)
        names.push_back(tensor->name);
    return names;
}

Values noise(std::size_t count, unsigned seed)
{
    std::mt19937 random(seed);
    std::normal_distribution<float> normal;
    Values values(count);
    std::ranges::generate(values, [&] { return normal(random); });
    return values;
}

Values ramp(std::size_t count)
{
    Values values(count);
    std::iota(values.begin(), values.end(), 0);
    return values;
}

bool sameValues(const Values& a, const Values& b)
{
    return std::ranges::equal(a, b, [](double x, double y) { return x == y || (std::isnan(x) && std::isnan(y)); });
}

} // namespace tl::test
