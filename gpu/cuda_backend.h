#pragma once

#include "model/reduce/reducer.h"

#include <memory>

namespace tl::gpu {

/// Opens the first CUDA device and holds it against `reference` in a short self-test. Throws `NoDevice` if the
/// machine or the build has none, and `DeviceError` if it does not work.
std::unique_ptr<Reducer> startCudaReducer(Reducer& reference);

/// For `--version`.
const char* builtBackEnds();

} // namespace tl::gpu
