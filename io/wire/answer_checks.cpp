#include "io/wire/answer_checks.h"

#include "io/wire/value_checks.h"
#include "model/stats/inspector.h"

namespace tl::wire {
namespace {

bool liesWithin(std::uint64_t first, std::uint64_t count, std::uint64_t size)
{
    return first <= size && count <= size - first;
}

bool hasSameTensors(const TensorPair& one, const TensorPair& other)
{
    return one.a == other.a && one.b == other.b;
}

void checkDigests(const Survey& survey, const Checkpoint& file)
{
    for (const Digest& digest : survey.digests)
        require(digest.index < file.tensors.size(), "tensor");
}

void checkLayers(const std::vector<PicturePtr>& layers, const Subjects& subjects,
                 const std::optional<PictureRequest>& request)
{
    require(layers.size() == (request ? subjects.size() : 0), "number of pictures");
    for (std::size_t layer = 0; layer < layers.size(); ++layer) {
        const Mosaic& mosaic = request->mosaic;
        const std::uint64_t channels = subjects[layer].arrangement.value_or(Arrangement()).extent(AxisRole::Channels);
        for (const PictureTile& tile : *layers[layer]) {
            require(tile.tile < mosaic.tiles && tile.channels.size() == channels, "picture");
            for (const PooledMatrix& plane : tile.channels) {
                require(plane.rows == tile.channels.front().rows && plane.columns == tile.channels.front().columns &&
                            liesWithin(plane.rows.first, plane.rows.count, mosaic.rows) &&
                            liesWithin(plane.columns.first, plane.columns.count, mosaic.columns),
                        "picture");
            }
        }
    }
}

} // namespace

void checkAnswer(const requests::Open& /*request*/, const OpenedFile& opened)
{
    if (opened.remembered)
        checkDigests(*opened.remembered, *opened.checkpoint);
}

void checkAnswer(const requests::Summarize& request, const std::vector<Summary>& summaries)
{
    require(summaries.size() == request.subjects.size(), "number of summaries");
}

void checkAnswer(const requests::FindQuantiles& request, const std::vector<std::vector<double>>& quantiles)
{
    require(quantiles.size() == request.subjects.size(), "number of quantiles");
    for (const std::vector<double>& values : quantiles) {
        const bool isWhole = values.size() == shownQuantiles.size();
        require(values.empty() || (isWhole && ValueRange{values.front(), values.back()}.isFinite()), "quantile");
    }
}

void checkAnswer(const requests::CountInBins& request, const std::vector<Histogram>& histograms)
{
    require(histograms.size() == request.subjects.size(), "number of histograms");
    for (const Histogram& histogram : histograms)
        require(histogram.counts.size() == request.bins, "histogram");
}

void checkAnswer(const requests::MeasureCastLoss& request, const std::vector<CastLoss>& losses)
{
    require(losses.size() == request.targets.size(), "number of casts");
}

void checkAnswer(const requests::PoolPictures& request, const Pictures& pictures)
{
    checkLayers(pictures.overviews, request.subjects, request.overview);
    checkLayers(pictures.details, request.subjects, request.detail);
    const std::size_t layers = pictures.overviews.size();
    require(pictures.spreads.size() == (layers == 3 ? 4 : layers), "number of ranges");
}

void checkAnswer(const requests::ReadValuePage& request, const ValuePage& page)
{
    require(liesWithin(page.rows.start, page.rows.count, request.arrangement.extent(AxisRole::Rows)) &&
                liesWithin(page.columns.start, page.columns.count, request.arrangement.extent(AxisRole::Columns)),
            "table");
}

void checkAnswer(const requests::ReadElements& request, const std::vector<Element>& elements)
{
    require(elements.size() == request.subjects.size() * request.indices.size(), "number of values");
}

void checkAnswer(const requests::ReadBytes& request, const std::string& bytes)
{
    require(bytes.size() == request.count, "number of bytes");
}

void checkAnswer(const requests::Pair& /*request*/, const ComparisonPtr& paired)
{
    require(!paired->verdict, "verdict");
}

void checkAnswer(const requests::Measure& request, const ComparisonPtr& judged)
{
    const Comparison& paired = *request.paired;
    require(judged->verdict.has_value(), "verdict");
    require(std::ranges::equal(judged->pairs, paired.pairs, hasSameTensors) && judged->onlyA == paired.onlyA &&
                judged->onlyB == paired.onlyB,
            "pair");
}

void checkAnswer(const requests::CountOverRun& request, const std::vector<Histogram>& histograms)
{
    require(histograms.size() == request.run.paths.size(), "number of histograms");
    for (const Histogram& histogram : histograms)
        require(!histogram.counts.empty(), "histogram");
}

void checkNews(const requests::Request& request, const News& news)
{
    if (std::holds_alternative<requests::FollowRun>(request))
        return require(news.pairs.empty() && news.survey.digests.empty(), "news");
    const auto* scan = std::get_if<requests::Scan>(&request);
    const auto* measure = std::get_if<requests::Measure>(&request);
    require((scan != nullptr && news.pairs.empty()) || (measure != nullptr && news.survey.digests.empty()), "news");
    if (scan != nullptr)
        checkDigests(news.survey, *scan->file);
    for (const auto& [position, pair] : news.pairs) {
        const std::vector<TensorPair>& pairs = measure->paired->pairs;
        require(position < pairs.size() && hasSameTensors(pair, pairs[position]), "pair");
    }
}

} // namespace tl::wire
