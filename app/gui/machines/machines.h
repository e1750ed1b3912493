#pragma once

#include "app/gui/machines/place.h"

namespace tl {

/// The machines that a window uses, one for each host.
class Machines final : public QObject {
    Q_OBJECT

public:
    explicit Machines(EngineOptions options) : m_options(std::move(options)) {}

    /// An empty host is this machine. Nothing is connected yet.
    MachinePtr at(const QString& host);
    Place placeOf(const QString& text);
    /// Disconnects from the hosts that nothing else holds on to.
    void dropUnused();

signals:
    /// Those of every `Machine`.
    void deviceChanged();
    void noticed(tl::Tone tone, const QString& text, const QString& detail);

private:
    EngineOptions m_options;
    std::map<QString, MachinePtr> m_byHost;
};

} // namespace tl
