#pragma once

#include "views/picture/viewport.h"

class QPainter;

namespace tl {

// What stands around a heatmap. The painter's origin is that of the viewport's frame, and `content` is the part of
// the frame that the matrix covers.

inline constexpr int profileDepth = 46;

/// Indices under (`Horizontal`) or left of the content.
void drawRuler(QPainter& painter, const Viewport& viewport, const QRectF& content, const AxisSlice& axis,
               Qt::Orientation orientation);

/// RMS and largest magnitude of each column above the content, and of each row to its right.
void drawProfiles(QPainter& painter, const Viewport& viewport, const QRectF& content, const PooledMatrix& plane);

} // namespace tl
