#include "io/adapters/merging.h"

#include "io/adapters/base_names.h"
#include "model/core/display.h"
#include "model/tensor/computed_source.h"
#include "model/tensor/naming.h"
#include "model/tensor/rearrange.h"

#include <fmt/core.h>

#include <algorithm>

namespace tl::io {
namespace {

Tensor asChanged(const Tensor& values, const std::string& name, const std::string& note)
{
    Tensor tensor = isFloat(values.dtype) && values.dtype != DType::F32 ? castTensor(values, DType::F32) : values;
    tensor.name = name;
    tensor.storageNote = note;
    tensor.isBuried = tensor.isComposite = true;
    return tensor;
}

bool fitsTransposed(const Shape& weight, const Shape& product)
{
    return product.size() == 2 && weight == Shape{product[1], product[0]};
}

/// The list of blocks that a name lies in: `h.3.attn.weight` gives `h.`. Empty if there is none.
std::string stackOf(const std::string& name)
{
    const std::string_view block = blockOf(name);
    return std::string(block.substr(0, block.find_last_not_of("0123456789") + 1));
}

class AdapterMerger {
public:
    AdapterMerger(const LoraAdapter& adapter, Checkpoint& base) : m_adapter(adapter), m_base(base), m_names(base) {}

    void merge()
    {
        for (const Tensor& replacement : m_adapter.replacements)
            naming(replacement.name, [&] { replace(replacement); });
        std::vector<std::size_t> weights;
        for (const LoraAdapter::Module& module : m_adapter.modules)
            naming(module.name, [&] { weights.push_back(weightOf(module)); });
        findOrientations(weights);
        for (std::size_t i = 0; i < weights.size(); ++i)
            naming(m_adapter.modules[i].name, [&] { add(m_adapter.modules[i], weights[i]); });
        warnOfBrokenTies();
    }

private:
    template <class Work>
    static void naming(const std::string& name, Work work)
    try {
        work();
    } catch (const Error& error) {
        throw error.within({}, name);
    }

    std::optional<std::size_t> find(const std::string& name) const
    {
        const auto added = m_added.find(name);
        return added != m_added.end() ? added->second : m_names.findPeft(name);
    }

    std::size_t addToBase(Tensor tensor)
    {
        m_added.emplace(tensor.name, m_base.tensors.size());
        m_base.add(std::move(tensor));
        return m_base.tensors.size() - 1;
    }

    /// A saver leaves out an output layer that is tied to the embedding. An adapter that changes it needs it back.
    std::optional<std::size_t> findOrUntie(const std::string& name)
    {
        if (const auto found = find(name))
            return found;
        const auto tie = m_base.droppedTies.find(name);
        const Tensor* holder = tie != m_base.droppedTies.end() ? m_base.find(tie->second) : nullptr;
        if (holder == nullptr)
            return std::nullopt;
        Tensor copy = *holder;
        copy.name = name;
        return addToBase(std::move(copy));
    }

    void replace(const Tensor& replacement)
    {
        if (!replacement.unavailable.empty())
            throw Error(replacement.unavailable);
        const std::optional<std::size_t> position = findOrUntie(replacement.name);
        const auto isSavedWhole = [&](const std::string& module) {
            return mentions("." + replacement.name, {"." + module + "."});
        };
        if (!position && std::ranges::none_of(m_adapter.savedModules, isSavedWhole))
            throw Error("the adapter replaces it, and the base has no such tensor");
        if (!position) {
            m_base.warnings.push_back("the adapter adds " + replacement.name + ", which the base lacks");
            addToBase(asChanged(replacement, replacement.name, "added by the adapter"));
            return;
        }
        Tensor& target = m_base.tensors[*position];
        const Shape& shape = replacement.shape;
        if (shape != target.shape) {
            // New tokens and new classes add rows.
            if (shape.size() != target.shape.size() ||
                !std::equal(shape.begin() + 1, shape.end(), target.shape.begin() + 1))
                throw Error(fmt::format("it is {} in the adapter, and {} in the base", displayList(shape),
                                        displayList(target.shape)));
            m_base.warnings.push_back(
                fmt::format("the adapter resizes {} from {} to {}, which the base's configuration does not say",
                            target.name, displayList(target.shape), displayList(shape)));
        }
        target = asChanged(replacement, target.name, "replaced by the adapter");
        m_changed.insert(target.name);
    }

    std::size_t weightOf(const LoraAdapter::Module& module)
    {
        const auto position = m_adapter.isKohya ? m_names.findKohya(module.name) : findOrUntie(module.name + ".weight");
        if (m_base.listsQuantizedParts() && (!position || m_base.tensors[*position].isQuantizedPart))
            throw Error("the base is quantized; --dequantize gives the real values to add to");
        if (!position)
            throw Error("the base has no weight for this module, so the adapter is for another model, or for more "
                        "parts of it than were opened");
        return *position;
    }

    /// Notes which way round the weights that are not square lie: by their biases, and by the adapter's own factors.
    void findOrientations(const std::vector<std::size_t>& weights)
    {
        const auto note = [this](const std::string& name, bool isTransposed) {
            if (const std::string block(blockOf(name)); !block.empty()) {
                m_orientations[block].insert(isTransposed);
                m_orientations[stackOf(name)].insert(isTransposed);
            }
        };
        std::unordered_map<std::string_view, const Tensor*> byName;
        for (const Tensor& tensor : m_base.tensors)
            byName.emplace(tensor.name, &tensor);
        for (const Tensor& weight : m_base.tensors) {
            const Shape& shape = weight.shape;
            if (shape.size() != 2 || shape[0] == shape[1] || !weight.name.ends_with(".weight"))
                continue;
            const auto bias = byName.find(weight.name.substr(0, weight.name.rfind('.')) + ".bias");
            if (bias != byName.end() && bias->second->shape.size() == 1)
                note(weight.name, bias->second->shape[0] == shape[1]);
        }
        for (std::size_t i = 0; i < weights.size(); ++i) {
            const Shape product = m_adapter.modules[i].productShape();
            const Tensor& weight = m_base.tensors[weights[i]];
            if (product.size() == 2 && product[0] != product[1] && !m_adapter.modules[i].isEmbedding)
                note(weight.name, fitsTransposed(weight.shape, product));
        }
    }

    /// PEFT saves one `fan_in_fan_out` for layers of both kinds, so a square weight goes by the others of its block, or
    /// of its stack of blocks. GPT-2 and its kin store only those of their stack as [in, out].
    bool isSquareTransposed(const std::string& name)
    {
        for (const std::string& part : {std::string(blockOf(name)), stackOf(name)}) {
            const auto seen = m_orientations.find(part);
            if (!part.empty() && seen != m_orientations.end())
                return seen->second.size() == 1 ? *seen->second.begin() : m_adapter.claimsTransposed;
        }
        if (m_adapter.claimsTransposed && !m_orientations.empty())
            m_base.warnings.push_back(name + " is square and lies outside the model's blocks, so it is taken as [out, "
                                             "in] although the adapter says fan_in_fan_out");
        return m_adapter.claimsTransposed && m_orientations.empty();
    }

    void add(const LoraAdapter::Module& module, std::size_t position)
    {
        Tensor& weight = m_base.tensors[position];
        const Shape product = module.productShape();
        // kohya's scripts save a 1 × 1 convolution and a linear layer alike.
        const bool fits = !module.isEmbedding && weight.shape.size() >= 2 && weight.shape[0] == product[0] &&
                          withoutUnitAxes(weight.shape) == withoutUnitAxes(product);
        const bool isTransposed = fitsTransposed(weight.shape, product) && (!fits || isSquareTransposed(weight.name));
        if (!fits && !isTransposed)
            throw Error(fmt::format("its update is {}, and '{}' of the base is {}", displayList(product), weight.name,
                                    displayList(weight.shape)));
        if (!isFloat(weight.dtype))
            throw Error(fmt::format("'{}' of the base is {}, which nothing can be added to", weight.name,
                                    info(weight.dtype).name));
        if (!m_merged.insert(position).second)
            throw Error("another module of the adapter is for '" + weight.name + "' too");
        m_changed.insert(weight.name);
        if (weight.source)
            weight = mergedWeight(weight, module, isTransposed);
        if (module.bias)
            addBias(module);
    }

    void addBias(const LoraAdapter::Module& module)
    {
        const std::optional<std::size_t> position = find(module.name + ".bias");
        if (!position || m_base.tensors[*position].shape != module.bias->shape || !isFloat(module.bias->dtype))
            throw Error("it adds to a bias of " + displayList(module.bias->shape) + ", which the base lacks");
        Tensor& bias = m_base.tensors[*position];
        if (!bias.source)
            return;
        const Tensor sum = formulaTensor(realTensor(bias), module.bias.get(),
                                         [scale = module.scale](std::span<double> values, const double* added) {
                                             for (std::size_t i = 0; i < values.size(); ++i)
                                                 values[i] += scale * added[i];
                                         });
        bias = asChanged(sum, bias.name, "the adapter's bias merged in");
    }

    /// While an adapter runs, it changes only the side of a tie that it is on. A model that ties them again differs.
    void warnOfBrokenTies()
    {
        std::set<std::string> holders;
        for (const auto& [dropped, holder] : m_base.droppedTies) {
            if (m_changed.contains(dropped) || m_changed.contains(holder))
                holders.insert(holder);
        }
        std::erase_if(m_base.droppedTies, [&](const auto& tie) { return m_added.contains(tie.first); });
        for (const std::string& holder : holders)
            m_base.warnings.push_back(
                "the adapter changes " + holder +
                " or a layer that may be tied to it, and each is merged "
                "by itself; a model that ties them when it is loaded will not behave like the adapter");
    }

    const LoraAdapter& m_adapter;
    Checkpoint& m_base;
    BaseNames m_names;
    /// The positions of the tensors that the base did not have.
    std::map<std::string, std::size_t> m_added;
    /// By numbered block and by stack: whether its weights were seen to be transposed.
    std::map<std::string, std::set<bool>> m_orientations;
    std::set<std::size_t> m_merged;
    std::set<std::string> m_changed;
};

} // namespace

void mergeAdapter(const LoraAdapter& adapter, Checkpoint& base)
{
    AdapterMerger(adapter, base).merge();
}

} // namespace tl::io
