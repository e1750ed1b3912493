#pragma once

#include "io/formats/pickle/arguments.h"

namespace tl::io {

struct Member {
    /// How Python reaches it: `["key"]`, `[key]` or `.key`.
    enum class Access : std::uint8_t { Text, Literal, Attribute };

    std::string key;
    pickle::Value value;
    /// False for what a module keeps outside its `state_dict`.
    bool isInStateDict = true;
    Access access = Access::Attribute;
};

/// A container or an object as a user thinks of it: a module's members are its parameters and submodules, not
/// the dicts that hold them.
struct Members {
    std::string className;
    bool isList = false;
    bool isModule = false;
    /// The `_metadata` of a state dict.
    pickle::Value moduleVersions;
    std::vector<Member> list;
};

Members membersOf(const pickle::Value& value, pickle::ByteStrings& byteStrings);

/// What Python adds to the container to reach the member.
std::string accessorOf(const Member& member);

/// Whether it is a NumPy array of objects with numbers, or lists of them, among its items. No tensor stands for those.
bool isArrayOfPlainNumbers(const pickle::Value& value);

/// Looks through calls that merely tag or box their argument.
pickle::Value unwrapped(pickle::Value value);

} // namespace tl::io
