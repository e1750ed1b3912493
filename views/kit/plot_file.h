#pragma once

#include <QString>

class QWidget;

namespace tl {

/// Makes a widget one that "Save plot" can pick, and that a click gives the focus.
void markAsPlot(QWidget* widget, const QString& name);

bool isPlot(const QWidget& widget);

/// The plot under `parent` that has the focus, or else the largest that shows. Null if there is none.
QWidget* currentPlot(const QWidget& parent);

/// The content for a file of this name: PDF if the name ends so, otherwise PNG.
QByteArray renderPlot(QWidget& plot, const QString& path);

} // namespace tl
