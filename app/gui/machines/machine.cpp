#include "app/gui/machines/machine.h"

#include "app/engine/launch.h"
#include "app/engine/ssh_host.h"
#include "app/gui/kit/settings.h"
#include "app/gui/machines/askpass.h"
#include "views/kit/notice.h"
#include "views/kit/plain_text.h"

#include <QFile>
#include <QProcess>
#include <QRegularExpression>

namespace tl {
namespace {

/// The user's words, and after them ours. Words that have `serve` name the program themselves.
std::vector<std::string> launchWords(const QString& command, const EngineOptions& options)
{
    std::vector<std::string> words;
    for (const QString& word : QProcess::splitCommand(command))
        words.push_back(QFile::encodeName(word).toStdString());
    // It may stand within quotes, in a line for the host's shell.
    static const QRegularExpression serve(R"([\s"]serve($|[\s"';]))");
    if (!command.contains(serve)) {
        words.insert(words.end(), {"tensorloupe-cli", "serve"});
        std::ranges::copy(options.serveFlags(), std::back_inserter(words));
    }
    return words;
}

/// The user may have long forgotten that the host has a command of its own, so a failure recalls it.
EnginePtr launchRemembered(const Connect& launch, const std::string& command, const Call& call)
try {
    return launch(call);
} catch (const Error& error) {
    throw Error(error.cause() + ". This host's command, '" + command +
                "', is set under Start with, in File > Open remote");
}

} // namespace

Machine::Machine(QString host, EngineOptions options) : m_host(std::move(host)), m_options(std::move(options)) {}

QString Machine::spelledHost() const
{
    // The colons of an IPv6 address would be taken for the end of the host.
    const qsizetype start = m_host.lastIndexOf('@') + 1;
    return m_host.contains(':') ? m_host.left(start) + '[' + m_host.mid(start) + ']' : m_host;
}

QString Machine::rememberedCommand() const
{
    return isRemote() ? settings::launchCommand(m_host) : QString();
}

Connect Machine::connection()
{
    return connectionWith(rememberedCommand());
}

Connect Machine::connectionWith(const QString& launchCommand)
{
    const std::shared_ptr<Connector> connector = connectorFor(launchCommand);
    Connect start = starter(launchCommand);
    if (launchCommand == rememberedCommand()) {
        m_connector = connector;
        if (!launchCommand.isEmpty())
            start = std::bind_front(launchRemembered, start, launchCommand.toStdString());
    }
    return std::bind_front(&Connector::connect, connector, start);
}

void Machine::rememberCommand(const QString& launchCommand)
{
    settings::setLaunchCommand(m_host, launchCommand);
    m_connector = connectorFor(launchCommand);
}

std::shared_ptr<Connector> Machine::connectorFor(const QString& launchCommand)
{
    std::shared_ptr<Connector> connector = m_connectorsByCommand[launchCommand].lock();
    if (!connector) {
        connector = std::make_shared<Connector>();
        m_connectorsByCommand[launchCommand] = connector;
    }
    return connector;
}

Connect Machine::starter(const QString& launchCommand) const
{
    if (!isRemote())
        return [options = m_options](const Call& call) { return startEngineHere(options, call); };

    const std::string name = m_host.toStdString();
    const std::vector<std::string> environment = askpassEnvironment(m_options.programFolder, m_host);
    if (launchCommand.isEmpty()) {
        const SshHost host{name, environment, m_options.programFolder, m_options.serveFlags(), m_programToCopy};
        return std::bind_front(connectOverSsh, host);
    }
    const Command command{launchWords(launchCommand, m_options), environment};
    return std::bind_front(launchEngine, command, name);
}

void Machine::startDevice()
{
    readStatus(false);
}

void Machine::readStatus(bool startsDevice)
{
    m_statusJob.start(
        [connectToEngine = connection(), startsDevice](const Call& call) {
            const EnginePtr started = connectToEngine(call);
            return std::pair(started, started->ask(requests::ReadStatus{.startsDevice = startsDevice}, call));
        },
        [this, startsDevice](const auto& result) {
            noteStatus(result.first, result.second);
            // The CPU is named first, since a GPU takes seconds to start.
            if (!startsDevice)
                readStatus(true);
        },
        [this](const Error& error) { warnOfDevice(error.what()); });
}

QString Machine::device() const
{
    return isRemote() && !m_device.isEmpty() ? tr("%1 on %2").arg(m_device, m_host) : m_device;
}

void Machine::noteStatus(const EnginePtr& source, const EngineStatus& status)
{
    if (source != engine())
        return;
    m_programToCopy.clear();
    if (const QString name = shown(status.device); std::exchange(m_device, name) != name)
        emit deviceChanged();
    for (const std::string& warning : status.deviceWarnings)
        warnOfDevice(warning);

    const auto* remote = dynamic_cast<const RemoteEngine*>(source.get());
    QStringList lines;
    for (const std::string& line : partsOf(QString::fromStdString(remote != nullptr ? remote->banner() : ""), '\n'))
        lines.append(shown(line));
    if (!lines.isEmpty())
        noticeOnce(Tone::Plain, tr("%1 printed this at login; it does no harm").arg(m_host), firstFew(lines));
}

void Machine::warnOfDevice(const std::string& warning)
{
    noticeOnce(Tone::Warning,
               isRemote() ? tr("The GPU of %1 cannot be used").arg(m_host) : tr("This machine's GPU cannot be used"),
               shown(warning));
}

void Machine::noticeOnce(Tone tone, const QString& text, const QString& detail)
{
    if (m_noticed.contains(detail))
        return;
    m_noticed.insert(detail);
    emit noticed(tone, text, detail);
}

} // namespace tl
