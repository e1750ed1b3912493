#include "io/python_line.h"

#include "model/core/text.h"
#include <algorithm>
#include <filesystem>
#include <fmt/core.h>

namespace tl::io {

std::string pythonString(std::string_view text)
{
    const auto isPlain = [](char c) { return c > '"' && c <= '~' && c != '\\'; };
    if (std::ranges::all_of(text, isPlain))
        return '"' + std::string(text) + '"';
    std::string literal = "\"";
    for (const char c : text) {
        if (c == '"' || c == '\\')
            literal += '\\';
        literal +=
            static_cast<unsigned char>(c) < ' ' ? fmt::format("\\x{:02x}", static_cast<int>(c)) : std::string(1, c);
    }
    return printable(literal + '"');
}

std::string pythonLine(const Checkpoint& checkpoint, const Tensor& tensor, const std::string& variable)
{
    if (!tensor.source)
        return {};
    const auto member = checkpoint.memberFormats.find(tensor.source->file());
    const std::string& format = member != checkpoint.memberFormats.end() ? member->second : checkpoint.format;
    std::error_code ignored;
    const std::string path = pythonString((std::filesystem::current_path(ignored) / tensor.source->file()).string());
    const std::string codec = format.ends_with("+lz4") ? "lz4.frame" : format.ends_with("+zstd") ? "zstandard" : "";
    const std::string imports = codec.empty() ? "import " : "import io, " + codec + ", ";
    const std::string content = fmt::format(R"({}.open({}, "rb").read())", codec, path);
    const std::string file = codec.empty() ? path : "io.BytesIO(" + content + ")";

    if (format.starts_with("safetensors")) {
        const std::string key = tensor.accessor.empty() ? "[" + pythonString(tensor.name) + "]" : tensor.accessor;
        return imports + "safetensors.torch; " + variable + " = safetensors.torch." +
               (codec.empty() ? "load_file(" + path : "load(" + content) + ")" + key;
    }
    // What the file would run is left for the user to allow.
    if (format.starts_with("np"))
        return imports + "numpy; " + variable + " = numpy.load(" + file + ")" + tensor.accessor;
    if (format.starts_with("torchscript"))
        return imports + "torch; " + variable + " = torch.jit.load(" + file + ")" + tensor.accessor +
               "  # This runs code from the file.";
    if (format.starts_with("pickle"))
        return imports + "pickle; " + variable + " = pickle.load(" +
               (codec.empty() ? "open(" + path + R"(, "rb"))" : file) + ")" + tensor.accessor +
               "  # This runs code from the file.";
    const bool isPlain =
        format.find("legacy") == std::string::npos && std::ranges::all_of(checkpoint.globals, &PickleGlobal::allowed);
    return imports + "torch; " + variable + " = torch.load(" + file + R"(, map_location="cpu", weights_only=True))" +
           tensor.accessor + (isPlain ? "" : "  # weights_only=True will refuse this file, and False runs its code.");
}

} // namespace tl::io
