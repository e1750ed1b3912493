#pragma once

#include "io/base/archive.h"

/// Files that we do not read, and how to say what they are.
namespace tl::io {

bool isText(std::string_view head);
bool isPicture(std::string_view head);
bool startsLikeJsonObject(std::string_view head);

/// Says what a file with these first bytes is and what to do about it, in an `UnsupportedFormat` if it may hold tensors
/// and otherwise in a `NotATensorFile`.
[[noreturn]] void refuseContent(std::string_view head);

/// Throws an `UnsupportedFormat` if the archive is one checkpoint in a format that we do not read.
void refuseForeignArchive(const Archive& archive);

} // namespace tl::io
