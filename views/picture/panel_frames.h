#pragma once

#include "model/values/arrangement.h"

#include <QList>
#include <QRect>

namespace tl {

/// Shares `room` among panels that each have a title over them: side by side, or stacked if that gives the cells of
/// `arrangement` more pixels.
QList<QRect> panelFrames(const QRect& room, int panels, int titleHeight, const Arrangement& arrangement);

} // namespace tl
