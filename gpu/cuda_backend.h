#pragma once

#include "model/reduce/device.h"

namespace tl::gpu {

/// A `DeviceStarter`.
std::unique_ptr<Device> startCudaDevice(std::optional<int> card, std::size_t chunkBytes);

/// For `--version`.
const char* builtBackEnds();

} // namespace tl::gpu
