#include "views/picture/picture_canvas.h"

#include "views/kit/commands.h"
#include "views/kit/plot_file.h"
#include "views/picture/margins.h"
#include "views/picture/panel_frames.h"
#include <QMouseEvent>

namespace tl {
namespace {

/// In pixels. Anything less is a click.
constexpr double shortestDrag = 4;

/// Tokens by features, say. That is no photograph, and with its proportions kept it would be a thin line.
bool isStrip(const Arrangement& arrangement)
{
    const std::uint64_t rows = arrangement.extent(AxisRole::Rows);
    const std::uint64_t columns = arrangement.extent(AxisRole::Columns);
    return arrangement.extent(AxisRole::Channels) == 1 && std::max(rows, columns) / 4 > std::min(rows, columns);
}

} // namespace

PictureCanvas::PictureCanvas(bool showsImages, QWidget* parent) : QWidget(parent), m_showsImages(showsImages)
{
    markAsPlot(this, showsImages ? tr("Picture") : tr("Heatmap"));
    setMouseTracking(true);
    setMinimumSize(160, 140);
    addCommands();
    layOut();
}

void PictureCanvas::addCommands()
{
    const auto zoomBy = [this](double factor) {
        return [this, factor] {
            changeView([&] {
                m_viewport.zoomAt(m_pick ? inFrame(rectOf(*m_pick).center()) : QRectF({}, m_viewport.frame()).center(),
                                  factor);
            });
        };
    };
    addCommand(this, tr("Show all"), {Qt::Key_F}, [this] { fit(); });
    addCommand(this, tr("Zoom in"), {Qt::Key_Plus, Qt::Key_Equal}, zoomBy(2));
    addCommand(this, tr("Zoom out"), {Qt::Key_Minus}, zoomBy(0.5));

    for (const auto& [name, key, way] : {std::tuple(tr("left"), Qt::Key_Left, QPoint(-1, 0)),
                                         {tr("right"), Qt::Key_Right, {1, 0}},
                                         {tr("up"), Qt::Key_Up, {0, -1}},
                                         {tr("down"), Qt::Key_Down, {0, 1}}}) {
        const QPoint step = way;
        addCommand(
            this, tr("Move the cursor %1").arg(name), {key}, [this, step] { nudgePick(step.y(), step.x()); },
            Qt::WidgetShortcut);
        addCommand(
            this, tr("Pan %1").arg(name), {Qt::SHIFT | key},
            [this, step] { changeView([&] { m_viewport.pan(step * -120); }); }, Qt::WidgetShortcut);
    }
}

void PictureCanvas::setArrangement(const Arrangement& arrangement, const QStringList& titles)
{
    if (arrangement.shape() != m_arrangement.shape() || titles.size() != m_titles.size())
        m_layers.clear();
    m_arrangement = arrangement;
    m_titles = titles;
    m_hover.reset();
    layOut();
}

void PictureCanvas::setPresentation(Presentation presentation)
{
    m_presentation = presentation;
    changeView([this] { layOut(); });
}

void PictureCanvas::setSquareCells(bool isSquare)
{
    m_hasSquareCells = isSquare;
    changeView([this] { layOut(); });
}

void PictureCanvas::setTitleNotes(const QStringList& notes)
{
    m_titleNotes = notes;
    update();
}

void PictureCanvas::layOut()
{
    const int panels =
        m_titles.size() > 1 && m_presentation == Presentation::SideBySide ? static_cast<int>(m_titles.size()) : 1;
    m_frames.resize(panels);

    const int line = fontMetrics().height() + 4;
    const AxisSlice rows = m_arrangement.along(AxisRole::Rows);
    const int indexWidth =
        fontMetrics().horizontalAdvance(QString::number(std::max(rows.start, rows.indexAt(rows.count - 1))));
    const int profile = hasProfiles() ? profileDepth : 0;
    const QMargins margins =
        m_showsImages ? QMargins(0, 0, 0, line) : QMargins(line + indexWidth + 8, profile, profile + 2, line);
    m_frames = panelFrames(rect() - margins, panels, m_titles.size() > 1 ? line : 0, m_arrangement);
    m_viewport.setFrame(m_frames.front().size());

    const Mosaic mosaic = Mosaic::of(m_arrangement, m_viewport.frame().width() / m_viewport.frame().height());
    if (mosaic.rows != m_mosaic.rows || mosaic.columns != m_mosaic.columns || mosaic.tiles != m_mosaic.tiles)
        m_layers.clear();
    const bool fillsRoom = m_showsImages ? isStrip(m_arrangement) : !m_hasSquareCells;
    if (mosaic != m_mosaic || fillsRoom != m_fillsRoom)
        m_viewport.setContent(mosaic.whole(), fillsRoom);
    m_mosaic = mosaic;
    m_fillsRoom = fillsRoom;
    update();
}

void PictureCanvas::setOverviews(const std::vector<PicturePtr>& pictures, const std::vector<Look>& looks)
{
    m_layers.clear();
    for (std::size_t i = 0; i < pictures.size(); ++i)
        m_layers.push_back({looks[i], {pictures[i], looks[i]}, {}});
    update();
}

void PictureCanvas::setDetails(const std::vector<PicturePtr>& pictures)
{
    for (std::size_t i = 0; i < m_layers.size(); ++i)
        m_layers[i].detail = {i < pictures.size() ? pictures[i] : nullptr, m_layers[i].look};
    update();
}

void PictureCanvas::setLooks(const std::vector<Look>& looks)
{
    for (std::size_t i = 0; i < std::min(m_layers.size(), looks.size()); ++i)
        m_layers[i] = {looks[i], {m_layers[i].overview.picture(), looks[i]}, {m_layers[i].detail.picture(), looks[i]}};
    update();
}

void PictureCanvas::setPick(std::optional<ViewPosition> position, bool bringsIntoView)
{
    m_pick = position;
    update();
    if (position && bringsIntoView)
        changeView([&] {
            m_viewport.centreOn(m_viewport.toContent(inFrame({}) + rectOf(*position).center()),
                                m_showsImages ? 12 : 56);
        });
}

void PictureCanvas::setRegion(std::optional<ViewCorners> region)
{
    m_region = region;
    update();
}

void PictureCanvas::setFlashing(bool isFlashing)
{
    m_isFlashing = isFlashing;
    update();
}

void PictureCanvas::fit()
{
    changeView([this] { m_viewport.fit(); });
}

void PictureCanvas::changeView(const std::function<void()>& change)
{
    change();
    update();
    emit viewChanged();
}

void PictureCanvas::nudgePick(int rows, int columns)
{
    ViewPosition position = m_pick.value_or(positionAt(m_frames.front().center()).value_or(ViewPosition{}));
    position[2] += position[2] + rows < m_mosaic.rows ? rows : 0;
    position[3] += position[3] + columns < m_mosaic.columns ? columns : 0;
    if (!QRectF(m_frames.front()).contains(rectOf(position)))
        changeView([&] { m_viewport.pan(QRectF(m_frames.front()).center() - rectOf(position).center()); });
    emit picked(position);
}

PictureRequest PictureCanvas::requestOf(const Viewport& viewport) const
{
    return {m_mosaic, viewport.visible(), viewport.frame().width(), viewport.frame().height()};
}

PictureRequest PictureCanvas::requestForAll() const
{
    Viewport all = m_viewport;
    all.fit();
    return requestOf(all);
}

QSize PictureCanvas::pooledBlock() const
{
    const PooledMatrix* plane = m_layers.empty() ? nullptr : m_layers.front().sharpest().firstPlane();
    const auto asInt = [](std::uint64_t block) { return static_cast<int>(std::min<std::uint64_t>(block, INT_MAX)); };
    return plane == nullptr ? QSize(1, 1) : QSize(asInt(plane->columns.block), asInt(plane->rows.block));
}

QRectF PictureCanvas::rectOf(const ViewPosition& position, int panel) const
{
    const Region tile = m_mosaic.tileRegion(position[0]);
    return m_viewport
        .toPixels({tile.left + static_cast<double>(position[3]), tile.top + static_cast<double>(position[2]), 1, 1})
        .translated(m_frames[panel].topLeft());
}

QPointF PictureCanvas::inFrame(QPointF pixel) const
{
    const auto frame =
        std::ranges::find_if(m_frames, [&](const QRect& rect) { return rect.contains(pixel.toPoint()); });
    return pixel - (frame == m_frames.end() ? m_frames.front() : *frame).topLeft();
}

std::optional<ViewPosition> PictureCanvas::positionAt(QPointF pixel) const
{
    const QPointF point = m_viewport.toContent(inFrame(pixel));
    return QRectF({}, m_viewport.frame()).contains(inFrame(pixel)) ? m_mosaic.positionAt(point.x(), point.y())
                                                                   : std::nullopt;
}

ViewCorners PictureCanvas::regionDraggedTo(QPointF pixel) const
{
    const QPointF point = m_viewport.toContent(pixel - m_dragOrigin);
    const std::optional<ViewPosition> end = m_mosaic.positionAt(point.x(), point.y());
    if (end && (*end)[0] != m_dragStart[0])
        return {{{m_dragStart[0], 0, 0, 0}, {(*end)[0], 0, m_mosaic.rows - 1, m_mosaic.columns - 1}}};
    // In a gap between the tiles, or beyond them.
    if (!end && m_region && (*m_region)[0][0] == m_dragStart[0] && (*m_region)[1][0] != m_dragStart[0])
        return *m_region;
    const Region tile = m_mosaic.tileRegion(m_dragStart[0]);
    const auto indexAt = [](double offset, double size) {
        return static_cast<std::uint64_t>(std::clamp(offset, 0.0, size - 1));
    };
    return {
        m_dragStart,
        {m_dragStart[0], 0, indexAt(point.y() - tile.top, tile.height), indexAt(point.x() - tile.left, tile.width)}};
}

bool PictureCanvas::event(QEvent* event)
{
    if (event->type() == QEvent::Leave) {
        m_hover.reset();
        update();
        emit hovered(m_hover);
    }
    return QWidget::event(event);
}

void PictureCanvas::resizeEvent(QResizeEvent* /*event*/)
{
    changeView([this] { layOut(); });
}

void PictureCanvas::wheelEvent(QWheelEvent* event)
{
    changeView([&] { m_viewport.zoomAt(inFrame(event->position()), std::pow(1.5, event->angleDelta().y() / 120.0)); });
}

void PictureCanvas::mousePressEvent(QMouseEvent* event)
{
    m_lastPointer = event->position();
    m_draggedPixels = 0;
    m_dragOrigin = m_lastPointer - inFrame(m_lastPointer);
    const std::optional<ViewPosition> position = positionAt(m_lastPointer);
    m_dragStart = position.value_or(ViewPosition{});
    // While all is in view, there is nowhere to pan to.
    const bool selects = showsAll() || event->modifiers().testFlag(Qt::ShiftModifier);
    if (isWiping() && std::abs(inFrame(m_lastPointer).x() - m_wipeShare * m_viewport.frame().width()) < 12)
        m_drag = Drag::Wipe;
    else
        m_drag = position && selects ? Drag::Region : Drag::Pan;
    event->setAccepted(event->button() == Qt::LeftButton);
}

void PictureCanvas::mouseMoveEvent(QMouseEvent* event)
{
    if (event->buttons().testFlag(Qt::LeftButton)) {
        const QPointF moved = event->position() - std::exchange(m_lastPointer, event->position());
        m_draggedPixels += moved.manhattanLength();
        if (m_drag == Drag::Wipe)
            m_wipeShare = std::clamp(inFrame(m_lastPointer).x() / m_viewport.frame().width(), 0.0, 1.0);
        else if (m_drag == Drag::Pan)
            changeView([&] { m_viewport.pan(moved); });
        else if (m_draggedPixels >= shortestDrag)
            m_region = regionDraggedTo(m_lastPointer);
    }
    update();
    if (const auto position = positionAt(event->position()); std::exchange(m_hover, position) != position)
        emit hovered(position);
}

void PictureCanvas::mouseReleaseEvent(QMouseEvent* event)
{
    if (event->button() != Qt::LeftButton)
        return event->ignore();
    const std::optional<ViewPosition> position = positionAt(event->position());
    if (m_draggedPixels < shortestDrag && position)
        emit picked(*position);
    else if (m_draggedPixels >= shortestDrag && m_drag == Drag::Region && m_region)
        emit regionDragged(*m_region);
}

void PictureCanvas::mouseDoubleClickEvent(QMouseEvent* /*event*/)
{
    m_drag = Drag::Pan;
    fit();
}

} // namespace tl
