#pragma once

#include <QString>

namespace tl {

class MainWindow;

/// Runs the event loop until no job is left and the window has caught up.
void waitUntilIdle();

/// Saves the window once its work is done, with `selection` and `view` showing if they are given. Throws if either is
/// unknown or the image cannot be written, and, after saving it, if a file did not open.
void saveScreenshot(MainWindow& window, const QString& file, const QString& selection, const QString& view);

} // namespace tl
