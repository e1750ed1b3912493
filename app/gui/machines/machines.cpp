#include "app/gui/machines/machines.h"

namespace tl {

MachinePtr Machines::at(const QString& host)
{
    MachinePtr& machine = m_byHost[host];
    if (!machine) {
        machine = std::make_shared<Machine>(host, m_options);
        connect(machine.get(), &Machine::deviceChanged, this, &Machines::deviceChanged);
        connect(machine.get(), &Machine::noticed, this, &Machines::noticed);
    }
    return machine;
}

Place Machines::placeOf(const QString& text)
{
    const auto [host, path] = HostAndPath::parse(text);
    return {at(host), path};
}

void Machines::dropUnused()
{
    std::erase_if(m_byHost,
                  [](const auto& entry) { return entry.second->isRemote() && entry.second.use_count() == 1; });
}

} // namespace tl
