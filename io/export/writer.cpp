#include "io/export/writer.h"

#include "io/base/file_names.h"
#include "io/export/formats.h"
#include "io/export/requested_conversion.h"
#include "model/core/display.h"
#include "model/runtime/scheduler.h"
#include "model/tensor/computed_source.h"
#include <filesystem>
#include <fmt/core.h>
#include <future>
#include <thread>

namespace tl::io {
namespace {

/// Null if the extension is unknown.
MakeWriter writerFor(const ExportTarget& target)
{
    const std::string extension = lowerExtensionOf(target.path);
    if (std::error_code ignored; extension.empty() || std::filesystem::is_directory(target.path, ignored))
        return shardWriter;
    if (const MakeWriter make = writerForExtension(extension))
        return make;
    return target.maxShardBytes ? shardWriter : nullptr;
}

} // namespace

Writer::Writer(std::string_view format, ExportPlan plan, ExportTarget target)
    : m_format(format), m_plan(std::move(plan)), m_target(std::move(target)), m_inputs(m_plan.inputFiles)
{
}

void Writer::write(Progress& progress, const std::stop_token& stop)
{
    const StopScope stopScope(stop);
    progress.expect(m_plan.totals().bytes);
    try {
        writeFiles(progress, stop);
    } catch (const Error& error) {
        throw error.within(m_target.path);
    }
    for (WrittenFile& file : m_files) {
        std::error_code failure;
        if (const std::uint64_t size = std::filesystem::file_size(file.path, failure); !failure)
            file.bytes = size;
    }
}

std::vector<std::string> Writer::writeAndCheck(Reducer& reducer, Progress& progress, const std::stop_token& stop)
{
    std::packaged_task check([&](const std::stop_token& checkerStop) {
        std::vector<std::string> found;
        try {
            runWithPriority(Priority::Background, [&] { found = valueWarnings(m_plan, reducer, checkerStop); });
        } catch (const Error& error) {
            found = {"the values could not be checked: " + std::string(error.what())};
        } catch (const Cancelled&) {
            found = {"the check of the values was cancelled"};
        }
        return found;
    });
    std::future<std::vector<std::string>> found = check.get_future();
    std::jthread checker(std::move(check)); // It is stopped if the write fails.
    const std::stop_callback passOn(stop, [&] { checker.request_stop(); });
    write(progress, stop);
    std::vector<std::string> warnings = m_plan.warnings;
    std::ranges::move(found.get(), std::back_inserter(warnings));
    return warnings;
}

void Writer::addFile(const std::string& path, std::optional<std::uint64_t> bytes)
{
    m_inputs.requireNotAmong(path);
    // The folders of a model may not be there yet.
    const std::filesystem::path folder = std::filesystem::path(path).parent_path();
    if (std::error_code ignored; path == m_target.path || std::filesystem::exists(folder, ignored))
        destinationOf(path, m_target.overwrite);
    m_files.push_back({path, bytes});
}

void Writer::warn(std::string warning)
{
    m_plan.warnings.push_back(std::move(warning));
}

void Writer::requireDtypes(bool (*holds)(const Tensor&))
{
    std::map<DType, std::size_t> widened;
    for (ExportedTensor& exported : m_plan.tensors) {
        Tensor& tensor = exported.tensor;
        if (holds(tensor))
            continue;
        if (!(isFloat(tensor.dtype) && isNarrow(tensor.dtype)) && tensor.dtype != DType::C32)
            throw exported.uncast.blame(Error(fmt::format("{} has no {} dtype; choose another format, or leave it out",
                                                          m_format, info(tensor.dtype).name)));
        ++widened[tensor.dtype];
        Tensor wide = castTensor(tensor, isComplex(tensor.dtype) ? DType::C64 : DType::F32);
        wide.name = tensor.name;
        tensor = std::move(wide);
    }
    for (const auto& [dtype, count] : widened)
        warn(fmt::format("{} cannot hold {}, so it is widened without loss in {}", m_format, info(dtype).name,
                         counted(count, "tensor")));
}

void Writer::warnOfLostMetadata()
{
    const auto lost = std::ranges::count_if(m_plan.metadata.children, [](const MetadataNode& node) {
        return node.key != "format" && !node.key.starts_with("tensorloupe.");
    });
    if (lost != 0)
        warn(fmt::format("only tensors go into {}, so {} left out", m_format,
                         counted(lost, "metadata key") + (lost == 1 ? " is" : " are")));
}

const Tensor& Writer::onlyTensor() const
{
    if (m_plan.tensors.size() != 1)
        throw Error(
            fmt::format("{} holds one tensor, and {} are selected", m_format, groupDigits(m_plan.tensors.size())),
            m_target.path);
    return m_plan.tensors.front().tensor;
}

TensorList Writer::tensors() const
{
    TensorList list;
    list.reserve(m_plan.tensors.size());
    for (const ExportedTensor& exported : m_plan.tensors)
        list.push_back(&exported.tensor);
    return list;
}

std::unique_ptr<Writer> prepareExport(ExportPlan plan, ExportTarget target)
{
    target.path = withHomeExpanded(target.path);
    const std::string path = target.path;
    const MakeWriter make = writerFor(target);
    try {
        if (path.empty())
            throw Error("there is no output path");
        if (plan.structure && make != torchWriter)
            throw Error("only a PyTorch file can keep the structure; give the output the extension .pt");
        if (make == nullptr)
            throw Error("the extension picks the format: use .safetensors, .pt, .npy, .npz, .csv or .png, or end a "
                        "folder's name with /");
        if (make != shardWriter && (target.maxShardBytes || !target.configPath.empty()))
            throw Error("shards and a config go into a folder, and this names a file");
        return make(std::move(plan), std::move(target));
    } catch (const Error& error) {
        throw error.within(path);
    }
}

std::unique_ptr<Writer> prepareExport(const CheckpointPtr& source, const TensorList& tensors,
                                      const ExportRequest& request, const std::stop_token& stop)
{
    ExportTarget target{withHomeExpanded(request.output), request.force ? Overwrite::Replace : Overwrite::Refuse,
                        request.maxShardSize.empty() ? std::nullopt
                                                     : std::optional(parseByteSize(request.maxShardSize)),
                        request.config};
    if (request.converts())
        return prepareExport(planRequestedConversion(source, request, stop), std::move(target));
    if (request.matchValues || request.allowsMissing || !request.rootOfLike.empty() || !request.accepted.empty())
        throw Error("the options for pairing need a checkpoint to be like, or rules");
    // A model's folder takes these along in their own files.
    const auto isOfModule = [](const Tensor* tensor) { return tensor->isExtra && liesInModuleFolder(tensor->name); };
    TensorList planned = tensors;
    if (writerFor(target) == shardWriter && request.root.empty() && !std::ranges::all_of(planned, isOfModule))
        std::erase_if(planned, isOfModule);
    return prepareExport(planExport(*source, std::move(planned), request.options()), std::move(target));
}

} // namespace tl::io
