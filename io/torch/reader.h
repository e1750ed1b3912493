#pragma once

#include "io/input.h"
#include "io/zip/zip_archive.h"

namespace tl::io {

/// What `torch.save` writes since version 1.6, or a TorchScript archive. False if the archive is neither.
bool readTorchArchive(const Input& input, const ZipArchive& archive, Checkpoint& checkpoint);
void readLegacyTorch(const Input& input, Checkpoint& checkpoint);
/// What `pickle.dump` writes.
void readPlainPickle(const Input& input, Checkpoint& checkpoint);

} // namespace tl::io
