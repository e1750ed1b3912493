#pragma once

#include "io/base/archive.h"
#include "io/export/writer.h"

namespace tl::io {

/// What goes into a model's folder besides its weights.
struct ModelCompanions {
    /// The name under which the model's library looks for the weights: `model`, `adapter_model`…
    std::string weightsStem;
    /// The configuration, brought up to date, and the files of the tokenizer and its kin, by their paths in the folder.
    std::vector<ArchiveEntry> files;
    std::vector<std::string> warnings;
};

ModelCompanions findModelCompanions(const ExportPlan& plan, const ExportTarget& target);

} // namespace tl::io
