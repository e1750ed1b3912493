#pragma once

#include "views/picture/viewport.h"

class QPainter;

namespace tl {

// What stands around a heatmap. The painter's origin is that of the viewport's frame, and `content` is the part of
// the frame that the matrix covers.

inline constexpr int profileDepth = 38;

/// Indices under (`Horizontal`) or left of the content. A horizontal ruler ends in `title`, if there is one.
void drawRuler(QPainter& painter, const Viewport& viewport, const QRectF& content, const AxisSlice& axis,
               Qt::Orientation orientation, const QString& title = {});

/// "Axis 2", or empty if no axis has the role.
QString titleOfAxis(const Arrangement& arrangement, AxisRole role);
/// Says which axis runs which way in a grid of images.
QString captionOfImages(const Arrangement& arrangement);

/// The index of each tile in its corner, or of every few if they are small.
void drawTileIndices(QPainter& painter, const Viewport& viewport, const Mosaic& mosaic, const AxisSlice& tiles);

/// RMS and largest magnitude of each column above the content, and of each row to its right.
void drawProfiles(QPainter& painter, const Viewport& viewport, const QRectF& content, const PooledMatrix& plane);

} // namespace tl
