#pragma once

#include "io/base/json/json_writer.h"
#include "model/compare/comparison.h"

/// What `diff` says of each type of a quantized model. It says nothing of any other model.
namespace tl::cli {

void writeTypeSummaries(io::JsonWriter& json, const Comparison& comparison);
void printTypeSummaries(const Comparison& comparison);

} // namespace tl::cli
