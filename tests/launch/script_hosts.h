#pragma once

#include "app/gui/kit/settings.h"
#include "tests/support/driver.h"
#include "tests/support/files.h"

#include <QFile>
#include <QLabel>

#include <csignal>

namespace tl::test {

/// Hosts that a launch command reaches, which is a script on this machine. SshTest has the real ssh.
struct ScriptHosts {
    TempFolder m_folder;
    const Values m_values = noise(400, 1);

    /// The host `box`, with two dumps.
    void setUpBox() const
    {
        addHost("box");
        saveDump("home/a.safetensors", 1);
        saveDump("home/runs/b.safetensors", 2);
    }

    /// The script runs `prelude`, and then the engine in the folder `home`.
    void addHost(const std::string& name, const std::string& prelude = ":") const
    {
        const std::string start =
            "cd " + m_folder.path("home") + "; shift; exec '" TL_PROGRAM_DIR "/tensorloupe-cli' $@";
        const std::string script = m_folder.write(name + ".sh", prelude + "; echo $$ >$0.pid; " + start);
        settings::setLaunchCommand(QString::fromStdString(name), QString::fromStdString("sh " + script));
    }

    int processOf(const std::string& name) const { return std::stoi(contentOf(m_folder.path(name + ".sh.pid"))); }
    void killEngineOf(const std::string& name) const { ::kill(processOf(name), SIGKILL); }

    /// One that has ended but is not reaped yet has no program any more.
    bool isRunning(const std::string& name) const
    {
        return QFile::exists(QString("/proc/%1/exe").arg(processOf(name)));
    }

    std::string saveDump(const std::string& file, double factor) const
    {
        Values scaled = m_values;
        for (double& value : scaled)
            value *= factor;
        return m_folder.save(file, {makeTensor("in", {20, 20}, m_values), makeTensor("out", {20, 20}, scaled)}, true);
    }

    /// Large enough that the window asks before it fetches.
    /// The values are wide so that there are few of them, since plotting is slow under a sanitizer.
    std::string saveLarge(const std::string& file) const
    {
        return m_folder.writeHollow(file, {{"w", 65 << 20}}, DType::I64);
    }

    static QString device(Driver& user) { return user.find<QLabel>("Device").text(); }
};

} // namespace tl::test
