#include "app/cli/interruption.h"

#include "model/runtime/sleep.h"

#include <atomic>
#include <csignal>

namespace tl::cli {
namespace {

std::atomic<int> caughtSignal = 0;

} // namespace

// A handler may do next to nothing, so a thread passes the news on.
Interruption::Interruption()
    : m_watcher([source = m_source](const std::stop_token& done) mutable {
          while (sleepUnlessStopped(done, std::chrono::milliseconds(20))) {
              if (caughtSignal != 0 && source.request_stop())
                  return;
          }
      })
{
    for (const int signal : {SIGINT, SIGTERM})
        std::signal(signal, [](int caught) { caughtSignal = caught; });
}

Interruption::~Interruption()
{
    for (const int signal : {SIGINT, SIGTERM})
        std::signal(signal, SIG_DFL);
    if (caughtSignal != 0)
        std::raise(caughtSignal);
}

} // namespace tl::cli
