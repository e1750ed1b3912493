#pragma once

#include <QKeySequence>
#include <QList>
#include <QString>
#include <functional>

class QAction;
class QWidget;

namespace tl {

/// Adds an action to a widget and its context menu. Its keys work wherever the focus is while the widget shows,
/// unless `context` says otherwise. The list of shortcuts is built from these.
QAction* addCommand(QWidget* owner, const QString& text, const QList<QKeySequence>& keys,
                    const std::function<void()>& run, Qt::ShortcutContext context = Qt::WindowShortcut);

/// Opens a list of every action under `window` that has a key.
void showShortcuts(QWidget* window);

} // namespace tl
