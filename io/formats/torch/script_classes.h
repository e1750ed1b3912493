#pragma once

#include "model/tensor/byte_source.h"

#include <functional>
#include <map>

namespace tl::io {

/// What the source in a TorchScript archive declares. Its pickle does not tell a parameter from any other attribute.
class ScriptClasses {
public:
    /// `findFile` takes a path such as `code/__torch__/net.py`, and gives null if there is no such file.
    explicit ScriptClasses(std::function<SourcePtr(const std::string&)> findFile) : m_findFile(std::move(findFile)) {}

    /// True only if the class lists its parameters and buffers, and the attribute is not among them.
    bool isPlainAttribute(std::string_view className, std::string_view attribute);

private:
    void readDeclarations(const std::string& module);

    std::function<SourcePtr(const std::string&)> m_findFile;
    /// For each module, and each class in it, the text that names the parameters and buffers.
    std::map<std::string, std::map<std::string, std::string, std::less<>>> m_declarations;
};

} // namespace tl::io
