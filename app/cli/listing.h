#pragma once

#include "app/cli/commands.h"
#include "io/base/json/json_writer.h"
#include "model/browse/survey.h"

/// What the commands that describe a checkpoint have in common.
namespace tl::cli {

enum class DamageIs : std::uint8_t { Error, Warning };

/// Opens a path and passes on its warnings and damage.
CheckpointPtr openAndReport(const Context& context, const std::string& path, DamageIs severity = DamageIs::Error);

void warnIfNothingToConsolidate(const Context& context, std::initializer_list<const Checkpoint*> opened);

/// Warns of what was found but not read, as far as it concerns the selection.
void reportUnread(const Context& context, const Checkpoint& checkpoint);

/// The selected tensors. Warns of patterns that match nothing, and reports what was not read.
TensorList selectTensors(const Context& context, const Checkpoint& checkpoint);

/// Of the selected tensors, which are always read. The result goes into the disk cache if that was asked for.
Survey surveyOf(const Context& context, const Checkpoint& checkpoint, const TensorList& tensors, ScanDepth depth,
                KnownScan known);

/// Throws if the page of `--report` could not be written there, so that the user hears of it before a long scan.
void checkReportPath(const Context& context, const Checkpoint& checkpoint, const std::string& path);
/// Does nothing for an empty path.
void saveReport(const Context& context, const Checkpoint& checkpoint, const std::string& path, std::string headline,
                Survey survey);

void writeUnread(io::JsonWriter& json, const std::vector<Unread>& unread);
/// Opens the top-level object and writes what is known of the file as a whole.
io::JsonWriter beginReport(const Context& context, const Checkpoint& checkpoint);
/// Closes it and prints what has not been printed yet.
void endReport(io::JsonWriter& json);

void writeTensorFields(io::JsonWriter& json, const Checkpoint& checkpoint, const Tensor& tensor);
void printTensorTable(const Checkpoint& checkpoint, const TensorList& tensors);

} // namespace tl::cli
