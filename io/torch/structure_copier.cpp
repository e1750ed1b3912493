#include "io/torch/structure_copier.h"

#include "io/torch/reader.h"
#include "io/torch/rebuilder.h"
#include "model/core/display.h"
#include "model/core/limits.h"

#include <algorithm>

namespace tl::io {
namespace {

/// What becomes of one object that stands for a tensor.
struct TensorFate {
    bool isKept = false;
    /// The storage of its new values, if it is changed.
    std::optional<std::size_t> replacement;
};

using TensorFates = std::unordered_map<const void*, TensorFate>;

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

class ObjectCopier {
public:
    ObjectCopier(const pickle::Pickle& content, const StorageFinder& storages, TensorFates fates, TorchPickler& out)
        : m_rebuilder(content, storages, {}), m_fates(std::move(fates)), m_out(out)
    {
    }

    void copy(const pickle::Value& value)
    {
        if (value.identity() == nullptr)
            return copyScalar(value);
        if (const auto known = m_memo.find(value.identity()); known != m_memo.end()) {
            m_out.recall(known->second);
            return;
        }
        // A module takes three levels of objects for each level of names.
        if (++m_depth > 4 * limits::nesting)
            limits::refuse("levels of nesting", limits::nesting);
        const auto fate = m_fates.find(value.identity());
        if (isLeftOut(value)) {
            m_out.op(Op::None);
        } else if (fate != m_fates.end() && fate->second.replacement) {
            m_out.tensor(*fate->second.replacement);
            remember(value);
        } else {
            copyNode(value);
        }
        --m_depth;
    }

private:
    using Op = pickle::Op;
    using Value = pickle::Value;

    bool isLeftOut(const Value& value) const
    {
        const auto fate = m_fates.find(value.identity());
        return fate != m_fates.end() && !fate->second.isKept;
    }

    void remember(const Value& value) { m_memo[value.identity()] = m_out.remember(); }

    void copyScalar(const Value& value)
    {
        if (const auto flag = value.scalar<bool>())
            m_out.boolean(*flag);
        else if (const auto integer = value.scalar<std::int64_t>())
            m_out.integer(*integer);
        else if (const auto real = value.scalar<double>())
            m_out.real(*real);
        else
            m_out.op(Op::None);
    }

    void copyNode(const Value& value)
    {
        if (const auto* sequence = value.as<pickle::Sequence>())
            return copySequence(value, *sequence);
        if (const auto* dict = value.as<pickle::Dict>()) {
            m_out.op(Op::EmptyDict);
            remember(value);
            return copyEntries(dict->entries);
        }
        const auto* object = value.as<pickle::Object>();
        if (object != nullptr && object->className() != "torch.storage._load_from_bytes")
            return copyObject(value, *object);
        if (const auto* global = value.as<pickle::Global>()) {
            m_out.global(global->name.substr(0, global->moduleLength), global->name.substr(global->moduleLength + 1));
            return;
        }
        if (const auto* text = value.as<pickle::Text>()) {
            text->isRaw ? m_out.rawText(text->content) : m_out.text(text->content);
        } else if (const auto* big = value.as<pickle::BigInt>()) {
            m_out.bigInteger(big->digits);
        } else if (value.as<pickle::Bytes>() != nullptr) {
            const SourcePtr bytes = m_rebuilder.byteStrings().sourceOf(value);
            m_out.bytes(bytes->readText(0, bytes->size()));
        } else {
            copyStorage(value);
        }
        remember(value);
    }

    void copyItems(std::span<const Value> items, Op closing)
    {
        m_out.op(Op::Mark);
        for (const Value& item : items)
            copy(item);
        m_out.op(closing);
    }

    void copyEntries(const std::vector<pickle::Entry>& entries)
    {
        if (entries.empty())
            return;
        m_out.op(Op::Mark);
        for (const auto& [key, value] : entries) {
            if (isLeftOut(key) || isLeftOut(value))
                continue;
            copy(key);
            copy(value);
        }
        m_out.op(Op::SetItems);
    }

    void copySequence(const Value& value, const pickle::Sequence& sequence)
    {
        if (sequence.kind == pickle::Sequence::Kind::List) {
            m_out.op(Op::EmptyList);
            remember(value);
            return copyItems(sequence.items, Op::Appends);
        }
        const bool isSet = sequence.kind == pickle::Sequence::Kind::Set;
        if (isSet)
            m_out.global("builtins", "set");
        copyItems(sequence.items, Op::Tuple);
        if (isSet)
            m_out.op(Op::Tuple1).op(Op::Reduce);
        remember(value);
    }

    void copyObject(const Value& value, const pickle::Object& object)
    {
        if (object.made == pickle::Object::Made::Otherwise)
            throw Error("it holds " + pickle::describeKind(value) +
                        ", which is pickled in a way that cannot be copied");
        copy(object.callee);
        if (object.arguments.isNone())
            m_out.op(Op::EmptyTuple);
        else
            copy(object.arguments);
        m_out.op(object.made == pickle::Object::Made::ByNew ? Op::NewObj : Op::Reduce);
        remember(value);
        if (!object.items.empty())
            copyItems(object.items, Op::Appends);
        copyEntries(object.entries);
        if (!object.state.isNone()) {
            copy(object.state);
            m_out.op(Op::Build);
        }
    }

    /// A storage is copied whole, as `torch.save` does, so that views go on sharing it.
    void copyStorage(const Value& value)
    {
        const auto* reference = value.as<pickle::Persistent>();
        const auto id = reference != nullptr ? reference->id.items() : std::span<const Value>();
        // The legacy format stores a module's class with its source.
        if (id.size() > 1 && id[0].text() == "module")
            return copy(id[1]);
        std::optional<Rebuilt> rebuilt = m_rebuilder.rebuild(value);
        if (!rebuilt || !rebuilt->tensors.front().source)
            throw Error(rebuilt ? rebuilt->tensors.front().unavailable : "it refers to data outside the file");
        Tensor& values = rebuilt->tensors.front();
        const auto [known, isNew] =
            m_storages.try_emplace({values.source, values.byteOffset, values.byteCount(), values.dtype});
        if (isNew)
            known->second = m_out.addStorage(std::move(values));
        if (id.size() > 1)
            m_out.storage(known->second, [&] { copy(id[1]); });
        else
            m_out.storage(known->second);
    }

    Rebuilder m_rebuilder;
    TensorFates m_fates;
    TorchPickler& m_out;
    std::unordered_map<const void*, std::uint32_t> m_memo;
    std::map<std::tuple<SourcePtr, std::uint64_t, std::uint64_t, DType>, std::size_t> m_storages;
    std::size_t m_depth = 0;
};

} // namespace

std::vector<std::string> copyStructure(const ExportPlan& plan, TorchPickler& out)
try {
    const std::string bareName = plan.tensors.front().uncast.name;
    const Input input = outermostInput(plan.structure, bareName, {});
    FatePlanner planner(plan, out);
    const bool isPickle = withMainPickle(input, [&](const pickle::Pickle& content, const StorageFinder& storages) {
        ObjectCopier(content, storages, planner.decide(content, storages, input), out).copy(content.root());
    });
    if (!isPickle)
        throw Error("it is not a single checkpoint");
    return std::move(planner.warnings);
} catch (const Error& error) {
    throw Error("its structure cannot be kept: " + error.cause(), plan.sourcePath, error.tensor());
}

} // namespace tl::io
