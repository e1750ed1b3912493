#pragma once

#include "model/core/value_range.h"
#include "model/values/arrangement.h"
#include "model/values/pooling.h"
#include <memory>

namespace tl {

/// A rectangle of a mosaic, in elements.
struct Region {
    double left = 0;
    double top = 0;
    double width = 0;
    double height = 0;

    bool operator==(const Region&) const = default;
};

/// Where the tiles of an arranged view lie in one plane. A heatmap is a mosaic of one tile.
struct Mosaic {
    std::uint64_t tiles = 1;
    std::uint64_t rows = 1;
    std::uint64_t columns = 1;
    std::uint64_t tilesAcross = 1;

    /// Chooses the number of tiles across that best fills a room of this width over height.
    static Mosaic of(const Arrangement& arrangement, double aspect);

    bool operator==(const Mosaic&) const = default;
    double gap() const;
    Region whole() const;
    Region tileRegion(std::uint64_t tile) const;
    /// Channel 0 of the element under a point; nothing between or outside the tiles.
    std::optional<ViewPosition> positionAt(double x, double y) const;
};

/// What is in view, and how many pixels show it.
struct PictureRequest {
    Mosaic mosaic;
    Region region;
    double pixelsAcross = 1;
    double pixelsDown = 1;

    bool operator==(const PictureRequest&) const = default;
};

struct PictureTile {
    std::uint64_t tile = 0;
    std::vector<PooledMatrix> channels;
};

using Picture = std::vector<PictureTile>;
using PicturePtr = std::shared_ptr<const Picture>;

/// `view` is real, and has the axes of `Arrangement::view`.
Picture poolPicture(const Tensor& view, const PictureRequest& request, const std::stop_token& stop);

/// What a cell of several elements shows.
enum class Pooling : std::uint8_t { Extreme, Mean };

/// The finite values of some pictures.
struct PictureSpread {
    ValueRange extent;
    /// From the 0.5% to the 99.5% quantile of the cells as they are shown, so that outliers stand out.
    ValueRange robust;
    /// The value that extremes are measured from: 0 for signed data, otherwise the mean.
    double centre = 0;
    bool isSigned = false;
    /// The 5% quantile of the magnitudes other than zero, where a logarithmic scale starts.
    double smallMagnitude = 0;
};

PictureSpread spreadOf(const std::vector<PicturePtr>& pictures, Pooling pooling);

inline double shownValue(const Pool& cell, Pooling pooling, double centre)
{
    return pooling == Pooling::Mean ? cell.mean() : cell.extreme(centre);
}

} // namespace tl
