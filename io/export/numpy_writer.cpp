#include "io/containers/zip/zip_writer.h"
#include "io/export/formats.h"
#include "io/formats/ndarray/array.h"
#include "model/core/display.h"
#include <fmt/core.h>

namespace tl::io {
namespace {

bool numpyHolds(const Tensor& tensor)
{
    return !numpyCodeOf(tensor.dtype).empty();
}

/// To the byte as NumPy writes it.
std::string npyHeaderOf(const Tensor& tensor)
{
    constexpr std::size_t alignment = 64;
    constexpr std::size_t roomToGrow = 21;
    const std::string sizes = displayList(tensor.shape);
    std::string text = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                   elementBytes(tensor.dtype) == 1 ? '|' : '<', numpyCodeOf(tensor.dtype),
                                   sizes.substr(1, sizes.size() - 2), tensor.shape.size() == 1 ? "," : "");
    text.append(tensor.shape.empty() ? 0 : roomToGrow - std::to_string(tensor.shape.front()).size(), ' ');
    const std::string start("\x93NUMPY\1\0", 8);
    text.append(alignment - (start.size() + 2 + text.size() + 1) % alignment, ' ') += '\n';
    return start + static_cast<char>(text.size() & 0xFF) + static_cast<char>(text.size() >> 8) + text;
}

class NpyWriter final : public Writer {
public:
    NpyWriter(ExportPlan exportPlan, ExportTarget exportTarget)
        : Writer("npy", std::move(exportPlan), std::move(exportTarget))
    {
        requireDtypes(numpyHolds);
        addFile(target().path, npyHeaderOf(onlyTensor()).size() + onlyTensor().byteCount());
    }

private:
    void writeFiles(Progress& progress, const std::stop_token& stop) const override
    {
        const std::string header = npyHeaderOf(onlyTensor());
        AtomicFile file(target().path, header.size() + onlyTensor().byteCount(), target().overwrite);
        file.write(0, std::as_bytes(std::span(header)));
        copyTensor(onlyTensor(), file, header.size(), progress, stop);
        throwIfStopped(stop);
        file.commit();
    }
};

class NpzWriter final : public Writer {
public:
    NpzWriter(ExportPlan exportPlan, ExportTarget exportTarget)
        : Writer("npz", std::move(exportPlan), std::move(exportTarget))
    {
        requireDtypes(numpyHolds);
        warnOfLostMetadata();
        for (const Tensor* tensor : tensors()) {
            // Whoever unpacks the archive would get a file outside their folder.
            const std::string& name = tensor->name;
            if (name.starts_with('/') || name.find("../") != std::string::npos ||
                name.find_first_of(std::string("\\\0", 2)) != std::string::npos || name.size() > 60'000)
                throw Error("its name is not safe as a path in a zip archive; rename it", {}, name);
        }
        addFile(target().path, std::nullopt);
    }

private:
    void writeFiles(Progress& progress, const std::stop_token& stop) const override
    {
        std::vector<ZipInput> entries;
        for (const Tensor* tensor : tensors())
            entries.push_back({tensor->name + ".npy", npyHeaderOf(*tensor), tensor});
        writeZip(entries, target().path, target().overwrite, progress, stop);
    }
};

} // namespace

std::unique_ptr<Writer> npyWriter(ExportPlan plan, ExportTarget target)
{
    return std::make_unique<NpyWriter>(std::move(plan), std::move(target));
}

std::unique_ptr<Writer> npzWriter(ExportPlan plan, ExportTarget target)
{
    return std::make_unique<NpzWriter>(std::move(plan), std::move(target));
}

} // namespace tl::io
