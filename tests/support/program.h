#pragma once

#include <nlohmann/json.hpp>

#include <string>
#include <vector>

namespace tl::test {

struct Outcome {
    /// -1 if the program crashed or hung.
    int exitCode = -1;
    std::string out;
    std::string err;

    nlohmann::json json() const { return nlohmann::json::parse(out); }
};

/// Runs a program of `build/bin` with no display. `shellSetup` runs before it in the same shell, for `ulimit`.
Outcome runProgram(const std::string& name, const std::vector<std::string>& arguments,
                   const std::string& shellSetup = ":");

inline Outcome runCli(const std::vector<std::string>& arguments, const std::string& shellSetup = ":")
{
    return runProgram("tensorloupe-cli", arguments, shellSetup);
}

} // namespace tl::test
