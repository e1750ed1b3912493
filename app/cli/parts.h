#pragma once

#include "app/cli/commands.h"
#include "app/engine/parts/divided_scan.h"

/// What the commands say of divided work.
namespace tl::cli {

/// A part gives no verdict, so it exits with `Success` whatever it has measured.
ExitCode reportPart(const Context& context, Part part, const PartOutcome& outcome);

/// Empty paths are passed over.
void warnOfOutputsOfAPart(const Context& context, std::initializer_list<std::string> paths);

/// On stderr, so that the answer is that of one process.
void reportUse(const Context& context, const ResultsUse& use);

/// Nothing without `--results`.
KnownScan knownScanOf(const Context& context, const DividedScan& work);

} // namespace tl::cli
