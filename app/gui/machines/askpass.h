#pragma once

#include <QString>

#include <string>
#include <vector>

namespace tl {

// ssh has no terminal to ask on, so it starts the program that SSH_ASKPASS names and reads the answer from its output.
// That program is the window's own, in a process of its own, so a password never passes through the window.

/// What makes ssh do so. The user's own SSH_ASKPASS is kept.
std::vector<std::string> askpassEnvironment(const std::string& programFolder, const QString& host);
bool isStartedAsAskpass();
/// Shows ssh's question in a dialog, prints the answer, and returns the exit code.
int runAskpass(const QString& prompt);

} // namespace tl
