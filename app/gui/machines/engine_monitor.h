#pragma once

#include "app/gui/machines/machine.h"

#include <QElapsedTimer>
#include <QTimer>

namespace tl {

/// Asks an engine up to twice a second whether some files have changed, and so also finds out when the engine is lost.
/// The system's notifications would miss what other machines write to a shared file system.
class EngineMonitor final : public QObject {
    Q_OBJECT

public:
    EngineMonitor();

    /// `machine` hears what the engine says of its device. Changes count from `stamp`, or else from the first answer.
    void watch(MachinePtr machine, EnginePtr engine, std::vector<std::string> paths,
               std::optional<std::uint64_t> stamp = {});
    /// Changes that come while this is off are reported once it is on again.
    void setReportsChanges(bool reports);
    bool hasLostEngine() const { return m_engine && !m_engine->isAlive(); }

signals:
    /// At the first sign of it.
    void filesChanging();
    /// Once the files have been left alone for a moment.
    void filesChanged();
    void engineLost(const QString& host, const QString& reason);

private:
    void startOver();
    void askForStatus();
    void askAgainLater();
    void compareStamp(std::uint64_t stamp);

    MachinePtr m_machine;
    EnginePtr m_engine;
    std::vector<std::string> m_paths;
    bool m_reportsChanges = false;
    std::optional<std::uint64_t> m_stamp;
    bool m_hasUnreportedChange = false;
    QElapsedTimer m_sinceAsking;
    qint64 m_lastLookMilliseconds = 0;
    QTimer m_timer;
    Job m_job;
};

} // namespace tl
