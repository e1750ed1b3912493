#pragma once

#include "io/base/input.h"
#include "io/formats/torch/torch_pickler.h"
#include "model/export/export_plan.h"

namespace tl::io {

/// Writes the objects of `plan.structure` again. A tensor that the plan changes is replaced, one that it leaves out
/// goes from its dict or becomes `None`, and all else is copied as it is. Returns warnings.
/// `disk` is the input around that file, as `folderInput` makes it.
std::vector<std::string> copyStructure(const ExportPlan& plan, const Input& disk, TorchPickler& out);

} // namespace tl::io
