#pragma once

#include "io/input.h"

namespace tl::io {

/// The content is in no format that holds tensors.
class NotATensorFile : public Error {
public:
    using Error::Error;
};

/// Reads one file of any format, which it tells by the content alone. The result is not yet finished.
Checkpoint readAnyFormat(const Input& input);

/// The same for a path. A tensor without a name is called `bareName`.
Checkpoint readFile(const std::string& path, const std::string& bareName, const std::stop_token& stop);

/// `a/b.safetensors.lz4` gives `a/b`.
std::string withoutExtension(const std::string& path);

} // namespace tl::io
