#pragma once

#include "io/base/file/atomic_file.h"
#include "io/export/tensor_copy.h"
#include "model/export/export_request.h"
#include "model/export/value_warnings.h"
#include <memory>

namespace tl::io {

/// Where an export goes. The extension picks the format, and a folder gets shards.
struct ExportTarget {
    std::string path;
    Overwrite overwrite = Overwrite::Refuse;
    /// For a folder.
    std::optional<std::uint64_t> maxShardBytes;
    /// For a folder; by default the `config.json` beside the source.
    std::string configPath;
};

struct WrittenFile {
    std::string path;
    /// Unknown for some formats until they are written.
    std::optional<std::uint64_t> bytes;
};

/// An export that is laid out and ready to go.
class Writer {
public:
    Writer(const Writer&) = delete;
    Writer& operator=(const Writer&) = delete;
    virtual ~Writer() = default;

    /// With whatever the format has had to change or warn of.
    const ExportPlan& plan() const { return m_plan; }
    const std::vector<WrittenFile>& files() const { return m_files; }
    std::string_view format() const { return m_format; }

    /// The files appear whole or not at all, and those that they replace stay whole until then.
    void write(Progress& progress, const std::stop_token& stop);
    /// Also checks the values while the disk is busy. Returns the plan's warnings, and then those about the values.
    std::vector<std::string> writeAndCheck(Reducer& reducer, Progress& progress, const std::stop_token& stop);

protected:
    Writer(std::string_view format, ExportPlan plan, ExportTarget target);

    virtual void writeFiles(Progress& progress, const std::stop_token& stop) const = 0;

    const ExportTarget& target() const { return m_target; }
    const InputFiles& inputs() const { return m_inputs; }
    /// Throws unless it may be written.
    void addFile(const std::string& path, std::optional<std::uint64_t> bytes);
    void warn(std::string warning);
    void setMetadata(std::string_view key, std::string text) { m_plan.setMetadata(key, std::move(text)); }
    /// Widens the tensors whose dtype the format lacks, with a warning. Throws if that would lose anything.
    void requireDtypes(bool (*holds)(const Tensor&));
    void warnOfLostMetadata();
    const Tensor& onlyTensor() const;
    TensorList tensors() const;

private:
    std::string_view m_format;
    ExportPlan m_plan;
    ExportTarget m_target;
    InputFiles m_inputs;
    std::vector<WrittenFile> m_files;
};

/// Throws if the plan cannot be written there. Touches nothing.
std::unique_ptr<Writer> prepareExport(ExportPlan plan, ExportTarget target);

/// Plans the export of some tensors as a request spells it, and prepares that. A conversion goes by the
/// request's selection instead of the list.
std::unique_ptr<Writer> prepareExport(const CheckpointPtr& source, const TensorList& tensors,
                                      const ExportRequest& request, const std::stop_token& stop = {});

} // namespace tl::io
