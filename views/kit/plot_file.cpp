#include "views/kit/plot_file.h"

#include "model/core/error.h"
#include "views/kit/theme.h"
#include <QBuffer>
#include <QPdfWriter>
#include <qcustomplot.h>

namespace tl {
namespace {

constexpr const char* plotProperty = "isPlot";

bool writePdf(QWidget& plot, QIODevice& file)
{
    QPdfWriter writer(&file);
    writer.setResolution(plot.logicalDpiX());
    writer.setPageSize(QPageSize(QSizeF(plot.size()) / plot.logicalDpiX(), QPageSize::Inch, {}, QPageSize::ExactMatch));
    writer.setPageMargins({});
    QCPPainter painter(&writer);
    painter.setMode(QCPPainter::pmVectorized);
    painter.setMode(QCPPainter::pmNoCaching);
    painter.fillRect(plot.rect(), theme().surface);
    // A chart paints its widget from a bitmap, but can draw itself anew as vectors.
    if (auto* chart = plot.findChild<QCustomPlot*>())
        chart->toPainter(&painter, plot.width(), plot.height());
    else
        plot.render(&painter, {}, {}, QWidget::DrawChildren);
    return painter.end();
}

} // namespace

void markAsPlot(QWidget* widget, const QString& name)
{
    widget->setProperty(plotProperty, true);
    widget->setAccessibleName(name);
    widget->setFocusPolicy(Qt::StrongFocus);
}

bool isPlot(const QWidget& widget)
{
    return widget.property(plotProperty).toBool();
}

QWidget* currentPlot(const QWidget& parent)
{
    QWidget* largest = nullptr;
    for (QWidget* widget : parent.findChildren<QWidget*>()) {
        if (!widget->isVisible() || !isPlot(*widget))
            continue;
        if (widget->hasFocus())
            return widget;
        if (largest == nullptr || widget->width() * widget->height() > largest->width() * largest->height())
            largest = widget;
    }
    return largest;
}

QByteArray renderPlot(QWidget& plot, const QString& path)
{
    QBuffer content;
    content.open(QBuffer::WriteOnly);
    const bool isPdf = path.endsWith(".pdf", Qt::CaseInsensitive);
    if (!(isPdf ? writePdf(plot, content) : plot.grab().save(&content, "PNG")))
        throw Error("cannot draw the plot", path.toStdString());
    return content.data();
}

} // namespace tl
