#pragma once

#include "io/pickle/arguments.h"

namespace tl::io {

struct Member {
    /// How Python reaches it: `["key"]`, `[key]` or `.key`.
    enum class Access : std::uint8_t { Text, Literal, Attribute };

    std::string key;
    pickle::Value value;
    /// False for what a module keeps outside its `state_dict`.
    bool listsTensors = true;
    Access access = Access::Attribute;
};

/// A container or an object as a user thinks of it: a module's members are its parameters and submodules, not
/// the dicts that hold them.
struct Members {
    std::string className;
    bool isList = false;
    bool isModule = false;
    std::vector<Member> list;
};

Members membersOf(const pickle::Value& value, pickle::ByteStrings& byteStrings);

/// Looks through calls that merely tag or box their argument.
pickle::Value unwrapped(pickle::Value value);

} // namespace tl::io
