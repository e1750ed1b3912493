#pragma once

#include <string>
#include <vector>

/// What the extension of a file says, going by what the formats declare.
namespace tl::io {

/// Those that a dialog for opening files offers, each with its dot.
std::vector<std::string> readableExtensions();

/// `a/b.safetensors.lz4` gives `a/b`.
std::string withoutExtension(const std::string& path);

/// Whether a file of this name ought to open.
bool isNamedLikeTensors(const std::string& path);

bool isNamedLikeAnArchive(const std::string& path);

/// Whether the name is that of a text, a program, a picture, a sound, a run's log or a tokenizer.
bool isNamedLikeOtherContent(const std::string& path);

/// Why a file of this name holds tensors that we do not read; empty if its name says no such thing.
std::string describeOtherFormatByName(const std::string& path);

} // namespace tl::io
