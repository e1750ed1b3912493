#include "views/kit/look.h"

#include "views/kit/theme.h"
#include <algorithm>
#include <span>

namespace tl {
namespace {

using ColorTable = std::array<QRgb, 256>;

ColorTable interpolated(std::initializer_list<QRgb> colors)
{
    const std::span stops(colors);
    ColorTable table{};
    for (std::size_t i = 0; i < table.size(); ++i) {
        const double place = static_cast<double>(i * (stops.size() - 1)) / (table.size() - 1);
        const std::size_t below = std::min(static_cast<std::size_t>(place), stops.size() - 2);
        const auto mix = [&](int (*part)(QRgb)) {
            return qRound(std::lerp(part(stops[below]), part(stops[below + 1]), place - static_cast<double>(below)));
        };
        table[i] = qRgb(mix(qRed), mix(qGreen), mix(qBlue));
    }
    return table;
}

const ColorTable& tableOf(ColorMap map)
{
    // Viridis and Inferno are by Nathaniel Smith and Stéfan van der Walt (CC0).
    static const ColorTable viridis =
        interpolated({0x440154, 0x472D7B, 0x3B528B, 0x2C728E, 0x21918C, 0x28AE80, 0x5EC962, 0xADDC30, 0xFDE725});
    static const ColorTable inferno =
        interpolated({0x000004, 0x210C4A, 0x57106E, 0x8A226A, 0xBC3754, 0xE45A31, 0xF98E09, 0xF9CB35, 0xFCFFA4});
    static const ColorTable grey = interpolated({0x000000, 0xFFFFFF});
    // Zero fades into the background of either theme, and lightness changes alike to both sides.
    static const ColorTable fromWhite =
        interpolated({0x12357F, 0x2F66C4, 0x79A0E0, 0xBCD0F0, 0xF7F7F7, 0xF5C7AE, 0xE58F63, 0xC04A22, 0x7A1508});
    static const ColorTable fromBlack =
        interpolated({0xBFDCFF, 0x6FA8F0, 0x3B70B4, 0x26405F, 0x14161A, 0x5A3520, 0xA85A24, 0xEA9040, 0xFFD2A0});
    if (map == ColorMap::Diverging)
        return theme().surface.lightness() > 128 ? fromWhite : fromBlack;
    if (map == ColorMap::Grey)
        return grey;
    return map == ColorMap::Inferno ? inferno : viridis;
}

int levelOf(double share)
{
    return share > 0 ? static_cast<int>(std::min(share * 256, 255.0)) : 0;
}

double shareBetween(double value, double low, double high)
{
    return (value / 2 - low / 2) / (high / 2 - low / 2); // Halved, so that the widest ranges stay finite.
}

/// Pictures usually run up to 1 or to 255.
double likelyWhiteLevel(double brightest)
{
    if (brightest <= 1)
        return 1;
    return brightest > 32 ? 255 : brightest;
}

/// `ends` is the look's range after `Look::scaled`, which is too slow to repeat for every cell.
double shareOnScale(const Look& look, ValueRange ends, double value)
{
    const double gain = look.exposure == 0 ? 1 : std::exp2(look.exposure);
    const double position = look.scaled(value);
    if (look.mode == ChannelMode::Single && look.map == ColorMap::Diverging && ends.low < 0 && ends.high > 0)
        return 0.5 + gain * position / (position < 0 ? -ends.low : ends.high) / 2;
    const double share = gain * shareBetween(position, ends.low, ends.high);
    if (!look.isLinear)
        return share;
    return share <= 0.0031308 ? 12.92 * share : 1.055 * std::pow(share, 1 / 2.4) - 0.055;
}

std::optional<QRgb> flagColor(const Pool& cell)
{
    if (!cell.hasNonFinite())
        return std::nullopt;
    if (cell.hasNan)
        return nanColor;
    return cell.hasPosInf ? positiveInfColor : negativeInfColor;
}

QRgb mixedColor(const PictureTile& tile, std::size_t cell, const Look& look)
{
    std::array<int, 4> levels{0, 0, 0, 255};
    const std::size_t channels = std::min<std::size_t>(tile.channels.size(), look.mode == ChannelMode::Rgba ? 4 : 3);
    for (std::size_t channel = 0; channel < channels; ++channel) {
        const Pool& pool = tile.channels[channel].cells[cell];
        if (const auto flag = flagColor(pool))
            return *flag;
        const double value = shownValue(pool, look.pooling, look.centre);
        if (look.mode == ChannelMode::Normal)
            levels[channel] = levelOf(value / 2 + 0.5);
        else if (channel < 3)
            levels[channel] = levelOf(look.shareOf(value));
        else
            levels[channel] = levelOf(look.range.high == 255 ? value / 255 : value);
    }
    return qRgba(levels[0], levels[1], levels[2], levels[3]);
}

} // namespace

double Look::scaled(double value) const
{
    return isLogarithmic ? std::asinh(std::clamp(value / logThreshold, -DBL_MAX, DBL_MAX)) : value;
}

double Look::unscaled(double position) const
{
    return isLogarithmic ? std::sinh(position) * logThreshold : position;
}

double Look::shareOf(double value) const
{
    return shareOnScale(*this, {scaled(range.low), scaled(range.high)}, value);
}

QRgb Look::colorOf(double value) const
{
    return colorOnMap(mode == ChannelMode::Single ? map : ColorMap::Grey, shareOf(value));
}

Look Look::fittedTo(const PictureSpread& spread, std::optional<ValueRange> chosenRange) const
{
    Look look = *this;
    look.centre = spread.centre;
    if (map == ColorMap::Automatic)
        look.map = spread.isSigned ? ColorMap::Diverging : ColorMap::Viridis;
    const bool isColor = mode != ChannelMode::Single;
    // Outliers cannot flatten a logarithmic scale.
    const ValueRange bulk = isLogarithmic ? spread.extent : spread.robust;
    ValueRange automatic = bulk;
    if (mode == ChannelMode::Normal)
        automatic = {-1, 1};
    else if (isColor ? spread.isSigned : look.map == ColorMap::Diverging)
        automatic = {-bulk.magnitude(), bulk.magnitude()};
    else if (isColor && spread.extent.low >= 0 && spread.robust.high > 0.1 && spread.robust.high <= 255)
        automatic = {0, likelyWhiteLevel(spread.robust.high)};
    look.range = chosenRange.value_or(automatic);
    // Zero everywhere takes the calm colour of the map: the middle of a diverging one, and the start of any other.
    if (look.range == ValueRange{})
        look.range = {look.map == ColorMap::Diverging && !isColor ? -1.0 : 0.0, 1};
    look.range = look.range.nonEmpty();
    constexpr double widestSpan = 1e12;
    look.logThreshold = std::max({DBL_MIN, look.range.magnitude() / widestSpan, spread.smallMagnitude});
    return look;
}

QRgb colorOnMap(ColorMap map, double share)
{
    return tableOf(map)[levelOf(share)];
}

QImage colorTile(const PictureTile& tile, const Look& look)
{
    const PooledMatrix& plane = tile.channels[std::min(look.channel, tile.channels.size() - 1)];
    QImage image(static_cast<int>(plane.columnProfile.size()), static_cast<int>(plane.rowProfile.size()),
                 look.mode == ChannelMode::Rgba ? QImage::Format_ARGB32 : QImage::Format_RGB32);
    const ColorTable& colors = tableOf(look.map);
    const ValueRange ends{look.scaled(look.range.low), look.scaled(look.range.high)};
    auto* pixels = reinterpret_cast<QRgb*>(image.bits());
    for (std::size_t i = 0; i < plane.cells.size(); ++i) {
        if (look.mode != ChannelMode::Single)
            pixels[i] = mixedColor(tile, i, look);
        else if (const auto flag = flagColor(plane.cells[i]))
            pixels[i] = *flag;
        else
            pixels[i] =
                colors[levelOf(shareOnScale(look, ends, shownValue(plane.cells[i], look.pooling, look.centre)))];
    }
    return image;
}

} // namespace tl
