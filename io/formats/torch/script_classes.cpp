#include "io/formats/torch/script_classes.h"

#include "model/core/limits.h"

#include <algorithm>
#include <sstream>

namespace tl::io {

bool ScriptClasses::isPlainAttribute(std::string_view className, std::string_view attribute)
{
    const std::size_t dot = className.rfind('.');
    const std::string module(className.substr(0, dot));
    if (!m_declarations.contains(module))
        readDeclarations(module);
    const auto& classes = m_declarations.at(module);
    const auto declared = classes.find(className.substr(dot + 1));
    // Archives from before PyTorch 1.6 do not list their buffers.
    return declared != classes.end() && declared->second.find("__buffers__") != std::string::npos &&
           declared->second.find('"' + std::string(attribute) + '"') == std::string::npos;
}

void ScriptClasses::readDeclarations(const std::string& module)
{
    auto& classes = m_declarations[module];
    std::string path = "code/" + module;
    std::ranges::replace(path, '.', '/');
    const SourcePtr file = m_findFile(path + ".py");
    if (!file || file->size() > limits::headerBytes)
        return;
    constexpr std::string_view keyword = "class ";
    std::istringstream source(file->readText(0, file->size()));
    std::string className;
    for (std::string line; std::getline(source, line);) {
        if (line.starts_with(keyword))
            className = line.substr(keyword.size(), line.find_first_of("(:") - keyword.size());
        else if (line.starts_with("  __parameters__ = ") || line.starts_with("  __buffers__ = "))
            classes[className] += line;
    }
}

} // namespace tl::io
