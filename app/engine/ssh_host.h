#pragma once

#include "model/engine/engine.h"

namespace tl {

/// How to start an engine on another machine with the user's own `ssh`.
struct SshHost {
    /// As ssh takes it: `name` or `user@name`.
    std::string name;
    /// For ssh, besides this process's own.
    std::vector<std::string> environment;
    /// The folder of our own programs.
    std::string programFolder;
    /// Words that a shell takes as they are, to follow `serve`.
    std::vector<std::string> serveFlags;
    /// If set, this file is copied into the user's cache folder there, and started.
    std::string programToCopy;
};

/// The host has no `tensorloupe-cli` of this version, and ours could be copied there.
class ProgramMissing : public Error {
public:
    ProgramMissing(const Error& error, std::string ours) : Error(error), program(std::move(ours)) {}

    /// The one of ours that would run there.
    std::string program;
};

/// Whether ssh could not take it for an option, nor a shell that ssh starts for code.
bool isValidHostName(std::string_view name);

EnginePtr connectOverSsh(const SshHost& host, const Call& call);

} // namespace tl
