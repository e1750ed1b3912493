#pragma once

#include "views/picture/colored_picture.h"
#include <QWidget>

namespace tl {

/// How A, B and their difference share the room.
enum class Presentation : std::uint8_t { SideBySide, Wipe, Difference };

/// A heatmap or a grid of images that pans and zooms. It holds one layer, or A, B and their difference with one
/// view and one cursor. It draws whatever pictures it has and asks for sharper ones.
class PictureCanvas final : public QWidget {
    Q_OBJECT

public:
    explicit PictureCanvas(bool showsImages, QWidget* parent = nullptr);

    /// Keeps the zoom if the mosaic stays the same.
    void setArrangement(const Arrangement& arrangement, const QStringList& titles);
    void setPresentation(Presentation presentation);
    /// Otherwise a heatmap fills its room.
    void setSquareCells(bool isSquare);
    /// What follows the title of each layer.
    void setTitleNotes(const QStringList& notes);
    /// These take an entry for each layer. An overview covers everything, and shows until the detail comes.
    void setOverviews(const std::vector<PicturePtr>& pictures, const std::vector<Look>& looks);
    void setDetails(const std::vector<PicturePtr>& pictures);
    void setLooks(const std::vector<Look>& looks);
    void setPick(std::optional<ViewPosition> position, bool bringsIntoView);
    void setRegion(std::optional<ViewCorners> region);
    /// While it is set, A and B change places.
    void setFlashing(bool isFlashing);
    void fit();

    PictureRequest request() const { return requestOf(m_viewport); }
    PictureRequest requestForAll() const;
    bool showsAll() const { return m_viewport.showsAll(); }
    /// The title of a panel, with its note.
    QString titleOf(int panel) const;
    /// How many rows and columns share a cell.
    QSize pooledBlock() const;
    /// The room of all the panels, without the rulers around them.
    QRect panelsRect() const { return m_frames.front() | m_frames.back(); }
    /// Where an element is drawn in a panel.
    QRectF rectOf(const ViewPosition& position, int panel = 0) const;

signals:
    void viewChanged();
    void hovered(std::optional<tl::ViewPosition> position);
    void picked(tl::ViewPosition position);
    void regionDragged(tl::ViewCorners corners);

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;

private:
    struct Layer {
        Look look;
        ColoredPicture overview;
        ColoredPicture detail;

        const ColoredPicture& sharpest() const { return detail.picture() ? detail : overview; }
    };

    enum class Drag : std::uint8_t { Pan, Wipe, Region };

    void addCommands();
    void layOut();
    void changeView(const std::function<void()>& change);
    void nudgePick(int rows, int columns);
    PictureRequest requestOf(const Viewport& viewport) const;
    QPointF inFrame(QPointF pixel) const;
    std::optional<ViewPosition> positionAt(QPointF pixel) const;
    /// A part of the tile in which the drag began, or whole tiles if the pointer is on another.
    ViewCorners regionDraggedTo(QPointF pixel) const;
    bool isWiping() const { return m_titles.size() > 1 && m_presentation == Presentation::Wipe; }
    bool hasProfiles() const { return !m_showsImages && m_frames.size() == 1 && !isWiping(); }
    int layerOf(int panel) const;
    void paintCaption(QPainter& painter) const;
    void paintPanel(QPainter& painter, int panel) const;
    void paintMargins(QPainter& painter, int panel) const;
    void paintCursors(QPainter& painter) const;
    void paintLayer(QPainter& painter, int layer, const QRectF& clip) const;

    bool m_showsImages;
    Arrangement m_arrangement;
    Mosaic m_mosaic;
    QStringList m_titles;
    QStringList m_titleNotes;
    bool m_hasSquareCells = false;
    bool m_fillsRoom = false;
    Presentation m_presentation = Presentation::SideBySide;
    std::vector<Layer> m_layers;
    QList<QRect> m_frames;
    Viewport m_viewport;
    std::optional<ViewPosition> m_hover;
    std::optional<ViewPosition> m_pick;
    std::optional<ViewCorners> m_region;
    /// Where the button went down.
    ViewPosition m_dragStart{};
    QPointF m_dragOrigin;
    QPointF m_lastPointer;
    double m_draggedPixels = 0;
    double m_wipeShare = 0.5;
    Drag m_drag = Drag::Pan;
    bool m_isFlashing = false;
};

} // namespace tl
