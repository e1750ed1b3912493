#include "io/export/formats.h"
#include "model/core/display.h"
#include "model/core/limits.h"
#include "model/reduce/cpu_reducer.h"
#include "model/stats/inspector.h"
#include "model/tensor/rearrange.h"
#include "model/tensor/tensor_reader.h"
#include <algorithm>
#include <png.h>

namespace tl::io {
namespace {

/// A pixel for each value, or for each three or four along the first or last axis.
class PngWriter final : public Writer {
public:
    PngWriter(ExportPlan exportPlan, ExportTarget exportTarget)
        : Writer("png", std::move(exportPlan), std::move(exportTarget))
    {
        constexpr std::uint64_t mostValues = 1 << 26;
        const Shape shape = withoutUnitAxes(onlyTensor().shape);
        const auto isColor = [&](std::size_t axis) {
            return shape.size() == 3 && (shape[axis] == 3 || shape[axis] == 4);
        };
        if ((shape.size() != 2 && !isColor(0) && !isColor(2)) || onlyTensor().elementCount() == 0)
            throw Error::mismatch("a picture", "a slice of [height, width], with 3 or 4 channels before or after",
                                  displayList(onlyTensor().shape));
        if (onlyTensor().elementCount() > mostValues)
            limits::refuse("values in a picture", mostValues);
        m_pixels = reshapedTensor(realTensor(onlyTensor()), shape.size() == 2 ? Shape{shape[0], shape[1], 1} : shape);
        if (isColor(0) && !isColor(2))
            m_pixels = permutedTensor(m_pixels, std::array<std::size_t, 3>{1, 2, 0});
        m_pixels.id = newTensorId();
        if (m_pixels.dtype != DType::U8)
            warn("a picture keeps 256 levels: from 0 to 1 if the values lie there, else from their minimum to their "
                 "maximum");
        addFile(target().path, std::nullopt);
    }

private:
    ValueRange levels(const std::stop_token& stop) const
    {
        if (m_pixels.dtype == DType::U8)
            return {0, 255};
        CpuReducer cpu;
        const ValueRange range =
            rangeOf(Inspector(m_pixels, cpu, stop).distribution()->summary.finite.value_or(FiniteStats{}));
        return range.low >= 0 && range.high <= 1 ? ValueRange{0, 1} : range.nonEmpty();
    }

    void writeFiles(Progress& progress, const std::stop_token& stop) const override
    {
        constexpr std::array<png_byte, 4> nonFinite{255, 0, 220, 255};
        const auto [low, high] = levels(stop);
        const std::uint64_t stored = m_pixels.shape[2];
        const std::uint64_t channels = std::max<std::uint64_t>(stored, 3);
        const std::uint64_t rowValues = m_pixels.shape[1] * stored;
        const TensorReader reader(m_pixels);
        std::vector<png_byte> bytes;
        for (std::uint64_t row = 0; row < m_pixels.shape[0]; ++row) {
            throwIfStopped(stop);
            const std::vector<double> values = reader.readValues(row * rowValues, rowValues);
            for (std::size_t first = 0; first < values.size(); first += stored) {
                const bool isFinite = std::ranges::all_of(std::span(values).subspan(first, stored),
                                                          [](double value) { return std::isfinite(value); });
                for (std::size_t channel = 0; channel < channels; ++channel)
                    bytes.push_back(
                        isFinite ? static_cast<png_byte>(std::lround(
                                       255 * ((values[first + channel % stored] / 2 - low / 2) / (high / 2 - low / 2))))
                                 : nonFinite[channel]);
            }
            progress.advance(rowValues * elementBytes(onlyTensor().dtype));
        }
        png_image image{.version = PNG_IMAGE_VERSION,
                        .width = static_cast<png_uint_32>(m_pixels.shape[1]),
                        .height = static_cast<png_uint_32>(m_pixels.shape[0]),
                        .format = channels == 4 ? PNG_FORMAT_RGBA : PNG_FORMAT_RGB};
        png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
        std::string encoded(size, '\0');
        if (png_image_write_to_memory(&image, encoded.data(), &size, 0, bytes.data(), 0, nullptr) == 0)
            throw Error(std::string("cannot encode the picture: ") + static_cast<const char*>(image.message));
        encoded.resize(size);
        writeWholeFile(target().path, encoded, target().overwrite);
    }

    /// [height, width, channels]
    Tensor m_pixels;
};

} // namespace

std::unique_ptr<Writer> pngWriter(ExportPlan plan, ExportTarget target)
{
    return std::make_unique<PngWriter>(std::move(plan), std::move(target));
}

} // namespace tl::io
