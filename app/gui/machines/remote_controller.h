#pragma once

#include "app/gui/kit/file_dialogs.h"
#include "app/gui/machines/machines.h"

namespace tl::dialogs {

/// Asks for a host, and a file or a folder there. `chosen` gets `host:path`. It connects at once if `host` is given.
/// Returns the dialog, which deletes itself.
QWidget* chooseRemotePath(QWidget* parent, Machines& machines, const QString& host, const PathChosen& chosen);

/// As `chooseFile`, for a file that an engine reads. `chosen` gets a path without its host.
void chooseFileOn(QWidget* parent, const MachinePtr& machine, const QString& title, const QString& filter,
                  const PathChosen& chosen);

/// Gets a path without its host, and whether the user has agreed to replace what is there.
using TargetChosen = std::function<void(const QString& path, bool replaces)>;
/// As `chooseSaveTarget`, for a file that an engine writes. `suggested` is a name or a path.
void chooseSaveTargetOn(QWidget* parent, const Place& suggested, const QString& title, const QStringList& filters,
                        const TargetChosen& chosen);

} // namespace tl::dialogs
