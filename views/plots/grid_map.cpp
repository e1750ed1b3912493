#include "views/plots/grid_map.h"

#include "model/core/display.h"
#include "views/kit/commands.h"
#include "views/kit/look.h"
#include "views/kit/plain_text.h"
#include "views/kit/plot_file.h"
#include <QMouseEvent>
#include <QPainter>

namespace tl {
namespace {

constexpr int tallestRow = 20;
constexpr int widestColumn = 56;

} // namespace

QStringList shortLayerNames(const std::vector<std::string>& layers)
{
    std::string_view shared = layers.empty() ? std::string_view() : layers.front();
    for (const std::string& layer : layers)
        shared = shared.substr(0, std::ranges::mismatch(shared, layer).in1 - shared.begin());
    QStringList names;
    for (const std::string& layer : layers)
        names.append(shown(layer.substr(shared.rfind('.') + 1)));
    return names;
}

GridMap::GridMap(QWidget* parent) : QWidget(parent)
{
    markAsPlot(this, tr("Layer map"));
    setMouseTracking(true);
    setMinimumHeight(120);
    const auto step = [this](int modules, int layers) {
        return [this, modules, layers] { setCurrent({m_current.first + modules, m_current.second + layers}); };
    };
    addCommand(this, tr("Previous module"), {Qt::Key_Up}, step(-1, 0), Qt::WidgetShortcut);
    addCommand(this, tr("Next module"), {Qt::Key_Down}, step(1, 0), Qt::WidgetShortcut);
    addCommand(this, tr("Previous layer"), {Qt::Key_Left}, step(0, -1), Qt::WidgetShortcut);
    addCommand(this, tr("Next layer"), {Qt::Key_Right}, step(0, 1), Qt::WidgetShortcut);
    addCommand(
        this, tr("Go to the tensor"), {Qt::Key_Return}, [this] { choose(m_current); }, Qt::WidgetWithChildrenShortcut);
}

void GridMap::setCells(const LayerGrid& grid, std::map<Place, GridCell> cells, QList<std::pair<Tone, QString>> legend,
                       Scale kind)
{
    m_modules.clear();
    for (const std::string& module : grid.modules)
        m_modules.append(shown(module));
    m_layers = shortLayerNames(grid.layers);
    m_cells = std::move(cells);
    m_legend = std::move(legend);
    m_legend.removeIf([this](const auto& entry) {
        return std::ranges::none_of(m_cells, [&](const auto& cell) { return cell.second.tone == entry.first; });
    });
    if (m_current.first >= grid.modules.size() || m_current.second >= grid.layers.size())
        m_current = {};
    m_hovered.reset();
    m_scale = kind;
    findScale();
    updateGeometry();
    update();
}

void GridMap::findScale()
{
    m_lowest = HUGE_VAL;
    m_highest = 0;
    for (const auto& [place, cell] : m_cells) {
        if (cell.tone == Tone::Plain && cell.value > 0 && cell.value < HUGE_VAL) {
            m_lowest = std::min(m_lowest, *cell.value);
            m_highest = std::max(m_highest, *cell.value);
        }
    }
    m_isLog = m_scale == Scale::Magnitude && m_highest > 20 * m_lowest;
    if (m_scale == Scale::Magnitude) {
        m_lowest = m_isLog ? std::max(m_lowest, m_highest * 1e-6) : 0;
    } else if (m_highest > 0) {
        // Layers that differ by a fraction of a decibel should look alike.
        constexpr double narrowestScale = 6;
        m_lowest = std::floor(m_lowest);
        m_highest = std::max(std::ceil(m_highest), m_lowest + narrowestScale);
    }
}

void GridMap::setCurrent(Place place)
{
    if (std::cmp_greater_equal(place.first, m_modules.size()) || std::cmp_greater_equal(place.second, m_layers.size()))
        return;
    m_hovered = place;
    update();
    if (std::exchange(m_current, place).first != place.first)
        emit moduleChanged();
}

QSize GridMap::sizeHint() const
{
    return {400, static_cast<int>(std::min<qsizetype>(m_modules.size(), 40)) * tallestRow +
                     3 * (fontMetrics().height() + 6)};
}

QRectF GridMap::gridRect() const
{
    int labels = 0;
    for (const QString& module : m_modules.mid(0, 200))
        labels = std::max(labels, fontMetrics().horizontalAdvance(module));
    const int line = fontMetrics().height() + 6;
    constexpr qsizetype narrowestColumn = 8;
    const int spare = std::max(width() * 2 / 5, static_cast<int>(width() - narrowestColumn * m_layers.size()));
    const QRectF room = rect().adjusted(std::min(labels + 10, spare), line, -2, -2 * line);
    return {room.topLeft(), room.size().boundedTo(QSizeF(static_cast<double>(m_layers.size() * widestColumn),
                                                         static_cast<double>(m_modules.size() * tallestRow)))};
}

QRectF GridMap::rectOf(Place place) const
{
    const QRectF grid = gridRect();
    const QSizeF size(grid.width() / static_cast<double>(m_layers.size()),
                      grid.height() / static_cast<double>(m_modules.size()));
    return {grid.topLeft() + QPointF(size.width() * static_cast<double>(place.second),
                                     size.height() * static_cast<double>(place.first)),
            size};
}

std::optional<GridMap::Place> GridMap::placeAt(QPointF pixel) const
{
    const QRectF first = rectOf({});
    const double module = (pixel.y() - first.top()) / first.height();
    const double layer = std::max(0.0, (pixel.x() - first.left()) / first.width());
    if (!(module >= 0 && module < static_cast<double>(m_modules.size()) &&
          layer < static_cast<double>(m_layers.size())))
        return std::nullopt;
    return Place(static_cast<std::size_t>(module), static_cast<std::size_t>(layer));
}

QColor GridMap::colorOf(const GridCell& cell) const
{
    if (cell.tone == Tone::Bad)
        return nanColor;
    if (cell.tone == Tone::Warning)
        return theme().tint(theme().warning, 0.25F);
    if (cell.tone == Tone::Good)
        return theme().tint(theme().muted, 0.6F);
    if (cell.tone != Tone::Plain || !cell.value)
        return theme().tint(theme().muted, cell.tone == Tone::Muted ? 0.25F : 0.08F);
    return colorAt(m_isLog ? std::log(*cell.value / m_lowest) / std::log(m_highest / m_lowest)
                           : (*cell.value - m_lowest) / (m_highest - m_lowest));
}

QColor GridMap::colorAt(double position) const
{
    return colorOnMap(ColorMap::Viridis, m_scale == Scale::Decibels ? 1 - position : position);
}

void GridMap::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    painter.fillRect(rect(), theme().surface);
    if (m_cells.empty())
        return;
    const QRectF first = rectOf({});
    const int gap = std::min(first.width(), first.height()) >= 6 ? 1 : 0;
    for (const auto& [place, cell] : m_cells) {
        const QRectF box = first.translated(first.width() * static_cast<double>(place.second),
                                            first.height() * static_cast<double>(place.first));
        painter.fillRect(QRect(box.topLeft().toPoint(), box.bottomRight().toPoint() - QPoint(1 + gap, 1 + gap))
                             .united({box.topLeft().toPoint(), QSize(1, 1)}),
                         colorOf(cell));
    }
    if (m_hovered) {
        painter.setPen(QPen(theme().text, 2));
        painter.drawRect(rectOf(*m_hovered).adjusted(0, 0, -gap, -gap));
    }
    paintLabels(painter);
    paintLegend(painter);
}

void GridMap::paintLabels(QPainter& painter) const
{
    const QRectF first = rectOf({});
    const int line = fontMetrics().height();
    const auto moduleStep = static_cast<std::size_t>(std::ceil((line - 3) / std::max(first.height(), 1e-3)));
    for (std::size_t module = 0; std::cmp_less(module, m_modules.size()); module += moduleStep) {
        const QRectF box(0, rectOf({module, 0}).center().y() - line / 2.0, first.left() - 8, line);
        painter.setPen(module == m_current.first ? theme().accent : theme().muted);
        painter.drawText(
            box, Qt::AlignRight,
            fontMetrics().elidedText(m_modules[static_cast<int>(module)], Qt::ElideMiddle, qCeil(box.width()) + 1));
    }
    painter.setPen(theme().muted);
    double taken = -HUGE_VAL;
    for (int layer = 0; layer < m_layers.size(); ++layer) {
        const double centre = first.center().x() + first.width() * layer;
        const double half = fontMetrics().horizontalAdvance(m_layers[layer]) / 2.0 + 2;
        if (centre - half >= taken && centre + half <= width() + 4) {
            painter.drawText(QRectF(centre - half, 0, 2 * half, line + 2), Qt::AlignCenter, m_layers[layer]);
            taken = centre + half;
        }
    }
}

void GridMap::paintLegend(QPainter& painter) const
{
    const int line = fontMetrics().height() + 6;
    QRectF room(0, gridRect().bottom() + 1, width(), line);
    const auto write = [&](const QString& text) {
        painter.drawText(room, Qt::AlignVCenter, text);
        room.setLeft(room.left() + fontMetrics().horizontalAdvance(text) + 6);
    };
    const auto swatch = [&](double size, const QColor& color) {
        painter.fillRect(QRectF(room.left(), room.center().y() - 5, size, 10), color);
        room.setLeft(room.left() + size);
    };
    painter.setPen(theme().muted);
    if (m_highest > 0) {
        const bool isInDecibels = m_scale == Scale::Decibels;
        write((isInDecibels ? tr("Signal to noise  ") : QString()) + shown(displayNumber(m_lowest, 2)));
        for (int x = 0; x < 90; ++x)
            swatch(1, colorAt(x / 89.0));
        write(" " + shown(displayNumber(m_highest, 2)) + (isInDecibels ? " dB" : "") +
              (m_isLog ? tr(" (log)  ") : "  "));
    }
    for (const auto& [tone, text] : m_legend) {
        swatch(10, colorOf({.tone = tone}));
        write(" " + text + "  ");
    }
    room = QRectF(0, room.bottom(), width(), line);
    const auto hovered = m_hovered ? m_cells.find(*m_hovered) : m_cells.end();
    painter.setPen(hovered != m_cells.end() ? theme().text : theme().muted);
    write(hovered != m_cells.end() ? fontMetrics().elidedText(shown(hovered->second.name) + ": " + hovered->second.text,
                                                              Qt::ElideLeft, width())
                                   : tr("Click a cell to go to its tensor"));
}

void GridMap::mouseMoveEvent(QMouseEvent* event)
{
    const auto place = event->position().x() >= gridRect().left() ? placeAt(event->position()) : std::nullopt;
    if (std::exchange(m_hovered, place) != place)
        update();
}

void GridMap::mousePressEvent(QMouseEvent* event)
{
    const auto place = placeAt(event->position());
    if (place)
        setCurrent(*place);
    if (!place || event->button() != Qt::LeftButton)
        return event->ignore();
    if (event->position().x() >= gridRect().left())
        choose(*place);
}

void GridMap::choose(Place place)
{
    if (const auto cell = m_cells.find(place); cell != m_cells.end())
        emit tensorChosen(std::string(cell->second.name)); // A copy, since the cells may be replaced in answer.
}

} // namespace tl
