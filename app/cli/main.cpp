// The only file that includes CLI11, which is slow to compile.

#include "app/cli/commands.h"
#include "app/cli/help_text.h"
#include "gpu/cuda_backend.h"
#include "io/base/file/output_policy.h"
#include "io/open/open.h"
#include "io/system/system.h"
#include "model/core/limits.h"
#include "model/core/text.h"
#include "model/runtime/scheduler.h"
#include "model/tensor/dtype_spelling.h"

#include <CLI/CLI.hpp>
#include <csignal>

namespace tl::cli {
namespace {

struct Arguments {
    Selection selection;
    bool json = false;
    bool usesCache = false;
    bool readsAllFiles = false;
    Reading reading;
    bool serves = false;
    std::string results;
    std::optional<Part> part;
    DeviceChoice device;
    unsigned threads = 0;
    std::string path;
    std::vector<std::string> seriesPaths;
    StatsArguments stats;
    std::string checkReport;
    ShowArguments show;
    DiffArguments diff;
    ExportArguments exporting;
    std::function<ExitCode(const Context&)> command;
};

/// `choices` are in the order of the enum.
template <class Enum, class Target>
void addChoice(CLI::App& app, const std::string& flag, Target& target, std::span<const std::string_view> choices,
               const std::string& help)
{
    const std::vector<std::string> names(choices.begin(), choices.end());
    const auto choose = [&target, names](const std::string& chosen) {
        target = static_cast<Enum>(std::ranges::find(names, chosen) - names.begin());
    };
    app.add_option_function<std::string>(flag, choose, help)
        ->check(CLI::IsMember(names))
        ->transform(canonicalDtypeName)
        ->option_text(CLI::detail::join(names, "|"));
}

/// Takes a number from 0 to `most`. CLI11's own check lets NaN pass, and spells out the largest double.
void addNumber(CLI::App& app, const std::string& flag, std::optional<double>& target, const std::string& help,
               double most = std::numeric_limits<double>::max())
{
    const auto check = [most](const std::string& typed) -> std::string {
        if (double number = 0; CLI::detail::lexical_cast(typed, number) && number >= 0 && number <= most)
            return {};
        return std::string("expected a number ") + (most == 1 ? "from 0 to 1" : "of 0 or more") +
               ", written as 0.001 or 1e-3 is; found '" + typed + "'";
    };
    app.add_option(flag, target, help)->check(check)->option_text(most == 1 ? "FRACTION" : "X");
}

/// CLI11 takes whatever follows a flag as its value, even the next flag.
CLI::Option* addPathOption(CLI::App& app, const std::string& flag, std::string& target, const std::string& value,
                           const std::string& help)
{
    const auto check = [](const std::string& typed) -> std::string {
        if (typed.empty())
            return "the path is empty";
        if (typed.starts_with("--") || typed == "-" || typed == "-o" || typed == "-h")
            return "a path is missing before " + typed + "; for a file of that name, write ./" + typed;
        return {};
    };
    return app.add_option(flag, target, help)->check(check)->transform(io::withHomeExpanded)->option_text(value);
}

void addList(CLI::App& app, const std::string& flag, std::vector<std::string>& target, const std::string& value,
             const std::string& help)
{
    app.add_option(flag, target, help + "; repeatable")->allow_extra_args(false)->option_text(value);
}

/// In `--help`, the flags that are added from now on stand under this heading. Headings come in the order of their
/// first use.
void startGroup(CLI::App& command, const std::string& heading)
{
    command.option_defaults()->group(heading);
}

void addMachineOptions(CLI::App& app, Arguments& arguments)
{
    startGroup(app, "Where the work is done");
    app.add_option_function<std::string>(
           "--device",
           [&arguments](const std::string& typed) { arguments.device = DeviceChoice::parse(asciiLower(typed)); },
           "Where statistics are computed (auto: a GPU joins in on long work)")
        ->option_text("auto|cpu|cuda[:N]");
    app.add_option("--threads", arguments.threads, "CPU threads (default: every core)")
        ->check(CLI::Range(1U, mostThreads))
        ->option_text("N");
}

void addDividedMachineOptions(CLI::App& command, Arguments& arguments)
{
    addMachineOptions(command, arguments);
    command
        .add_option_function<std::string>(
            "--part", [&arguments](const std::string& typed) { arguments.part = Part::parse(typed); },
            "Do only one share of the work, into --results (I from 0 or from 1; auto: that of this Slurm task)")
        ->option_text("auto|I/N");
    addPathOption(command, "--results", arguments.results, "FOLDER",
                  "Take what the parts have left there, and read only the rest");
}

void addReadingOptions(CLI::App& app, Arguments& arguments)
{
    startGroup(app, "What to read");
    addList(app, "--include", arguments.selection.include, "GLOB", "Only tensors whose whole name matches");
    addList(app, "--exclude", arguments.selection.exclude, "GLOB", "Leave out tensors whose whole name matches");
    app.add_flag_callback(
        "--dequantize", [&arguments] { arguments.reading.weights = QuantizedWeights::Dequantized; },
        "Give each quantized weight as one tensor of real F32 values");
    app.add_flag("--consolidate", arguments.reading.consolidates,
                 "Join the per-rank files of ZeRO, FSDP or Llama into whole tensors");
}

void addAdapterOption(CLI::App& command, Arguments& arguments, const std::string& target = "the model")
{
    addPathOption(command, "--adapter", arguments.reading.adapter, "PATH", "Merge a PEFT or kohya LoRA into " + target);
}

/// For the commands that read only the model of a folder.
void addModelOptions(CLI::App& command, Arguments& arguments, const std::string& adapterTarget = "the model")
{
    addReadingOptions(command, arguments);
    addAdapterOption(command, arguments, adapterTarget);
    command.add_flag("--all-files", arguments.readsAllFiles,
                     "In a model's folder, also read the tensor files beside the model");
}

void addOutputOptions(CLI::App& app, Arguments& arguments)
{
    startGroup(app, "Output");
    app.add_flag("--json", arguments.json, "Print one JSON object instead of text");
}

void addCacheFlag(CLI::App& command, Arguments& arguments)
{
    command.add_flag("--cache", arguments.usesCache, "Keep the scan of a whole file, for the window to show at once");
}

CLI::App& addCommand(CLI::App& app, Arguments& arguments, const std::string& name, const std::string& help,
                     const std::string& footer, std::function<ExitCode(const Context&)> run)
{
    CLI::App& command = *app.add_subcommand(name, help)->footer(footer);
    command.callback([&arguments, chosen = std::move(run)] { arguments.command = chosen; });
    return command;
}

void addPath(CLI::App& command, const std::string& name, std::string& path,
             const std::string& help = "A file, a shard index, a folder, or a cached model's ID[@REVISION]")
{
    command.add_option(name, path, help)->required()->option_text(" ");
}

void addLayoutOptions(CLI::App& command, std::vector<std::string>& layouts, std::vector<std::string>& accepted,
                      bool& matchValues)
{
    addList(command, "--layout", layouts, "RULE", "Pair through steps, as in 'h.{n}.q = blk.{n}.qkv | slice(0, 0:64)'");
    command.add_flag("--match-values", matchValues, "Pair what is left by its values, splitting fused tensors");
    addList(command, "--accept", accepted, "NAME=STEPS", "Undo a convention in B, as in 'h.{*}.q = scale(8)'");
}

void defineLs(CLI::App& app, Arguments& given)
{
    CLI::App& ls = addCommand(app, given, "ls", "List tensors and metadata, reading headers only", help::ls,
                              [&](const Context& context) { return runLs(context, given.path); });
    addPath(ls, "PATH", given.path);
    addModelOptions(ls, given);
    addOutputOptions(ls, given);
    addMachineOptions(ls, given);
}

void defineStats(CLI::App& app, Arguments& given)
{
    CLI::App& stats = addCommand(app, given, "stats", "Exact statistics of every tensor", help::stats,
                                 [&](const Context& context) { return runStats(context, given.path, given.stats); });
    addPath(stats, "PATH", given.path);
    addModelOptions(stats, given);
    stats.add_option("--slice", given.stats.slice, "Only this part of each tensor, as NumPy writes that: 0,5,:8")
        ->option_text("SLICE");

    addOutputOptions(stats, given);
    stats.add_option("--bins", given.stats.bins, "Add a histogram of N equal bins from min to max")
        ->check(CLI::Range(1U, limits::histogramBins))
        ->option_text("N");
    addPathOption(stats, "--report", given.stats.report, "FILE.html", "Write a self-contained page, with histograms");
    addCacheFlag(stats, given);
    addDividedMachineOptions(stats, given);
}

void defineShow(CLI::App& app, Arguments& given)
{
    CLI::App& show = addCommand(app, given, "show", "Print the values of one tensor", help::show,
                                [&](const Context& context) { return runShow(context, given.path, given.show); });
    addPath(show, "PATH", given.path);
    addPath(show, "NAME", given.show.name, "The tensor, as ls names it");
    addModelOptions(show, given);
    show.add_option("--slice", given.show.slice, "A part of the tensor, as NumPy writes that: 0,5,:8")
        ->option_text("SLICE");
    addOutputOptions(show, given);
    addMachineOptions(show, given);
}

void defineCheck(CLI::App& app, Arguments& given)
{
    CLI::App& check =
        addCommand(app, given, "check", "Find NaN, Inf and failed zip checksums", help::check,
                   [&](const Context& context) { return runCheck(context, given.path, given.checkReport); });
    addPath(check, "PATH", given.path);
    addReadingOptions(check, given);
    addAdapterOption(check, given);
    addOutputOptions(check, given);
    addPathOption(check, "--report", given.checkReport, "FILE.html", "Write a self-contained page");
    addCacheFlag(check, given);
    addDividedMachineOptions(check, given);
}

void defineDiff(CLI::App& app, Arguments& given)
{
    CLI::App& diff = addCommand(app, given, "diff", "Find where two files first differ, and why", help::diff,
                                [&](const Context& context) { return runDiff(context, given.diff); });
    CompareOptions& options = given.diff.options;
    addPath(diff, "A", given.diff.a, "The reference: a path, or a cached model's ID[@REVISION]");
    addPath(diff, "B", given.diff.b, "What is compared with it, such as a port");

    addModelOptions(diff, given, "A");
    diff.add_option("--root-a", options.rootA, "Compare only this group of A")->option_text("GROUP");
    diff.add_option("--root-b", options.rootB, "Compare only this group of B")->option_text("GROUP");
    diff.add_option("--mask", options.mask, "Leave out the places where this tensor is 0, such as padding")
        ->option_text("NAME");

    startGroup(diff, "How to pair the tensors");
    addList(diff, "--rename", given.diff.renames, "REGEX=TEXT", "Pair names that agree once either is rewritten");
    addLayoutOptions(diff, given.diff.layouts, given.diff.accepted, options.matchValues);
    addPathOption(diff, "--rules", given.diff.rules, "FILE.json",
                  "Take the selection, the pairing and the judging from a file, which flags then add to");
    addPathOption(diff, "--save-rules", given.diff.savedRules, "FILE.json",
                  "Write the pairing that was found, for --rules of diff and export");

    startGroup(diff, "How to judge");
    addChoice<Rule>(diff, "--rule", options.rule, ruleNames, "The test that a pair must pass (default: by the names)");
    addChoice<Precision>(diff, "--precision", options.precision, precisionNames,
                         "What the less precise side was computed in (default: inferred)");
    addNumber(diff, "--atol", options.atol, "For allclose: |B - A| <= atol + rtol |A| (default: 1e-8)");
    addNumber(diff, "--rtol", options.rtol, "For allclose (default: 1e-5)");
    addList(diff, "--limit", given.diff.limits, "GLOB=X", "Judge these names by this relative error alone");
    diff.add_flag("--same-shapes", options.sameShapes, "Fail for shapes that differ, even by the order of axes");
    diff.add_flag("--allow-missing", options.allowsMissing,
                  "Do not fail for tensors, or parts, that only one side has");
    addNumber(diff, "--min-paired", options.minPaired, "Fail if a smaller share of A's tensors is paired", 1);

    addOutputOptions(diff, given);
    diff.add_flag("--all", given.diff.listsAll, "List every pair, not just those that matter most");
    diff.add_flag("--causes", given.diff.explainsAll,
                  "Look for a cause of every difference, not just of the divergences");
    addPathOption(diff, "--report", given.diff.report, "FILE.html", "Write a self-contained page");
    addPathOption(diff, "--csv", given.diff.csv, "FILE.csv", "Write the table of pairs");
    addPathOption(diff, "--export-reproduction", given.diff.reproduction, "OUT",
                  "Write the diverging pair and the three before it");
    addPathOption(diff, "--export-differences", given.diff.differences, "OUT", "Write B - A of each pair that differs");
    diff.add_flag("--force", given.diff.force, "Let those two replace a file");
    addDividedMachineOptions(diff, given);
}

void defineExport(CLI::App& app, Arguments& given)
{
    CLI::App& command =
        addCommand(app, given, "export", "Write the selected tensors to new files", help::exporting,
                   [&](const Context& context) { return runExport(context, given.path, given.exporting); });
    ExportRequest& request = given.exporting.request;
    addPath(command, "PATH", given.path);

    startGroup(command, "Output");
    addPathOption(command, "-o,--output", request.output, "OUT",
                  ".safetensors, .pt, .npy, .npz, .csv, .png, or a folder for shards (required)")
        ->required();
    command.add_option("--max-shard-size", request.maxShardSize, "For a folder (default: 5GB)")->option_text("SIZE");
    addPathOption(command, "--config", request.config, "FILE",
                  "For a folder: the config.json to put there (default: the source's)");
    command.add_flag("--dry-run", given.exporting.dryRun, "List what would be written, and write nothing");
    command.add_flag("--force", request.force, "Replace OUT if it exists");
    addOutputOptions(command, given);

    addModelOptions(command, given);
    command.add_option("--root,--root-a", request.root, "Only this group, without its name")->option_text("GROUP");
    addList(command, "--slice", request.slices, "[GLOB=]SLICE", "Take a part of these tensors, as NumPy writes that");

    startGroup(command, "Names, dtypes and metadata");
    command.add_flag("--strip-wrappers", request.stripWrappers, "Drop module., _orig_mod., state_dict. and the like");
    addList(command, "--rename", request.renames, "REGEX=TEXT", "Rewrite names, or with --like pair them");
    command.add_option("--dtype", request.dtype, "Cast floats to f64, f32, bf16, f16, f8_e4m3, f8_e5m2...")
        ->option_text("D");
    addList(command, "--keep-dtype", request.keptDtypes, "GLOB", "Do not cast tensors whose original name matches");
    command.add_flag("--keep-structure", request.keepStructure,
                     "For .pt: keep the source's nesting and plain values, so that training resumes");
    command.add_flag("--strip-metadata", request.stripMetadata, "Leave out the source's metadata");
    addList(command, "--metadata", request.metadata, "KEY=VALUE", "Set a key, or remove it with no value");

    startGroup(command, "Converting to another layout");
    addPathOption(command, "--like", request.like, "B",
                  "Write the values under the names, shapes and dtypes of this checkpoint");
    addPathOption(command, "--rules", request.rules, "FILE.json", "Pair as this file says, with --like or without it");
    command.add_option("--root-b", request.rootOfLike, "Be like only this group of B")->option_text("GROUP");
    addLayoutOptions(command, request.layouts, request.accepted, request.matchValues);
    command.add_flag("--allow-missing", request.allowsMissing,
                     "Leave out what cannot be supplied, and fill a missing part with zeros");
    addMachineOptions(command, given);
}

void defineSeries(CLI::App& app, Arguments& given)
{
    CLI::App& series =
        addCommand(app, given, "series", "Follow a training run, and say when it went wrong and where", help::series,
                   [&](const Context& context) { return runSeries(context, given.seriesPaths); });
    series.add_option("PATH", given.seriesPaths, "A run's folder, or several checkpoints")
        ->required()
        ->option_text("...");
    addReadingOptions(series, given);
    addOutputOptions(series, given);
    series.add_flag("--cache", given.usesCache, "Keep the figures, for the window to show at once");
    addDividedMachineOptions(series, given);
}

void defineCommands(CLI::App& app, Arguments& given)
{
    for (const auto define : {defineLs, defineStats, defineShow, defineCheck, defineDiff, defineExport, defineSeries})
        define(app, given);

    CLI::App& serve = *app.add_subcommand("serve", "Be the engine of a window, which starts this by itself");
    serve.footer("It talks over standard input and output, opens no port, and ends when its input closes.");
    serve.callback([&given] { given.serves = true; });
    addMachineOptions(serve, given);

    // These may also stand before the command.
    addReadingOptions(app, given);
    addOutputOptions(app, given);
    addMachineOptions(app, given);
}

/// A shard index counts as a folder, since its shards may hold tensors that it does not list.
bool namesAFolder(const Arguments& arguments)
{
    return std::ranges::any_of(
        std::array{arguments.path, arguments.diff.a, arguments.diff.b, arguments.exporting.request.like},
        [](const std::string& path) {
            std::error_code ignored;
            return path.ends_with(".json") || std::filesystem::is_directory(io::pathToOpen(path), ignored);
        });
}

ExitCode execute(const Arguments& arguments, Messages& messages)
{
    if (arguments.part && arguments.results.empty())
        throw Error("--part needs --results, the folder in which the parts meet");
    if (arguments.part && arguments.usesCache)
        messages.warn("--cache has no effect with --part");
    // Each tensor is read once or twice in a row, so there is little to gain from keeping more.
    setCacheBudget(std::size_t{64} << 20);
    DeviceRouter device(arguments.device, gpu::startCudaDevice, [&](const std::string& text) { messages.warn(text); });
    device.startIfChosen();
    if (arguments.readsAllFiles && !namesAFolder(arguments))
        messages.warn("--all-files has no effect, since no folder is given");
    ExitCode result = Trouble;
    runWithPriority(Priority::Foreground, [&] {
        result = arguments.command({arguments.selection, arguments.json, arguments.usesCache, arguments.readsAllFiles,
                                    arguments.reading, device, messages, arguments.results, arguments.part});
    });
    flushOutput();
    if (messages.hasErrors())
        result = Trouble;
    // A start cannot be cancelled, and the answer must not wait for one that has come too late.
    if (device.isStarting()) {
        messages.finish();
        std::_Exit(result);
    }
    return result;
}

ExitCode run(int argc, char** argv, Messages& messages)
{
    Arguments arguments;
    CLI::App app(help::overview, "tensorloupe-cli");
    app.get_formatter()->column_width(34);
    app.get_formatter()->label("SUBCOMMAND", "COMMAND");
    app.set_version_flag("--version", "tensorloupe-cli " TL_VERSION " (" + std::string(gpu::builtBackEnds()) + ")");
    app.require_subcommand(0, 1);
    defineCommands(app, arguments);
    app.footer(help::program);
    try {
        app.parse(argc, argv);
    } catch (const CLI::Success& request) {
        app.exit(request);
        return Success;
    } catch (const CLI::ParseError& error) {
        throw Error(std::string(error.what()) + " (--help shows the usage)");
    }
    setThreadCount(arguments.threads);

    if (arguments.serves)
        return runServe(arguments.device);
    if (!arguments.command) {
        std::cerr << app.help();
        return Trouble;
    }
    return execute(arguments, messages);
}

} // namespace
} // namespace tl::cli

int main(int argc, char** argv)
{
    std::signal(SIGPIPE, SIG_DFL); // Whatever started us, a reader that has had enough ends us quietly.
    std::signal(SIGXFSZ, SIG_IGN); // A limit on file size is then an error like a full disk.
    // By default the heap shrinks and grows again for each tensor, and each time its pages have to be touched anew.
    tl::os::keepSpareHeap(16 << 20);
    tl::cli::Messages messages;
    try {
        return tl::cli::run(argc, argv, messages);
    } catch (const std::bad_alloc&) {
        messages.error("out of memory");
    } catch (const std::exception& error) {
        messages.error(error.what());
    }
    return tl::cli::Trouble;
}
