#pragma once

#include "app/cli/listing.h"

/// What `stats` says of the modules of an adapter. Each reports one that cannot be read as an error.
namespace tl::cli {

/// Adds the key `updates`, if any of the tensors has one.
void writeUpdates(const Context& context, const TensorList& tensors, io::JsonWriter& json);
void printUpdates(const Context& context, const TensorList& tensors);

} // namespace tl::cli
