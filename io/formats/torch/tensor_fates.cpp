#include "io/formats/torch/tensor_fates.h"

#include "io/formats/torch/object_walker.h"
#include "model/core/display.h"

#include <algorithm>

namespace tl::io {
namespace {

/// Matches the objects of the pickle with the tensors of the plan, by name.
class FatePlanner {
public:
    FatePlanner(const ExportPlan& plan, TorchPickler& out) : m_plan(plan), m_out(out)
    {
        for (const ExportedTensor& exported : plan.tensors)
            m_unmatched.emplace(exported.uncast.name, &exported);
    }

    TensorFates decide(const pickle::Pickle& content, const StorageFinder& storages, const Input& input)
    {
        std::vector<std::tuple<pickle::Value, std::size_t, std::size_t>> listed;
        PickleContext context{storages};
        context.onListed = [&](const pickle::Value& value, std::size_t first, std::size_t count) {
            listed.emplace_back(value, first, count);
        };
        Checkpoint source;
        source.orderIsRecorded = true;
        addPickleContent(content, context, input, source);
        source.settleNames();

        std::vector<bool> isListed(source.tensors.size());
        for (const auto& [value, first, count] : listed) {
            std::fill_n(isListed.begin() + static_cast<std::ptrdiff_t>(first), count, true);
            decideFor(value, std::span(source.tensors).subspan(first, count));
        }
        for (const Tensor& tensor : source.tensors) {
            if (!isListed[source.indexOf(tensor)] && m_unmatched.erase(tensor.name) == 0)
                m_notLeftOut.push_back(tensor.name);
        }
        if (!m_unmatched.empty())
            throw Error("it lies outside the file's first pickle; leave it out", {},
                        std::string(m_unmatched.begin()->first));
        for (const auto& [identity, name] : m_leftOut) {
            if (m_fates[identity].isKept)
                m_notLeftOut.push_back(name);
        }
        noteWarnings(source);
        return std::move(m_fates);
    }

    std::vector<std::string> warnings;

private:
    void decideFor(const pickle::Value& value, std::span<const Tensor> tensors)
    {
        TensorFate& fate = m_fates[value.identity()];
        fate.isKept |= tensors.empty(); // A wrapper stays, and the tensors inside it have their own fates.
        for (const Tensor& tensor : tensors) {
            const auto match = m_unmatched.extract(tensor.name);
            if (!match) {
                m_leftOut.emplace_back(value.identity(), tensor.name);
                continue;
            }
            fate.isKept = true;
            if (match.mapped()->isChanged && tensors.size() != 1)
                throw Error("it is one part of an object, and cannot be changed on its own; keep its dtype", {},
                            tensor.name);
            if (match.mapped()->isChanged)
                replace(value, *match.mapped());
        }
    }

    /// A parameter stays what it is, around the new values.
    void replace(pickle::Value value, const ExportedTensor& exported)
    {
        const auto classOf = [&] {
            return value.as<pickle::Object>() != nullptr ? value.as<pickle::Object>()->className() : "";
        };
        if (classOf().starts_with("torch._utils._rebuild_parameter"))
            value = value.as<pickle::Object>()->argument(0);
        if (!classOf().starts_with("torch._utils._rebuild_tensor"))
            m_madePlain.push_back(exported.uncast.name);
        const std::size_t position = exported.tiedTo.value_or(&exported - m_plan.tensors.data());
        const auto [storage, isNew] = m_storages.try_emplace(position);
        if (isNew)
            storage->second = m_out.addStorage(exported.tensor);
        m_fates[value.identity()] = {true, storage->second};
    }

    void noteWarnings(const Checkpoint& source)
    {
        std::vector<std::string> refused;
        for (const PickleGlobal& global : source.globals) {
            if (!global.allowed)
                refused.push_back(global.name);
        }
        constexpr std::size_t mostNamed = 3;
        for (const auto& [names, what] :
             {std::pair(&m_notLeftOut, "these stay, since they are one object with what is kept: "),
              {&m_madePlain, "these become plain PyTorch tensors, since they are changed: "},
              {&refused, "like its source, the file may not load with weights_only=True, as it names "}}) {
            if (!names->empty())
                warnings.push_back(what + displayNames(*names, mostNamed));
        }
    }

    const ExportPlan& m_plan;
    TorchPickler& m_out;
    std::map<std::string_view, const ExportedTensor*> m_unmatched;
    TensorFates m_fates;
    /// Keys of the new storages, by position in the plan.
    std::map<std::size_t, std::size_t> m_storages;
    std::vector<std::pair<const void*, std::string>> m_leftOut;
    std::vector<std::string> m_notLeftOut;
    std::vector<std::string> m_madePlain;
};

} // namespace

TensorFates decideTensorFates(const ExportPlan& plan, const pickle::Pickle& content, const StorageFinder& storages,
                              const Input& input, TorchPickler& out, std::vector<std::string>& warnings)
{
    FatePlanner planner(plan, out);
    TensorFates fates = planner.decide(content, storages, input);
    warnings = std::move(planner.warnings);
    return fates;
}

} // namespace tl::io
