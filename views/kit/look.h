#pragma once

#include "model/values/picture.h"
#include <QImage>

namespace tl {

enum class ColorMap : std::uint8_t { Automatic, Viridis, Inferno, Grey, Diverging };
enum class ChannelMode : std::uint8_t { Single, Rgb, Rgba, Normal };

// None of the colour maps comes near these.
inline constexpr QRgb nanColor = qRgb(255, 0, 220);
inline constexpr QRgb positiveInfColor = qRgb(0, 255, 255);
inline constexpr QRgb negativeInfColor = qRgb(140, 255, 0);

/// How values become colours.
struct Look {
    ColorMap map = ColorMap::Viridis;
    ChannelMode mode = ChannelMode::Single;
    /// For `Single`.
    std::size_t channel = 0;
    Pooling pooling = Pooling::Extreme;
    ValueRange range{0, 1};
    /// What extremes are measured from.
    double centre = 0;
    /// In stops.
    double exposure = 0;
    /// The values are linear light, and need the sRGB curve.
    bool isLinear = false;
    bool isLogarithmic = false;
    /// A logarithmic scale is straight between minus and plus this, so that it can hold zero and both signs.
    double logThreshold = 1;

    /// A value as the scale bends it, and back.
    double scaled(double value) const;
    double unscaled(double position) const;

    /// Where a finite value lies on the colour bar, from 0 to 1. A diverging map keeps 0 in its middle.
    double shareOf(double value) const;
    QRgb colorOf(double value) const;
    /// Settles an automatic map, the centre and, unless one is given, the range.
    Look fittedTo(const PictureSpread& spread, std::optional<ValueRange> chosenRange) const;
};

/// `share` is from 0 to 1.
QRgb colorOnMap(ColorMap map, double share);

/// A pixel for each cell.
QImage colorTile(const PictureTile& tile, const Look& look);

} // namespace tl
