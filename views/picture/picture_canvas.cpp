#include "views/picture/picture_canvas.h"

#include "model/core/display.h"
#include "views/kit/commands.h"
#include "views/kit/plain_text.h"
#include "views/kit/plot_file.h"
#include "views/kit/theme.h"
#include "views/picture/margins.h"
#include <QMouseEvent>
#include <QPainter>

namespace tl {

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
    setContextMenuPolicy(Qt::NoContextMenu); // The view around it has the menu.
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

void PictureCanvas::layOut()
{
    const int panels =
        m_titles.size() > 1 && m_presentation == Presentation::SideBySide ? static_cast<int>(m_titles.size()) : 1;
    m_frames.resize(panels);
    const int line = fontMetrics().height() + 6;
    const AxisSlice rows = m_arrangement.along(AxisRole::Rows);
    const int ruler =
        m_showsImages
            ? 0
            : fontMetrics().horizontalAdvance(QString::number(std::max(rows.start, rows.indexAt(rows.count)))) + 10;
    const int profile = hasProfiles() ? profileDepth : 0;
    const int title = m_titles.size() > 1 ? line : 0;
    const QRect room =
        rect().adjusted(ruler, profile + 2, -profile - (m_showsImages ? 0 : 10), m_showsImages ? 0 : -line);
    const bool stacks = m_arrangement.extent(AxisRole::Columns) > 2 * rows.count;
    constexpr int gap = 10;
    for (int i = 0; i < panels; ++i) {
        const QSize size = stacks ? QSize(room.width(), room.height() / panels)
                                  : QSize((room.width() + gap) / panels - gap, room.height());
        m_frames[i] =
            QRect(room.topLeft() + (stacks ? QPoint(0, size.height()) : QPoint(size.width() + gap, 0)) * i, size)
                .adjusted(0, title, 0, 0);
    }
    m_viewport.setFrame(m_frames.front().size());
    const Mosaic mosaic = Mosaic::of(m_arrangement, m_viewport.frame().width() / m_viewport.frame().height());
    if (mosaic.rows != m_mosaic.rows || mosaic.columns != m_mosaic.columns || mosaic.tiles != m_mosaic.tiles)
        m_layers.clear();
    if (std::exchange(m_mosaic, mosaic) != mosaic)
        m_viewport.setContent(mosaic.whole(), !m_showsImages);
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
    m_dragsWipe = isWiping() && std::abs(inFrame(m_lastPointer).x() - m_wipeShare * m_viewport.frame().width()) < 12;
    event->setAccepted(event->button() == Qt::LeftButton);
}

void PictureCanvas::mouseMoveEvent(QMouseEvent* event)
{
    if (event->buttons().testFlag(Qt::LeftButton)) {
        const QPointF moved = event->position() - std::exchange(m_lastPointer, event->position());
        m_draggedPixels += moved.manhattanLength();
        if (m_dragsWipe)
            m_wipeShare = std::clamp(inFrame(m_lastPointer).x() / m_viewport.frame().width(), 0.0, 1.0);
        else
            changeView([&] { m_viewport.pan(moved); });
    }
    update();
    if (const auto position = positionAt(event->position()); std::exchange(m_hover, position) != position)
        emit hovered(position);
}

void PictureCanvas::mouseReleaseEvent(QMouseEvent* event)
{
    if (const auto position = positionAt(event->position());
        position && m_draggedPixels < 4 && event->button() == Qt::LeftButton)
        emit picked(*position);
}

void PictureCanvas::mouseDoubleClickEvent(QMouseEvent* /*event*/)
{
    fit();
}

int PictureCanvas::layerOf(int panel) const
{
    if (m_titles.size() > 1 && m_presentation == Presentation::Difference)
        return m_isFlashing ? 0 : static_cast<int>(m_titles.size()) - 1;
    return m_isFlashing && m_titles.size() > 1 && panel < 2 ? 1 - panel : panel;
}

void PictureCanvas::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    painter.fillRect(rect(), theme().surface);
    if (m_layers.empty()) {
        painter.setPen(theme().muted);
        painter.drawText(rect(), Qt::AlignCenter, tr("Reading…"));
        return;
    }
    for (int panel = 0; panel < m_frames.size(); ++panel) {
        painter.save();
        painter.translate(m_frames[panel].topLeft());
        paintPanel(painter, panel);
        painter.restore();
    }
}

void PictureCanvas::paintPanel(QPainter& painter, int panel) const
{
    const QRectF frame({}, m_viewport.frame());
    const QRectF content = m_viewport.toPixels(m_mosaic.whole()) & frame;
    const Layer& layer = m_layers[layerOf(panel)];
    paintLayer(painter, layerOf(panel), frame.adjusted(0, 0, 2, 2));
    if (isWiping()) {
        const double edge = m_wipeShare * frame.width();
        paintLayer(painter, layerOf(1), frame.adjusted(edge, 0, 2, 2));
        painter.fillRect(QRectF(edge - 1, content.top(), 2, content.height()), theme().text);
        painter.fillRect(QRectF(edge - 4, content.center().y() - 16, 8, 32), theme().text);
    }
    if (m_titles.size() > 1) {
        const QRectF line(content.left(), content.top() - (hasProfiles() ? profileDepth : 0) - 24,
                          std::max(content.width(), frame.width() - content.left()), 22);
        const auto range = [&] {
            return shown(displayNumber(layer.look.range.low, 2) + " to " + displayNumber(layer.look.range.high, 2));
        };
        painter.setPen(theme().text);
        painter.drawText(line, Qt::AlignBottom,
                         m_titles[layerOf(panel)] +
                             (layerOf(panel) == 2 && m_frames.size() > 1 ? "   " + range() : ""));
        if (isWiping())
            painter.drawText(line.adjusted(0, 0, content.right() - line.right(), 0), Qt::AlignBottom | Qt::AlignRight,
                             m_titles[layerOf(1)]);
    }
    if (!m_showsImages && m_frames[panel].left() == m_frames.front().left())
        drawRuler(painter, m_viewport, content, m_arrangement.along(AxisRole::Rows), Qt::Vertical);
    if (!m_showsImages && m_frames[panel].top() == m_frames.back().top())
        drawRuler(painter, m_viewport, content, m_arrangement.along(AxisRole::Columns), Qt::Horizontal);
    if (const PooledMatrix* plane = layer.sharpest().firstPlane(); plane != nullptr && hasProfiles())
        drawProfiles(painter, m_viewport, content, *plane);

    painter.setClipRect(frame.adjusted(-3, -3, 3, 3));
    for (const auto& [position, width] : {std::pair(m_hover, 1), {m_pick, 2}}) {
        const QRectF cell = rectOf(position.value_or(ViewPosition{})).translated(-m_frames.front().topLeft());
        const QSizeF size = cell.size().expandedTo({7, 7});
        for (const QPen& pen : {QPen(theme().surface, width + 2), QPen(theme().text, width)}) {
            painter.setPen(pen);
            if (position && cell.intersects(frame))
                painter.drawRect(QRectF(cell.center() - QRectF({}, size).center(), size));
        }
    }
}

void PictureCanvas::paintLayer(QPainter& painter, int layer, const QRectF& clip) const
{
    painter.save();
    painter.setClipRect(clip);
    m_layers[layer].overview.drawCells(painter, m_mosaic, m_viewport);
    m_layers[layer].detail.drawCells(painter, m_mosaic, m_viewport);
    m_layers[layer].sharpest().drawAnnotations(painter, m_mosaic, m_viewport);
    painter.restore();
}

} // namespace tl
