#pragma once

#include <QStringList>

class QWidget;

/// What a designer would object to. Each function names the visible widgets under `window` that are at fault.
namespace tl::test {

/// Text that is cut off or elided, or that lies outside its parent.
QStringList clippedTexts(const QWidget& window);
/// Controls for which a screen reader has no name. A tooltip is none.
QStringList unnamedControls(const QWidget& window);
/// The height that the visible plots under `pane` span together, over the pane's.
double pictureShare(const QWidget& pane);

} // namespace tl::test
