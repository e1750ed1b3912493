#include "views/picture/range_control.h"

#include "views/kit/theme.h"
#include <QMouseEvent>
#include <QPainter>

namespace tl {
namespace {

constexpr int barHeight = 8;
constexpr int sideRoom = 4;

} // namespace

RangeControl::RangeControl(QWidget* parent) : QWidget(parent)
{
    setAccessibleName(tr("Colour range"));
    setToolTip(tr("The histogram of the slice, with logarithmic counts. Drag a handle to set the colour range."));
    setFixedSize(132, 28);
    setCursor(Qt::SizeHorCursor);
}

void RangeControl::setLook(const Look& look, ValueRange extent)
{
    m_look = look;
    m_extent = extent;
    if (m_handle == nullptr)
        fitSpan();
    update();
}

void RangeControl::setHistogram(Histogram histogram)
{
    m_histogram = std::move(histogram);
    update();
}

void RangeControl::fitSpan()
{
    const auto [low, high] = m_look.range;
    const ValueRange span{std::min(low, std::max(m_extent.low, low - (high - low))),
                          std::max(high, std::min(m_extent.high, high + (high - low)))};
    if (std::exchange(m_span, span) != span)
        emit spanChanged();
}

double RangeControl::pixelOf(double value) const
{
    const double low = m_look.scaled(m_span.low) / 2;
    const double share = (m_look.scaled(value) / 2 - low) / (m_look.scaled(m_span.high) / 2 - low);
    return sideRoom + (share > 0 ? std::min(share, 1.0) : 0) * (width() - 2 * sideRoom);
}

double RangeControl::valueAt(double pixel) const
{
    const double share = (pixel - sideRoom) / (width() - 2 * sideRoom);
    return m_look.unscaled(std::lerp(m_look.scaled(m_span.low), m_look.scaled(m_span.high), share));
}

void RangeControl::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    const int floor = height() - barHeight - 2;
    const auto& [edges, counts] = m_histogram;
    const double tallest = counts.empty() ? 0 : std::log1p(std::ranges::max(counts));
    for (std::size_t i = 0; i < counts.size() && tallest > 0; ++i) {
        const double bar = std::log1p(counts[i]) / tallest * (floor - 2);
        const double left = std::round(pixelOf(edges[i]));
        const bool isInside = edges[i + 1] > m_look.range.low && edges[i] < m_look.range.high;
        painter.fillRect(QRectF(left, floor - bar, std::round(pixelOf(edges[i + 1])) - left, bar),
                         theme().tint(theme().muted, isInside ? 0.55F : 0.25F));
    }
    for (int x = sideRoom; x < width() - sideRoom; ++x)
        painter.fillRect(x, height() - barHeight, 1, barHeight, QColor(m_look.colorOf(valueAt(x + 0.5))));
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(theme().surface, 1));
    painter.setBrush(theme().text);
    for (const double end : {m_look.range.low, m_look.range.high})
        painter.drawRoundedRect(QRectF(pixelOf(end) - 2, 4, 4, height() - 4), 2, 2);
}

void RangeControl::mousePressEvent(QMouseEvent* event)
{
    const double middle = (pixelOf(m_look.range.low) + pixelOf(m_look.range.high)) / 2;
    m_handle = event->position().x() < middle ? &ValueRange::low : &ValueRange::high;
    mouseMoveEvent(event);
}

void RangeControl::mouseMoveEvent(QMouseEvent* event)
{
    if (m_handle == nullptr)
        return;
    ValueRange range = m_look.range;
    range.*m_handle = valueAt(event->position().x());
    if (range.low < range.high && std::isfinite(range.*m_handle))
        emit rangeDragged(range);
}

void RangeControl::mouseReleaseEvent(QMouseEvent* /*event*/)
{
    m_handle = nullptr;
    fitSpan();
    update();
}

} // namespace tl
