#include "model/values/picture.h"

#include "model/core/arithmetic.h"
#include "model/runtime/scheduler.h"
#include <algorithm>

namespace tl {
namespace {

template <class Visit>
void forEachFiniteCell(const std::vector<PicturePtr>& pictures, Visit visit)
{
    for (const PicturePtr& picture : pictures) {
        for (const PictureTile& tile : *picture) {
            for (const PooledMatrix& channel : tile.channels) {
                for (const Pool& cell : channel.cells) {
                    if (cell.finite != 0)
                        visit(cell);
                }
            }
        }
    }
}

} // namespace

Mosaic Mosaic::of(const Arrangement& arrangement, double aspect)
{
    Mosaic mosaic{arrangement.extent(AxisRole::Grid), arrangement.extent(AxisRole::Rows),
                  arrangement.extent(AxisRole::Columns)};
    const auto scaleOf = [aspect](const Mosaic& laidOut) {
        return std::min(aspect / laidOut.whole().width, 1 / laidOut.whole().height);
    };
    for (Mosaic wider = mosaic; ++wider.tilesAcross <= mosaic.tiles;)
        mosaic = scaleOf(wider) > scaleOf(mosaic) ? wider : mosaic;
    return mosaic;
}

double Mosaic::gap() const
{
    return std::max(0.5, static_cast<double>(std::min(rows, columns)) / 24);
}

Region Mosaic::whole() const
{
    const auto down = static_cast<double>(divideRoundingUp(tiles, tilesAcross));
    return {0, 0, static_cast<double>(tilesAcross) * (static_cast<double>(columns) + gap()) - gap(),
            down * (static_cast<double>(rows) + gap()) - gap()};
}

Region Mosaic::tileRegion(std::uint64_t tile) const
{
    const auto width = static_cast<double>(columns);
    const auto height = static_cast<double>(rows);
    const std::uint64_t line = tile / tilesAcross;
    return {static_cast<double>(tile % tilesAcross) * (width + gap()), static_cast<double>(line) * (height + gap()),
            width, height};
}

std::optional<ViewPosition> Mosaic::positionAt(double x, double y) const
{
    if (!(x >= 0 && y >= 0 && x < whole().width && y < whole().height))
        return std::nullopt;
    const std::uint64_t tile = static_cast<std::uint64_t>(y / (static_cast<double>(rows) + gap())) * tilesAcross +
                               static_cast<std::uint64_t>(x / (static_cast<double>(columns) + gap()));
    const auto row = static_cast<std::uint64_t>(std::max(0.0, y - tileRegion(tile).top));
    const auto column = static_cast<std::uint64_t>(std::max(0.0, x - tileRegion(tile).left));
    return tile < tiles && row < rows && column < columns ? std::optional(ViewPosition{tile, 0, row, column})
                                                          : std::nullopt;
}

Picture poolPicture(const Tensor& view, const PictureRequest& request, const std::stop_token& stop)
{
    const Region& region = request.region;
    Picture picture(request.mosaic.tiles);
    parallelFor(picture.size(), stop, [&](std::uint64_t tile) {
        const double top = region.top - request.mosaic.tileRegion(tile).top;
        const double left = region.left - request.mosaic.tileRegion(tile).left;
        const auto rows =
            BlockedSpan::covering(top, top + region.height, view.shape[2], request.pixelsDown / region.height);
        const auto columns =
            BlockedSpan::covering(left, left + region.width, view.shape[3], request.pixelsAcross / region.width);
        picture[tile].tile = tile;
        Slice plane = wholeSlice(view.shape);
        plane[0] = {tile, 1, 1, false};
        for (std::uint64_t channel = 0; channel < view.shape[1] && rows.count != 0 && columns.count != 0; ++channel) {
            plane[1] = {channel, 1, 1, false};
            picture[tile].channels.push_back(poolMatrix(slicedTensor(view, plane), rows, columns, stop));
        }
    });
    std::erase_if(picture, [](const PictureTile& tile) { return tile.channels.empty(); });
    return picture;
}

PictureSpread spreadOf(const std::vector<PicturePtr>& pictures, Pooling pooling)
{
    Pool all;
    forEachFiniteCell(pictures, [&](const Pool& cell) { all.merge(cell); });
    if (all.finite == 0)
        return {};
    PictureSpread spread{.extent = {all.min, all.max}, .isSigned = all.min < 0 && all.max > 0};
    spread.centre = spread.isSigned ? 0 : std::clamp(all.mean(), all.min, all.max);

    std::vector<double> values;
    forEachFiniteCell(pictures, [&](const Pool& cell) {
        values.push_back(std::clamp(shownValue(cell, pooling, spread.centre), all.min, all.max));
    });
    const auto ranked = [&](std::size_t rank) {
        std::ranges::nth_element(values, values.begin() + static_cast<std::ptrdiff_t>(rank));
        return values[rank];
    };
    const std::size_t tail = values.size() / 200;
    spread.robust = {ranked(tail), ranked(values.size() - 1 - tail)};
    if (spread.robust.low == spread.robust.high)
        spread.robust = spread.extent;

    std::erase(values, 0.0);
    for (double& value : values)
        value = std::abs(value);
    spread.smallMagnitude = values.empty() ? 0 : ranked(values.size() / 20);
    return spread;
}

} // namespace tl
