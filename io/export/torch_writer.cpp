#include "io/containers/zip/zip_writer.h"
#include "io/export/formats.h"
#include "io/formats/pickle/literals.h"
#include "io/formats/pickle/pickle.h"
#include "io/formats/torch/structure_copier.h"
#include "io/formats/torch/torch_types.h"
#include "io/open/detect.h"
#include "model/core/display.h"
#include "model/core/limits.h"

namespace tl::io {
namespace {

void pickleModuleVersions(const std::vector<MetadataNode>& modules, TorchPickler& out)
{
    using pickle::Op;
    out.op(Op::EmptyDict).text("_metadata").global("collections", "OrderedDict").sizes({}).op(Op::Reduce).op(Op::Mark);
    for (const MetadataNode& module : modules) {
        out.text(module.key).op(Op::EmptyDict).op(Op::Mark);
        for (const MetadataNode& fact : module.children) {
            out.sharedText(fact.key);
            if (fact.kind == MetadataNode::Kind::Boolean)
                out.boolean(fact.text == "true");
            else if (fact.kind != MetadataNode::Kind::Number)
                out.op(Op::None);
            else if (fact.text.find_first_of(".e") == std::string::npos)
                out.integer(std::stoll(fact.text));
            else
                out.real(pickle::parseFloat(fact.text));
        }
        out.op(Op::SetItems);
    }
    out.op(Op::SetItems).op(Op::SetItem).op(Op::Build);
}

void pickleStateDict(const ExportPlan& plan, TorchPickler& out)
{
    using pickle::Op;
    // A plain dict cannot carry the versions of the modules.
    if (plan.moduleVersions.empty())
        out.op(Op::EmptyDict);
    else
        out.global("collections", "OrderedDict").sizes({}).op(Op::Reduce);
    std::vector<std::size_t> keys;
    for (const ExportedTensor& exported : plan.tensors) {
        keys.push_back(exported.tiedTo ? keys[*exported.tiedTo] : out.addStorage(exported.tensor));
        out.text(exported.tensor.name);
        out.tensor(keys.back());
        out.op(Op::SetItem);
    }
    if (!plan.moduleVersions.empty())
        pickleModuleVersions(plan.moduleVersions, out);
}

/// We write no file that we would refuse to open.
void requireReadablePickle(const std::string& bytes)
try {
    // What we write takes less memory than this for each of its bytes, so a small pickle needs no trial.
    constexpr std::uint64_t mostMemoryPerByte = 128;
    if (bytes.size() > limits::pickleMemoryBytes / mostMemoryPerByte)
        const pickle::Pickle trial(memorySource(bytes, {}), 0, {});
} catch (const Error& error) {
    throw Error("this is too much for one PyTorch file, which would not open again (" + error.cause() +
                "); export to a folder of safetensors instead");
}

class TorchWriter final : public Writer {
public:
    TorchWriter(ExportPlan exportPlan, ExportTarget exportTarget)
        : Writer("pytorch", std::move(exportPlan), std::move(exportTarget))
    {
        addFile(target().path, std::nullopt);
        if (plan().structure) {
            for (std::string& warning : copyStructure(plan(), folderInput({}), m_pickler))
                warn(std::move(warning));
            warnOfWholeStorages();
        } else {
            requireDtypes([](const Tensor& tensor) {
                return tensor.dtype == DType::F4 ? !tensor.shape.empty() && tensor.shape.back() % 2 == 0
                                                 : !torchNameOf(tensor.dtype).empty();
            });
            warnOfLostMetadata();
            pickleStateDict(plan(), m_pickler);
        }
        m_pickle = m_pickler.finish();
        requireReadablePickle(m_pickle);
    }

private:
    void warnOfWholeStorages()
    {
        std::uint64_t stored = 0;
        for (const Tensor& storage : m_pickler.storages())
            stored += storage.byteCount();
        if (const std::uint64_t planned = plan().totals().bytes; stored > planned + planned / 10)
            warn("the file holds " + displayBytes(stored) +
                 ", since a view keeps its whole storage, with the values of any tensor that was left out of it");
    }

    void writeFiles(Progress& progress, const std::stop_token& stop) const override
    {
        // Without `.format_version`, PyTorch reads offsets from the archive instead of working them out.
        std::vector<ZipInput> entries{{"archive/data.pkl", m_pickle}, {"archive/byteorder", "little"}};
        for (std::size_t key = 0; key < m_pickler.storages().size(); ++key)
            entries.push_back({"archive/data/" + std::to_string(key), {}, &m_pickler.storages()[key]});
        entries.push_back({"archive/version", "3\n"});
        writeZip(entries, target().path, target().overwrite, progress, stop);
    }

    TorchPickler m_pickler;
    std::string m_pickle;
};

} // namespace

std::unique_ptr<Writer> torchWriter(ExportPlan plan, ExportTarget target)
{
    return std::make_unique<TorchWriter>(std::move(plan), std::move(target));
}

} // namespace tl::io
