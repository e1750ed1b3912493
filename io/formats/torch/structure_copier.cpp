#include "io/formats/torch/structure_copier.h"

#include "io/formats/torch/reader.h"
#include "io/formats/torch/rebuilder.h"
#include "io/formats/torch/tensor_fates.h"
#include "model/core/limits.h"

namespace tl::io {
namespace {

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
            m_out.tensor(*fate->second.replacement, requiresGrad(value));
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

    static bool requiresGrad(const Value& tensor)
    {
        constexpr std::size_t position = 4;
        const auto* call = tensor.as<pickle::Object>();
        return call != nullptr && call->className().starts_with("torch._utils._rebuild_tensor_v") &&
               call->argument(position).scalar<bool>().value_or(false);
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

std::vector<std::string> copyStructure(const ExportPlan& plan, const Input& disk, TorchPickler& out)
try {
    const std::string bareName = plan.tensors.front().uncast.name;
    const Input input = disk.inner(plan.structure, bareName);
    std::vector<std::string> warnings;
    const bool isPickle = withMainPickle(input, [&](const pickle::Pickle& content, const StorageFinder& storages) {
        TensorFates fates = decideTensorFates(plan, content, storages, input, out, warnings);
        ObjectCopier(content, storages, std::move(fates), out).copy(content.root());
    });
    if (!isPickle)
        throw Error("it is not a single checkpoint");
    return warnings;
} catch (const Error& error) {
    throw Error("its structure cannot be kept: " + error.cause(), plan.sourcePath, error.tensor());
}

} // namespace tl::io
