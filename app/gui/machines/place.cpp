#include "app/gui/machines/place.h"

#include "app/engine/ssh_host.h"
#include "views/kit/plain_text.h"

#include <QDir>
#include <QRegularExpression>

namespace tl {

HostAndPath HostAndPath::parse(const QString& text)
{
    // The colon of a URL or of a Windows drive ends no host.
    static const QRegularExpression spelling(R"(^([^/:\[\]]*@)?(?|\[([^/\]]+)\]|([^/:\[\]]+)):(?!//|\\)(.*)\z)",
                                             QRegularExpression::DotMatchesEverythingOption);
    const QRegularExpressionMatch match = spelling.match(text);
    const QString name = match.captured(1) + match.captured(2);
    if (const QFileInfo local(text); local.exists() || local.isSymLink() || !isValidHostName(name.toStdString()))
        return {{}, text};
    return {name, match.captured(3)};
}

QString Place::name() const
{
    if (!machine->isRemote() || snapshotAt(path))
        return machine->spell(displayName(path));
    return machine->spell(shown(QDir::cleanPath(path).section('/', -1).toStdString()));
}

QString Place::nameOnceOpen(const Checkpoint& opened) const
{
    const bool isModelId = io::parseSnapshotPath(opened.path) && !snapshotAt(path);
    const QString own = isModelId ? shown(text().toStdString()) : name();
    return adapter.isEmpty() ? own : own + " + " + displayName(adapter);
}

std::function<ServedFile(const Call&)> Place::opener(requests::Open request, Connect connectToEngine) const
{
    request.path = QFile::encodeName(path).toStdString();
    request.reading.adapter = QFile::encodeName(adapter).toStdString();
    request.makesPathAbsolute = machine->isRemote();
    if (!connectToEngine)
        connectToEngine = machine->connection();
    return [request, connectToEngine, prefix = machine->spell({}).toStdString()](const Call& call) -> ServedFile {
        try {
            const EnginePtr engine = connectToEngine(call);
            return {engine->ask(request, call), engine};
        } catch (const ProgramMissing& error) {
            throw ProgramMissing(error.within(prefix + request.path), error.program);
        } catch (const Error& error) {
            throw Error(error.cause(), prefix + (error.file().empty() ? request.path : error.file()), error.tensor());
        }
    };
}

std::optional<io::SnapshotPath> snapshotAt(const QString& path)
{
    return io::parseSnapshotPath(QDir(path).absolutePath().toStdString());
}

QString displayName(const QString& path)
{
    if (const auto snapshot = snapshotAt(path))
        return shown(snapshot->file.empty() ? snapshot->id : snapshot->id + '/' + snapshot->file);
    return shown(QDir(QDir(path).absolutePath()).dirName().toStdString());
}

} // namespace tl
