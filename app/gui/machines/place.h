#pragma once

#include "app/gui/machines/machine.h"
#include "io/open/model_cache.h"

namespace tl {

/// A path as a user spells it.
struct HostAndPath {
    /// As scp reads `host:path`, except that a local path that exists wins.
    static HostAndPath parse(const QString& text);

    /// Empty for this machine.
    QString host;
    QString path;
};

/// An open file, and the engine whose handle it is.
struct ServedFile : OpenedFile {
    EnginePtr engine;
};

/// How the window opens a checkpoint until it is told otherwise.
inline const Reading usualReading{.weights = QuantizedWeights::Folded, .consolidates = true};

/// A file or a folder on some machine.
struct Place {
    bool operator==(const Place&) const = default;
    QString text() const { return machine->spell(path); }
    /// For a tab: the `displayName` of the path, after the host.
    QString name() const;
    /// The same, but whole if the path has turned out to be the id of a model.
    QString nameOnceOpen(const Checkpoint& opened) const;
    /// For a job to call. Its errors name the host too. Without `connectToEngine`, the machine's engine opens it.
    std::function<ServedFile(const Call&)> opener(requests::Open request, Connect connectToEngine = {}) const;

    MachinePtr machine;
    QString path;
    /// The path, on the same machine, of a LoRA that is merged in. Empty for none.
    QString adapter;
    /// The folder, on the same machine, in which the parts of divided work have left their results. Empty for none.
    QString results;
};

std::optional<io::SnapshotPath> snapshotAt(const QString& path);
/// For a tab or a message: the last part of a path, or the id of the model whose snapshot it is.
QString displayName(const QString& path);

} // namespace tl
