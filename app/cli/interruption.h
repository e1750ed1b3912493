#pragma once

#include <thread>

namespace tl::cli {

/// While it lives, Ctrl-C and SIGTERM ask the work to stop, so that it can clear up. The program then ends by that
/// signal, as a shell expects.
class Interruption {
public:
    Interruption();
    Interruption(const Interruption&) = delete;
    Interruption& operator=(const Interruption&) = delete;
    ~Interruption();

    std::stop_token token() const { return m_source.get_token(); }

private:
    std::stop_source m_source;
    std::jthread m_watcher;
};

} // namespace tl::cli
