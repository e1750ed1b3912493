#pragma once

#include "app/cli/terminal.h"
#include "app/engine/parts/part.h"
#include "model/compare/comparison.h"
#include "model/export/export_request.h"
#include "model/reduce/device_router.h"

namespace tl::cli {

/// What every command is given.
struct Context {
    Selection selection;
    bool json = false;
    bool usesCache = false;
    bool readsAllFiles = false;
    Reading reading;
    DeviceRouter& device;
    Messages& messages;
    /// The folder of divided work, or empty. With a part, that part is done into it. Without one, its results are
    /// taken.
    std::string results;
    std::optional<Part> part;
};

struct StatsArguments {
    std::uint32_t bins = 0;
    std::string slice;
    std::string report;
};

struct ShowArguments {
    std::string name;
    std::string slice;
};

struct DiffArguments {
    std::string a;
    std::string b;
    CompareOptions options;
    std::vector<std::string> renames;
    std::vector<std::string> limits;
    std::vector<std::string> layouts;
    std::vector<std::string> accepted;
    std::string rules;
    std::string savedRules;
    std::string report;
    std::string csv;
    std::string reproduction;
    std::string differences;
    bool force = false;
    bool listsAll = false;
    bool explainsAll = false;
};

struct ExportArguments {
    ExportRequest request;
    bool dryRun = false;
};

// The program exits with `Trouble` instead of a command's result if the command reported an error.
ExitCode runLs(const Context& context, const std::string& path);
ExitCode runStats(const Context& context, const std::string& path, const StatsArguments& arguments);
ExitCode runShow(const Context& context, const std::string& path, const ShowArguments& arguments);
ExitCode runCheck(const Context& given, const std::string& path, const std::string& report);
ExitCode runDiff(const Context& context, const DiffArguments& arguments);
ExitCode runSeries(const Context& context, const std::vector<std::string>& paths);
ExitCode runExport(const Context& context, const std::string& path, const ExportArguments& arguments);
/// Is the engine of the window at the other end of standard input and output, until that closes.
ExitCode runServe(DeviceChoice device);

} // namespace tl::cli
