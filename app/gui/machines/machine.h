#pragma once

#include "app/engine/connector.h"
#include "app/gui/kit/job.h"
#include "views/kit/theme.h"

#include <QObject>
#include <QSet>

#include <map>

namespace tl {

/// This machine or a remote one, with the one engine that all its tabs share.
class Machine final : public QObject {
    Q_OBJECT

public:
    /// `host` is empty for this machine.
    Machine(QString host, EngineOptions options);

    const QString& host() const { return m_host; }
    bool isRemote() const { return !m_host.isEmpty(); }
    /// `host:path`, or on this machine the path alone.
    QString spell(const QString& path) const { return isRemote() ? spelledHost() + ':' + path : path; }

    /// For a job to call. It starts the engine unless that is running.
    Connect connection();
    /// The same with any launch command; empty stands for ssh. Unless the command is the remembered one, its engine
    /// lasts only as long as the result is kept.
    Connect connectionWith(const QString& launchCommand);
    /// For a command that has worked. Tabs that are open keep their engine until they reload.
    void rememberCommand(const QString& launchCommand);
    /// That of the remembered command. Null if none has been started.
    EnginePtr engine() const { return m_connector->current(); }
    /// The next connection first copies this program to the host.
    void allowCopying(std::string program) { m_programToCopy = std::move(program); }

    /// Connects, and starts the GPU now rather than on first use.
    void startDevice();
    /// For the status bar. Empty until the engine has said.
    QString device() const;
    /// Takes in what an engine has said of itself, if that is this machine's.
    void noteStatus(const EnginePtr& source, const EngineStatus& status);

signals:
    void deviceChanged();
    /// Once for each text.
    void noticed(tl::Tone tone, const QString& text, const QString& detail);

private:
    QString spelledHost() const;
    QString rememberedCommand() const;
    std::shared_ptr<Connector> connectorFor(const QString& launchCommand);
    Connect starter(const QString& launchCommand) const;
    void readStatus(bool startsDevice);
    void noticeOnce(Tone tone, const QString& text, const QString& detail);
    void warnOfDevice(const std::string& warning);

    QString m_host;
    EngineOptions m_options;
    std::string m_programToCopy;
    /// That of the remembered command.
    std::shared_ptr<Connector> m_connector = std::make_shared<Connector>();
    std::map<QString, std::weak_ptr<Connector>> m_connectorsByCommand;
    QString m_device;
    QSet<QString> m_noticed;
    Job m_statusJob;
};

using MachinePtr = std::shared_ptr<Machine>;

} // namespace tl
