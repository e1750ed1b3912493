#include "app/gui/machines/remote_controller.h"

#include "app/engine/ssh_host.h"
#include "app/gui/kit/settings.h"
#include "views/kit/plain_text.h"
#include "views/shell/remote_dialog.h"

#include <QFileInfo>
#include <QTimer>

namespace tl::dialogs {
namespace {

/// Lists in the background the folders that a `RemoteDialog` asks for. It ends with the dialog.
class RemoteController final : public QObject {
public:
    using FindMachine = std::function<MachinePtr(const QString& host)>;

    RemoteController(RemoteDialog* dialog, FindMachine findMachine)
        : QObject(dialog), m_dialog(dialog), m_findMachine(std::move(findMachine))
    {
        dialog->setAttribute(Qt::WA_DeleteOnClose);
        connect(dialog, &RemoteDialog::hostChanged, this, &RemoteController::showHost);
        connect(dialog, &RemoteDialog::folderWanted, this, &RemoteController::list);
        connect(dialog, &RemoteDialog::copyWanted, this, [this] {
            machine()->allowCopying(m_offeredProgram);
            askFor(m_wantedFolder, m_onListed);
            m_dialog->showStatus(RemoteDialog::tr("Copying to %1…").arg(m_dialog->host()), Tone::Muted);
        });
        connect(dialog, &RemoteDialog::openWanted, this, &RemoteController::open);
        auto* remarkTimer = new QTimer(this);
        connect(remarkTimer, &QTimer::timeout, this, [this] {
            if (const std::string remark = m_job.remark(); !remark.empty())
                m_dialog->showStatus(shown(remark), Tone::Muted);
        });
        remarkTimer->start(std::chrono::milliseconds(200));
        showHost();
        dialog->open();
    }

    void list(const QString& folder) { askFor(folder, std::bind_front(&RemoteDialog::showFolder, m_dialog)); }

private:
    MachinePtr machine() const { return m_findMachine(m_dialog->host()); }
    bool hasNewCommand() const { return m_dialog->launchCommand() != settings::launchCommand(m_dialog->host()); }

    void open()
    {
        if (hasNewCommand())
            askFor("/", [this](const FolderContents&) { m_dialog->accept(); });
        else
            m_dialog->accept();
    }

    void askFor(const QString& folder, const std::function<void(FolderContents)>& onListed)
    {
        m_wantedFolder = folder;
        m_onListed = onListed;
        const MachinePtr host = machine();
        const QString activity =
            host->engine() && !hasNewCommand() ? RemoteDialog::tr("Asking %1…") : RemoteDialog::tr("Connecting to %1…");
        m_dialog->showStatus(activity.arg(host->host()), Tone::Muted);
        const QString command = m_dialog->launchCommand();
        m_connection = host->connectionWith(command);
        m_job.start([connectToEngine = m_connection, path = QFile::encodeName(folder).toStdString()](
                        const Call& call) { return connectToEngine(call)->ask(requests::ListFolder{path}, call); },
                    [this, command, onListed](FolderContents contents) {
                        // Only now, or a command that was tried in vain would break the host from then on.
                        machine()->rememberCommand(command);
                        onListed(std::move(contents));
                    },
                    [this](const Error& error) { showFailure(error); });
    }

    void showHost()
    {
        m_job.cancel();
        m_dialog->suggestLaunchCommand(settings::launchCommand(m_dialog->host()));
        if (const QString name = m_dialog->host(); !name.isEmpty() && !isValidHostName(name.toStdString()))
            m_dialog->refuseHost();
    }

    void showFailure(const Error& error)
    {
        if (const auto* missing = dynamic_cast<const ProgramMissing*>(&error)) {
            m_offeredProgram = missing->program;
            m_dialog->offerCopy(shownSentence(error.cause()));
        } else {
            m_dialog->showStatus(shownError(error), Tone::Bad);
        }
    }

    RemoteDialog* m_dialog;
    FindMachine m_findMachine;
    /// The last request, which is repeated once the program is to be copied.
    QString m_wantedFolder;
    std::function<void(FolderContents)> m_onListed;
    /// Keeps the engine of a command that is being tried.
    Connect m_connection;
    std::string m_offeredProgram;
    Job m_job;
};

} // namespace

QWidget* chooseRemotePath(QWidget* parent, Machines& machines, const QString& host, const PathChosen& chosen)
{
    QStringList hosts{host};
    for (const QString& path : settings::recentPaths())
        hosts.append(HostAndPath::parse(path).host);
    hosts.removeDuplicates();
    hosts.removeAll(QString());

    auto* dialog = new RemoteDialog(hosts, parent);
    auto* controller = new RemoteController(dialog, std::bind_front(&Machines::at, &machines));
    QObject::connect(dialog, &QDialog::accepted, parent,
                     [dialog, &machines, chosen] { chosen(machines.at(dialog->host())->spell(dialog->path())); });
    if (!host.isEmpty())
        controller->list({});
    return dialog;
}

void chooseFileOn(QWidget* parent, const MachinePtr& machine, const QString& title, const QString& filter,
                  const PathChosen& chosen)
{
    if (!machine->isRemote())
        return chooseFile(parent, title, chosen, filter);
    auto* dialog = new RemoteDialog({machine->host()}, parent);
    dialog->keepToItsHost(title);
    auto* controller = new RemoteController(dialog, [machine](const QString&) { return machine; });
    QObject::connect(dialog, &QDialog::accepted, parent, [dialog, chosen] { chosen(dialog->path()); });
    controller->list({});
}

void chooseSaveTargetOn(QWidget* parent, const Place& suggested, const QString& title, const QStringList& filters,
                        const TargetChosen& chosen)
{
    if (!suggested.machine->isRemote()) {
        return chooseSaveTarget(parent, title, suggested.path, filters,
                                [chosen](const QString& path) { chosen(path, QFile::exists(path)); });
    }
    const QFileInfo file(suggested.path);
    auto* dialog = new RemoteDialog({suggested.machine->host()}, parent);
    dialog->askForNewFile(title, file.fileName(), suffixOf(filters.front()));
    auto* controller = new RemoteController(dialog, [machine = suggested.machine](const QString&) { return machine; });
    QObject::connect(dialog, &QDialog::accepted, parent,
                     [dialog, chosen] { chosen(dialog->path(), dialog->replacesFile()); });
    controller->list(file.path());
}

} // namespace tl::dialogs
