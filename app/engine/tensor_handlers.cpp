#include "app/engine/handlers.h"
#include "app/engine/subject_values.h"
#include "model/core/arithmetic.h"
#include "model/core/limits.h"
#include "model/stats/inspector.h"
#include "model/tensor/tensor_reader.h"

namespace tl {
namespace {

/// `measure(inspector)` for each subject.
template <class Measure>
auto inspectEach(const Subjects& subjects, const Work& work, Measure measure)
{
    std::vector<std::invoke_result_t<Measure, const Inspector&>> results;
    results.reserve(subjects.size());
    for (const Tensor& tensor : valuesOf(subjects))
        results.push_back(measure(Inspector(tensor, work.reducer, work.stop)));
    return results;
}

void requirePictureOf(const Tensor& view, const PictureRequest& request)
{
    constexpr double mostPixels = 1 << 26;
    constexpr std::uint64_t mostChannels = 4;
    const auto& [mosaic, region, across, down] = request;
    const bool isArranged =
        view.shape.size() == 4 && view.shape[0] <= mostTiles && view.shape[1] <= mostChannels && !isComplex(view.dtype);
    requireValidRequest(isArranged && mosaic.tilesAcross != 0 && mosaic.tiles == view.shape[0], "mosaic");
    requireValidRequest(std::isfinite(region.left + region.top + region.width + region.height) && region.width > 0 &&
                            region.height > 0,
                        "region");
    requireValidRequest(across >= 0 && down >= 0 && (across + 1) * (down + 1) <= mostPixels, "size of picture");
}

std::vector<PicturePtr> poolEach(const std::vector<Tensor>& views, const std::optional<PictureRequest>& request,
                                 const std::stop_token& stop)
{
    std::vector<PicturePtr> pictures;
    if (!request)
        return pictures;
    for (const Tensor& view : views) {
        requirePictureOf(view, *request);
        pictures.push_back(std::make_shared<const Picture>(poolPicture(view, *request, stop)));
    }
    return pictures;
}

} // namespace

std::vector<Summary> handle(const requests::Summarize& request, const Work& work)
{
    return inspectEach(request.subjects, work,
                       [](const Inspector& inspector) { return inspector.distribution()->summary; });
}

std::vector<std::vector<double>> handle(const requests::FindQuantiles& request, const Work& work)
{
    return inspectEach(request.subjects, work, [](const Inspector& inspector) { return inspector.quantiles(); });
}

std::vector<Histogram> handle(const requests::CountInBins& request, const Work& work)
{
    requireValidRequest(request.bins != 0 && request.bins <= limits::histogramBins, "number of bins");
    requireValidRequest(!request.range || request.range->isFinite(), "range");
    ValueRange range = request.range.value_or(ValueRange::none());
    if (!request.range) {
        for (const ValueRange bulk : inspectEach(request.subjects, work, std::mem_fn(&Inspector::bulk)))
            range = range.unitedWith(bulk);
    }
    const Bins bins = equalBins(range, request.bins);
    return inspectEach(request.subjects, work, [&](const Inspector& inspector) { return inspector.histogram(bins); });
}

std::vector<CastLoss> handle(const requests::MeasureCastLoss& request, const Work& work)
{
    const auto isCastTarget = [](DType dtype) { return std::ranges::count(castTargets, dtype) != 0; };
    requireValidRequest(
        request.targets.size() <= castTargets.size() && std::ranges::all_of(request.targets, isCastTarget), "dtype");
    const Tensor tensor = valuesOf(request.subject);
    return Inspector(tensor, work.reducer, work.stop).castLoss(request.targets);
}

Pictures handle(const requests::PoolPictures& request, const Work& work)
{
    requireValidRequest(request.subjects.size() == 1 || request.subjects.size() == 3, "number of layers");
    const std::vector<Tensor> views = valuesOf(request.subjects);
    Pictures made{.pooling = request.pooling,
                  .overviews = poolEach(views, request.overview, work.stop),
                  .details = poolEach(views, request.detail, work.stop)};
    const std::vector<PicturePtr>& layers = made.overviews;
    if (layers.size() == 1)
        made.spreads = {spreadOf(layers, request.pooling)};
    else if (layers.size() == 3)
        made.spreads = {spreadOf({layers[0], layers[1]}, request.pooling), spreadOf({layers[2]}, request.pooling),
                        spreadOf({layers[0]}, request.pooling), spreadOf({layers[1]}, request.pooling)};
    return made;
}

ValuePage handle(const requests::ReadValuePage& request, const Work& work)
{
    requireValidRequest(request.subjects.size() <= 2, "number of layers");
    const std::vector<Tensor> tensors = valuesOf(request.subjects);
    const auto fits = [&](const Tensor& tensor) { return request.arrangement.fits(tensor.shape); };
    requireValidRequest(!tensors.empty() && std::ranges::all_of(tensors, fits), "arrangement");
    return readValuePage(tensors, request.arrangement, request.around, work.stop);
}

std::vector<Element> handle(const requests::ReadElements& request, const Work& work)
{
    std::vector<Element> elements;
    for (const Tensor& tensor : valuesOf(request.subjects)) {
        for (const Shape& index : request.indices) {
            throwIfStopped(work.stop);
            requireValidRequest(isIndexOf(index, tensor.shape), "index");
            elements.push_back(readElements(tensor, ravelIndex(index, tensor.shape), 1).front());
        }
    }
    return elements;
}

std::optional<Shape> handle(const requests::Locate& request, const Work& work)
{
    return locate(valuesOf(request.subject), request.landmark, request.from, work.stop);
}

std::string handle(const requests::ReadBytes& request, const Work& /*work*/)
{
    const auto& [stored, offset, count] = request;
    const Tensor& tensor = tensorOf(stored);
    try {
        const TensorReader reader(tensor);
        const std::size_t width = elementBytes(tensor.dtype);
        requireValidRequest(count <= requests::ReadBytes::mostBytes &&
                                checkedSum(offset, count) <= tensor.byteCount() && offset % width == 0 &&
                                count % width == 0,
                            "range of bytes");
        std::string bytes(count, '\0');
        // `readDense` would read a permuted tensor far ahead, for a reader that ends with this request.
        if (isPacked(tensor.dtype))
            reader.readDense(offset, std::as_writable_bytes(std::span(bytes)));
        else
            reader.read(offset / width, count / width, bytes.data());
        return bytes;
    } catch (const Error& error) {
        throw tensor.blame(error);
    }
}

} // namespace tl
