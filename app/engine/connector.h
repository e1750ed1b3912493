#pragma once

#include "model/engine/engine.h"
#include "model/reduce/device_choice.h"

#include <condition_variable>

namespace tl {

/// Gives the engine of a machine, and may take long. Called off the GUI thread.
using Connect = std::function<EnginePtr(const Call&)>;

/// Lets all who need the engine of one machine share it. Safe to use from several threads.
class Connector {
public:
    /// The engine that is running, or else what `start` gives. One thread starts at a time, so that a password is asked
    /// for once. If that fails, it fails for the threads that have waited too.
    EnginePtr connect(const Connect& start, const Call& call);

    /// The one that was started last, alive or not. Null before that.
    EnginePtr current();

private:
    std::mutex m_mutex;
    std::condition_variable_any m_changed;
    bool m_isStarting = false;
    /// Why the last start failed. Null if it did not, or was cancelled.
    std::exception_ptr m_failure;
    EnginePtr m_engine;
};

struct EngineOptions {
    DeviceChoice device;
    /// 0 for every core.
    unsigned threads = 0;
    /// Where `tensorloupe` and `tensorloupe-cli` lie.
    std::string programFolder;
    /// Starts the command line as this machine's engine even if there is no GPU to use.
    bool prefersOwnProcess = false;

    /// To follow `serve`, on any machine.
    std::vector<std::string> serveFlags() const;
};

/// The window may not link CUDA, so where a GPU could be used this starts the command line, which does. If that fails,
/// the engine runs in this process and reports the failure as the GPU's.
EnginePtr startEngineHere(const EngineOptions& options, const Call& call);

} // namespace tl
