#pragma once

#include <QStringList>

#include <functional>

class QWidget;

/// Dialogs that return at once, so that scans keep reporting. `chosen` is not called if the user cancels or the
/// parent goes away.
namespace tl::dialogs {

using PathChosen = std::function<void(const QString&)>;

/// Calls `chosen` for each file.
void chooseFiles(QWidget* parent, const PathChosen& chosen);
/// Without a filter, it offers tensor files.
void chooseFile(QWidget* parent, const QString& title, const PathChosen& chosen, const QString& filter = {});
void chooseFolder(QWidget* parent, const PathChosen& chosen);
/// `filters` are like `PNG image (*.png)`, and the chosen one supplies a missing extension. Asks before an existing
/// file is replaced.
void chooseSaveTarget(QWidget* parent, const QString& title, const QString& name, const QStringList& filters,
                      const PathChosen& chosen);
/// `png`, for `PNG image (*.png)`.
QString suffixOf(const QString& filter);

enum class TensorCount : std::uint8_t { Any, Many };
/// For the formats that can be exported to.
QStringList exportFilters(TensorCount count);

} // namespace tl::dialogs
