#include "io/export/formats.h"
#include "io/pickle/opcodes.h"
#include "io/torch/torch_types.h"
#include "io/zip/zip_writer.h"

namespace tl::io {
namespace {

using pickle::Op;

/// Writes protocol 2, with only the opcodes that `weights_only=True` accepts.
class StateDictPickler {
public:
    StateDictPickler()
    {
        op(Op::Proto).m_bytes += '\2';
        op(Op::EmptyDict).op(Op::Mark);
    }

    void add(const Tensor& tensor, const std::string& storageKey)
    {
        const std::string_view storageClass = torchStorageOf(tensor.dtype);
        const bool isTyped = !storageClass.empty();
        Shape shape = tensor.shape;
        if (tensor.dtype == DType::F4)
            shape.back() /= 2; // PyTorch counts the bytes.

        text(tensor.name).global("torch._utils", isTyped ? "_rebuild_tensor_v2" : "_rebuild_tensor_v3").op(Op::Mark);
        op(Op::Mark).text("storage");
        isTyped ? global("torch", std::string(storageClass) + "Storage") : global("torch.storage", "UntypedStorage");
        text(storageKey)
            .text("cpu")
            .number(isTyped ? tensor.elementCount() : tensor.byteCount())
            .op(Op::Tuple)
            .op(Op::BinPersId);
        number(0).tuple(shape).tuple(rowMajorStrides(shape)).op(Op::NewFalse);
        global("collections", "OrderedDict").op(Op::EmptyTuple).op(Op::Reduce);
        if (!isTyped)
            global("torch", std::string(torchNameOf(tensor.dtype)));
        op(Op::Tuple).op(Op::Reduce);
    }

    std::string finish() { return std::move(op(Op::SetItems).op(Op::Stop).m_bytes); }

private:
    StateDictPickler& op(Op code)
    {
        m_bytes += static_cast<char>(code);
        return *this;
    }

    StateDictPickler& raw(std::uint64_t value, std::size_t width)
    {
        m_bytes.append(reinterpret_cast<const char*>(&value), width);
        return *this;
    }

    StateDictPickler& number(std::uint64_t value)
    {
        return value <= INT32_MAX ? op(Op::BinInt).raw(value, 4) : op(Op::Long1).raw(8, 1).raw(value, 8);
    }

    StateDictPickler& text(const std::string& value)
    {
        op(Op::BinUnicode).raw(value.size(), 4).m_bytes += value;
        return *this;
    }

    StateDictPickler& global(const std::string& module, const std::string& name)
    {
        op(Op::Global).m_bytes += module + '\n' + name + '\n';
        return *this;
    }

    StateDictPickler& tuple(const Shape& values)
    {
        op(Op::Mark);
        for (const std::uint64_t value : values)
            number(value);
        return op(Op::Tuple);
    }

    std::string m_bytes;
};

class TorchWriter final : public Writer {
public:
    TorchWriter(ExportPlan exportPlan, ExportTarget exportTarget)
        : Writer("pytorch", std::move(exportPlan), std::move(exportTarget))
    {
        requireDtypes([](const Tensor& tensor) {
            return tensor.dtype == DType::F4 ? !tensor.shape.empty() && tensor.shape.back() % 2 == 0
                                             : !torchNameOf(tensor.dtype).empty();
        });
        warnOfLostMetadata();
        addFile(target().path, std::nullopt);
    }

private:
    void writeFiles(Progress& progress, const std::stop_token& stop) const override
    {
        // Without `.format_version`, PyTorch reads offsets from the archive instead of working them out.
        std::vector<ZipInput> entries{{"archive/data.pkl"}, {"archive/byteorder", "little"}};
        StateDictPickler pickler;
        for (std::size_t i = 0; i < plan().tensors.size(); ++i) {
            const ExportedTensor& exported = plan().tensors[i];
            const std::string key = std::to_string(exported.tiedTo.value_or(i));
            pickler.add(exported.tensor, key);
            if (!exported.tiedTo)
                entries.push_back({"archive/data/" + key, {}, &exported.tensor});
        }
        entries.front().prefix = pickler.finish();
        entries.push_back({"archive/version", "3\n"});
        writeZip(entries, target().path, target().overwrite, progress, stop);
    }
};

} // namespace

std::unique_ptr<Writer> torchWriter(ExportPlan plan, ExportTarget target)
{
    return std::make_unique<TorchWriter>(std::move(plan), std::move(target));
}

} // namespace tl::io
