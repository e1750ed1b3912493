#include "io/export/formats.h"
#include "model/tensor/rearrange.h"
#include "model/values/elements.h"

namespace tl::io {
namespace {

/// A line for each run along the last axis, and for each value of a vector.
class CsvWriter final : public Writer {
public:
    CsvWriter(ExportPlan exportPlan, ExportTarget exportTarget)
        : Writer("csv", std::move(exportPlan), std::move(exportTarget))
    {
        requireDtypes([](const Tensor& tensor) { return info(tensor.dtype).kind != NumberKind::Opaque; });
        if (withoutUnitAxes(onlyTensor().shape).size() > 2)
            warn("a table has two axes, so all but the last are stacked as rows; slice to pick one matrix");
        addFile(target().path, std::nullopt);
    }

private:
    void writeFiles(Progress& progress, const std::stop_token& stop) const override
    {
        constexpr std::uint64_t step = 1 << 16;
        const Tensor& tensor = onlyTensor();
        const std::uint64_t width = tensor.shape.size() > 1 ? tensor.shape.back() : 1;
        AtomicFile file(target().path, 0, target().overwrite);
        for (std::uint64_t position = 0, offset = 0; position < tensor.elementCount();) {
            throwIfStopped(stop);
            std::string text;
            for (const Element& element :
                 readElements(tensor, position, std::min(step, tensor.elementCount() - position)))
                text += element.fullText() + (++position % width == 0 ? '\n' : ',');
            file.write(std::exchange(offset, offset + text.size()), std::as_bytes(std::span(text)));
            progress.advance(step * elementBytes(tensor.dtype));
        }
        file.commit();
    }
};

} // namespace

std::unique_ptr<Writer> csvWriter(ExportPlan plan, ExportTarget target)
{
    return std::make_unique<CsvWriter>(std::move(plan), std::move(target));
}

} // namespace tl::io
