#pragma once

#include "views/kit/look.h"
#include "views/picture/viewport.h"

class QPainter;

namespace tl {

/// A pooled picture in its colours, ready to be drawn at any zoom.
class ColoredPicture {
public:
    ColoredPicture() = default;
    ColoredPicture(PicturePtr picture, const Look& look);

    const PicturePtr& picture() const { return m_picture; }
    /// Of the first tile; null if there is none.
    const PooledMatrix* firstPlane() const;

    void drawCells(QPainter& painter, const Mosaic& mosaic, const Viewport& viewport) const;
    /// Numbers in cells that have room for them, or else rings around lone outliers and non-finite values.
    void drawAnnotations(QPainter& painter, const Mosaic& mosaic, const Viewport& viewport) const;

private:
    struct Mark {
        std::uint64_t tile;
        Region cell;
        QColor color;
    };

    void findMarks();
    void drawNumbers(QPainter& painter, std::size_t index, const Region& place, const Viewport& viewport) const;

    PicturePtr m_picture;
    Look m_look;
    std::vector<QImage> m_images;
    std::vector<Mark> m_marks;
};

} // namespace tl
