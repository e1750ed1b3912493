#include "views/picture/panel_frames.h"

#include "model/values/picture.h"

namespace tl {
namespace {

/// The side of the largest square cell with which everything fits.
double cellSizeIn(QSizeF frame, const Arrangement& arrangement)
{
    frame = frame.expandedTo({1, 1});
    const Region whole = Mosaic::of(arrangement, frame.width() / frame.height()).whole();
    return std::min(frame.width() / whole.width, frame.height() / whole.height);
}

} // namespace

QList<QRect> panelFrames(const QRect& room, int panels, int titleHeight, const Arrangement& arrangement)
{
    constexpr int gap = 10;
    const QSize beside((room.width() + gap) / panels - gap, room.height() - titleHeight);
    const QSize stacked(room.width(), room.height() / panels - titleHeight);
    const bool stacks = cellSizeIn(stacked, arrangement) > cellSizeIn(beside, arrangement);
    const QPoint step = stacks ? QPoint(0, stacked.height() + titleHeight) : QPoint(beside.width() + gap, 0);

    QList<QRect> frames;
    for (int panel = 0; panel < panels; ++panel)
        frames.append({room.topLeft() + QPoint(0, titleHeight) + step * panel, stacks ? stacked : beside});
    return frames;
}

} // namespace tl
