#include "app/gui/machines/engine_monitor.h"

#include "views/kit/plain_text.h"

namespace tl {

EngineMonitor::EngineMonitor()
{
    m_timer.setSingleShot(true);
    connect(&m_timer, &QTimer::timeout, this, &EngineMonitor::askForStatus);
}

void EngineMonitor::watch(MachinePtr machine, EnginePtr engine, std::vector<std::string> paths,
                          std::optional<std::uint64_t> stamp)
{
    // Keeping the stamp catches a change that came during a reload that has failed.
    if (!stamp && engine == m_engine && paths == m_paths)
        return;
    m_machine = std::move(machine);
    m_engine = std::move(engine);
    m_paths = std::move(paths);
    m_stamp = stamp;
    m_hasUnreportedChange = false;
    startOver();
}

void EngineMonitor::setReportsChanges(bool reports)
{
    if (std::exchange(m_reportsChanges, reports) != reports && !hasLostEngine())
        startOver();
}

void EngineMonitor::startOver()
{
    m_timer.stop();
    m_job.cancel();
    if (m_engine)
        askForStatus();
}

void EngineMonitor::askForStatus()
{
    const requests::ReadStatus request{m_reportsChanges ? m_paths : std::vector<std::string>()};
    m_sinceAsking.start();
    m_job.ask(
        m_engine, request,
        [this](const EngineStatus& status) {
            askAgainLater();
            m_machine->noteStatus(m_engine, status);
            if (m_reportsChanges)
                compareStamp(status.stamp);
        },
        [this](const Error& error) {
            if (isLoss(error))
                emit engineLost(m_machine->host(), shownSentence(error.cause()));
            else
                askAgainLater();
        });
}

void EngineMonitor::askAgainLater()
{
    // Two slow looks in a row earn a longer pause. One may have been slow by accident.
    const qint64 look = m_sinceAsking.elapsed();
    const qint64 pause = 4 * std::min(look, std::exchange(m_lastLookMilliseconds, look));
    m_timer.start(std::chrono::milliseconds(std::max<qint64>(500, pause)));
}

void EngineMonitor::compareStamp(std::uint64_t stamp)
{
    const bool differs = std::exchange(m_stamp, stamp).value_or(stamp) != stamp;
    const bool differedBefore = std::exchange(m_hasUnreportedChange, differs);
    if (differs && !differedBefore)
        emit filesChanging();
    else if (!differs && differedBefore)
        emit filesChanged();
}

} // namespace tl
