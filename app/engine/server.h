#pragma once

#include "io/wire/pipe.h"
#include "model/engine/engine.h"

namespace tl {

/// Greets, and then answers the requests that come over the link, each on a thread of its own. It returns when the data
/// ends or `stop` is requested, once the work that was under way has stopped and cleared up. Throws if the other end
/// is no window of the same version.
void serve(Engine& engine, wire::Link link, const std::stop_token& stop);

} // namespace tl
