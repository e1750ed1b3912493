#pragma once

#include "io/wire/pipe.h"

namespace tl::wire {

// Before any frame, the engine greets and the window greets back. A greeting is a line with the version, and then every
// byte value once, which shows up a launcher that alters bytes.

enum class Role : std::uint8_t { Window, Engine };

/// The version, and a digest of the sources of the engine. Both ends must have the same.
std::string_view protocolName();

std::string greetingOf(Role sender);

class VersionMismatch : public Error {
public:
    using Error::Error;
};

/// The data ended, and held no greeting.
class NoGreeting : public Error {
public:
    using Error::Error;
};

/// Reads to the end of the sender's greeting. What comes before it, such as a login banner, goes into `skipped`, also
/// if this throws.
void readGreeting(Link& link, Role sender, std::string& skipped, const std::stop_token& stop);

} // namespace tl::wire
