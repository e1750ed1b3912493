#pragma once

#include "model/runtime/progress.h"
#include "model/tensor/checkpoint.h"

#include <thread>

namespace tl::cli {

enum ExitCode : std::uint8_t { Success = 0, Found = 1, Trouble = 2, Inconclusive = 3 };

/// To stdout, as it is. Throws if that cannot be written.
void print(std::string_view text);
/// To stdout, with anything that could steer the terminal spelled out.
void printLine(std::string_view text);
void flushOutput();

/// Warnings and errors on stderr. After the first few of each it only counts them.
class Messages {
public:
    Messages() = default;
    Messages(const Messages&) = delete;
    Messages& operator=(const Messages&) = delete;
    ~Messages() { finish(); }

    static void note(std::string_view text);
    void warn(std::string_view text);
    void error(std::string_view text);
    /// Says how many were only counted.
    void finish();
    bool hasErrors() const { return m_errors != 0; }

private:
    std::atomic<std::size_t> m_warnings = 0;
    std::atomic<std::size_t> m_errors = 0;
};

/// Shows a percentage on stderr while it lives, if that is a terminal and the work takes a while.
class ProgressLine {
public:
    explicit ProgressLine(std::string activity, bool isWanted = true);

    Progress& progress() { return m_progress; }

private:
    Progress m_progress;
    std::jthread m_painter;
};

bool outputIsTerminal();

} // namespace tl::cli
