#include "io/base/python_line.h"

#include "model/core/text.h"
#include <algorithm>
#include <filesystem>
#include <fmt/core.h>

namespace tl::io {
namespace {

/// The module that decompresses a file of this format; empty if it is not compressed.
std::string pythonCodecOf(std::string_view format)
{
    static const std::map<std::string_view, std::string> modules{
        {"lz4", "lz4.frame"}, {"zstd", "zstandard"}, {"gzip", "gzip"}, {"xz", "lzma"},
        {"lzma", "lzma"},     {"bzip2", "bz2"},      {"zlib", "zlib"}};
    const auto found = modules.find(format.substr(format.rfind('+') + 1));
    return found != modules.end() ? found->second : std::string();
}

} // namespace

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
    if (!tensor.source || tensor.isBuried)
        return {};
    const auto member = checkpoint.memberFormats.find(tensor.source->file());
    const auto [format, loadsWithWeightsOnly] =
        member != checkpoint.memberFormats.end() ? member->second : checkpoint.asMember();
    std::error_code ignored;
    const std::string path = pythonString((std::filesystem::current_path(ignored) / tensor.source->file()).string());
    // What the file would run is left for the user to allow.
    const std::string runsCode = "  # This runs code from the file.";
    if (format.starts_with("joblib"))
        return "import joblib; " + variable + " = joblib.load(" + path + ")" + tensor.accessor + runsCode;

    const std::string codec = pythonCodecOf(format);
    const std::string imports = codec.empty() ? "import " : "import io, " + codec + ", ";
    const std::string content = codec == "zlib" ? fmt::format(R"(zlib.decompress(open({}, "rb").read()))", path)
                                                : fmt::format(R"({}.open({}, "rb").read())", codec, path);
    const std::string file = codec.empty() ? path : "io.BytesIO(" + content + ")";
    const auto line = [&](const std::string& module, const std::string& call) {
        return imports + module + "; " + variable + " = " + module + "." + call + tensor.accessor;
    };
    if (format.starts_with("safetensors")) {
        const std::string key = tensor.accessor.empty() ? "[" + pythonString(tensor.name) + "]" : "";
        return line("safetensors.torch", (codec.empty() ? "load_file(" + path : "load(" + content) + ")" + key);
    }
    if (format.starts_with("gguf") && !codec.empty())
        return {};
    if (format.starts_with("gguf"))
        return fmt::format("import gguf; {} = next({} for t in gguf.GGUFReader({}).tensors if t.name == {})", variable,
                           tensor.quantized || tensor.dtype == DType::BF16 ? "gguf.dequantize(t.data, t.tensor_type)"
                                                                           : "t.data",
                           path, pythonString(tensor.accessor));
    if (format.starts_with("np"))
        return line("numpy", "load(" + file + ")");
    // Recent releases have no `torch.jit.load`, but this is the same function, and old ones have it too.
    if (format.starts_with("torchscript"))
        return line("torch", "jit._serialization.load(" + file + ")") + runsCode;
    if (format.starts_with("pickle"))
        return line("pickle", "load(" + (codec.empty() ? "open(" + path + R"(, "rb"))" : file) + ")") + runsCode;
    return line("torch", "load(" + file + R"(, map_location="cpu", weights_only=True))") +
           (loadsWithWeightsOnly ? "" : "  # weights_only=True will refuse this file, and False runs its code.");
}

} // namespace tl::io
