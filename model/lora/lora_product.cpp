#include "model/lora/lora_product.h"

#include "model/core/arithmetic.h"
#include "model/core/display.h"
#include "model/core/limits.h"
#include "model/lora/row_product.h"
#include "model/runtime/scheduler.h"
#include "model/tensor/computed_source.h"
#include "model/tensor/rearrange.h"
#include "model/tensor/tensor_reader.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace tl {
namespace {

constexpr std::size_t loraStepElements = 1 << 16;

Tensor asMatrix(const Tensor& factor)
{
    return reshapedTensor(factor, {factor.shape.front(), factor.elementCount() / factor.shape.front()});
}

std::vector<float> floatsOf(const Tensor& tensor)
{
    const TensorReader reader(tensor);
    std::vector<float> values(reader.size());
    for (std::uint64_t first = 0; first < values.size(); first += loraStepElements) {
        const std::size_t count = std::min<std::uint64_t>(loraStepElements, values.size() - first);
        std::ranges::copy(reader.readValues(first, count), values.data() + first);
    }
    return values;
}

/// What is held in memory while a weight is read. The weight is taken as a matrix of `left` times `right`.
struct HeldFactors {
    std::vector<float> left;
    std::vector<float> right;
    /// For a DoRA, what each row is multiplied by, or each column if the product is transposed.
    std::vector<double> rescaling;
};

class Merger {
public:
    /// Without a source, the base counts as zeros.
    Merger(Tensor base, LoraModule module, bool isTransposed)
        : m_base(std::move(base)),
          m_module(std::move(module)),
          m_isTransposed(isTransposed),
          m_columns(m_base.elementCount() / m_base.shape.front())
    {
    }

    std::vector<SourcePtr> sources() const
    {
        std::vector<SourcePtr> all{m_base.source, m_module.up.source, m_module.down.source,
                                   m_module.magnitudes ? m_module.magnitudes->source : nullptr};
        std::erase(all, nullptr);
        return all;
    }

    /// Gives the merged weight, or what that adds to the base.
    static ElementFiller fillerOf(const std::shared_ptr<const Merger>& merger, bool givesUpdate)
    {
        const auto held = merger->m_cache.get<HeldFactors>(
            {CacheKind::Factors}, [&] { return merger->hold(); },
            [](const HeldFactors& made) {
                return (made.left.size() + made.right.size() + 2 * made.rescaling.size()) * sizeof(float);
            });
        const bool needsBase = merger->m_base.source && (!givesUpdate || !held->rescaling.empty());
        const auto base = needsBase ? std::optional<TensorReader>(merger->m_base) : std::nullopt;
        return [merger, held, base, givesUpdate](std::uint64_t first, std::size_t count, std::byte* out) {
            auto* values = reinterpret_cast<float*>(out);
            merger->multiply(*held, first, count, values);
            if (!base)
                return;
            const std::vector<double> weights = base->readValues(first, count);
            if (held->rescaling.empty()) {
                for (std::size_t i = 0; i < count; ++i)
                    values[i] = static_cast<float>(weights[i] + values[i]);
                return;
            }
            for (std::size_t i = 0; i < count; ++i) {
                const double merged = (weights[i] + values[i]) * held->rescaling[merger->outputAt(first + i)];
                values[i] = static_cast<float>(givesUpdate ? merged - weights[i] : merged);
            }
        };
    }

private:
    /// Which of the module's outputs an element of the weight feeds.
    std::uint64_t outputAt(std::uint64_t position) const
    {
        return m_isTransposed ? position % m_columns : position / m_columns;
    }

    void multiply(const HeldFactors& held, std::uint64_t first, std::size_t count, float* out) const
    {
        const std::size_t rank = m_module.rank();
        for (std::size_t done = 0; done < count;) {
            const std::uint64_t row = (first + done) / m_columns;
            const std::uint64_t column = (first + done) % m_columns;
            const std::size_t length = std::min<std::uint64_t>(m_columns - column, count - done);
            multiplyRow({held.left.data() + row * rank, rank}, held.right.data() + column, m_columns,
                        static_cast<float>(m_module.scale), {out + done, length});
            done += length;
        }
    }

    std::shared_ptr<HeldFactors> hold() const
    {
        const auto transposed = [](const Tensor& factor) {
            return permutedTensor(asMatrix(factor), std::array<std::size_t, 2>{1, 0});
        };
        auto held = std::make_shared<HeldFactors>();
        held->left = floatsOf(m_isTransposed ? transposed(m_module.down) : m_module.up);
        held->right = floatsOf(m_isTransposed ? transposed(m_module.up) : m_module.down);
        if (!m_module.magnitudes || !m_base.source)
            return held;

        const std::vector<float> magnitudes = floatsOf(*m_module.magnitudes);
        std::vector<double> squares(magnitudes.size());
        const TensorReader base(m_base);
        std::vector<float> product(loraStepElements);
        for (std::uint64_t first = 0; first < base.size(); first += loraStepElements) {
            throwIfStopped(currentStop());
            const std::vector<double> weights =
                base.readValues(first, std::min<std::uint64_t>(loraStepElements, base.size() - first));
            multiply(*held, first, weights.size(), product.data());
            for (std::size_t i = 0; i < weights.size(); ++i)
                squares[outputAt(first + i)] += (weights[i] + product[i]) * (weights[i] + product[i]);
        }
        for (std::size_t i = 0; i < magnitudes.size(); ++i)
            held->rescaling.push_back(magnitudes[i] / std::sqrt(squares[i]));
        return held;
    }

    Tensor m_base;
    LoraModule m_module;
    bool m_isTransposed;
    std::uint64_t m_columns;
    CacheScope m_cache;
};

Tensor tensorFrom(const std::shared_ptr<const Merger>& merger, const Tensor& base, bool givesUpdate)
{
    Tensor tensor = computedTensor(DType::F32, base.shape, merger->sources(), [merger, givesUpdate](const CacheScope&) {
        return Merger::fillerOf(merger, givesUpdate);
    });
    tensor.name = base.name;
    tensor.id = newTensorId();
    tensor.isBuried = tensor.isComposite = true;
    return tensor;
}

std::shared_ptr<const LoraUpdate> describeUpdate(const std::shared_ptr<const Merger>& merger, const Tensor& base,
                                                 const LoraModule& module)
{
    Tensor original = base;
    original.id = newTensorId();
    return std::make_shared<LoraUpdate>(LoraUpdate{module.name, module.rank(), module.scale,
                                                   module.magnitudes != nullptr, tensorFrom(merger, base, true),
                                                   std::move(original), asMatrix(module.up), asMatrix(module.down)});
}

} // namespace

void LoraModule::validate() const
{
    for (const Tensor* factor : {&up, &down, magnitudes ? magnitudes.get() : &up}) {
        if (!factor->unavailable.empty())
            throw Error(factor->unavailable, {}, factor->name);
        if (!isFloat(factor->dtype) || factor->elementCount() == 0)
            throw Error("it holds no floats to multiply", {}, factor->name);
        if (factor->elementCount() > limits::loraFactorValues)
            limits::refuse("values in a factor of a LoRA", limits::loraFactorValues);
    }
    if (up.shape.size() < 2 || down.shape.size() < 2 || up.shape[1] != rank() ||
        up.elementCount() != up.shape[0] * rank())
        throw Error("its factors of " + displayList(up.shape) + " and " + displayList(down.shape) +
                        " cannot be multiplied",
                    {}, name);
    if (rank() > limits::loraRank)
        limits::refuse("rank of a LoRA", limits::loraRank);
    if (magnitudes && magnitudes->elementCount() != up.shape[0])
        throw Error::mismatch("magnitudes", groupDigits(up.shape[0]), groupDigits(magnitudes->elementCount()))
            .within({}, name);
    if (!std::isfinite(scale))
        throw Error("its alpha is not a finite number", {}, name);
}

Shape LoraModule::productShape() const
{
    Shape shape = down.shape;
    shape.front() = up.shape.front();
    return shape;
}

std::shared_ptr<const LoraUpdate> updateOf(const LoraModule& module)
{
    const Tensor base{.name = module.name, .dtype = DType::F32, .shape = module.productShape()};
    if (base.elementCount() > limits::expandedElements)
        limits::refuse("values expanded from fewer stored ones", limits::expandedElements);
    return describeUpdate(std::make_shared<const Merger>(base, module, false), base, module);
}

Tensor mergedWeight(const Tensor& base, const LoraModule& module, bool isTransposed)
{
    const auto merger = std::make_shared<const Merger>(base, module, isTransposed);
    Tensor merged = tensorFrom(merger, base, false);
    merged.update = describeUpdate(merger, base, module);
    merged.storageNote =
        std::string(module.magnitudes ? "DoRA" : "LoRA") + " of rank " + std::to_string(module.rank()) + " merged in";
    return merged;
}

} // namespace tl
