#pragma once

#include <string>
#include <vector>

/// What the names of files say. Only content decides how a file is read; names decide what is said of one that is not.
namespace tl::io {

bool isOneOf(std::string_view word, std::initializer_list<std::string_view> words);

/// With the dot; empty if there is none.
std::string lowerExtensionOf(const std::string& path);

/// Whether the file is part of a distributed checkpoint, whose pieces mean nothing without the others.
bool isDistributedPiece(const std::string& path);

/// Whether it starts with the folder of a sentence-transformers module, such as `2_Dense/`.
bool liesInModuleFolder(const std::string& path);

/// Whether the file or a folder above it is hidden.
bool isHiddenPath(const std::string& path);

/// For `model.safetensors.index.fp16.json`, `model.fp16.safetensors`. Empty if the path is not that of a shard index.
std::string unshardedPathOf(const std::string& indexPath);

/// Whether a path without its extension is one that libraries give to the weights of any model, as
/// `unet/diffusion_pytorch_model.fp16` is.
bool isStandardModelStem(const std::string& stem);

/// The files that names such as `model-00001-of-00002.safetensors` promise, and that are not among `paths`.
std::vector<std::string> missingShardsOf(const std::vector<std::string>& paths);

/// Of the files that the parts of divided work write.
inline constexpr std::string_view resultExtension = ".tlpart";

/// Such a file holds no tensors, and is no part of the folder that it lies in.
bool isResultFile(std::string_view name);

} // namespace tl::io
