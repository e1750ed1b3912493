#include "app/cli/interruption.h"

#include <atomic>
#include <condition_variable>
#include <csignal>

namespace tl::cli {
namespace {

std::atomic<int> caughtSignal = 0;

} // namespace

// A handler may do next to nothing, so a thread passes the news on.
Interruption::Interruption()
    : m_watcher([source = m_source](const std::stop_token& done) {
          std::mutex mutex;
          std::unique_lock lock(mutex);
          std::condition_variable_any sleeper;
          while (!done.stop_requested()) {
              if (sleeper.wait_for(lock, done, std::chrono::milliseconds(20), [] { return caughtSignal != 0; }) &&
                  source.request_stop())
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
