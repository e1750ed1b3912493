#include "io/open/extensions.h"

#include "io/base/file_names.h"
#include "io/containers/compression/compressions.h"
#include "io/open/detect.h"
#include "model/core/text.h"
#include "model/tensor/naming.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>

namespace tl::io {
namespace {

namespace fs = std::filesystem;

const std::vector<Extension>& declaredExtensions()
{
    static const std::vector<Extension> all = [] {
        std::vector<Extension> found;
        for (const Format& format : knownFormats())
            std::ranges::copy(format.extensions, std::back_inserter(found));
        for (const Compression& compression : knownCompressions())
            found.push_back(compression.extension);
        return found;
    }();
    return all;
}

Extension::Promise promiseOf(const std::string& path)
{
    const auto found = std::ranges::find(declaredExtensions(), lowerExtensionOf(path), &Extension::text);
    return found != declaredExtensions().end() ? found->promise : Extension::Promise::Nothing;
}

std::string withoutCompression(const std::string& path)
{
    const std::string extension = lowerExtensionOf(path);
    const bool isCompressed = std::ranges::any_of(
        knownCompressions(), [&](const Compression& compression) { return compression.extension.text == extension; });
    return isCompressed ? fs::path(path).replace_extension().string() : path;
}

} // namespace

std::vector<std::string> readableExtensions()
{
    std::vector<std::string> offered;
    for (const Extension& extension : declaredExtensions()) {
        if (!extension.isRare)
            offered.emplace_back(extension.text);
    }
    return offered;
}

std::string withoutExtension(const std::string& path)
{
    return fs::path(withoutCompression(path)).replace_extension().string();
}

bool isNamedLikeTensors(const std::string& path)
{
    return promiseOf(path) == Extension::Promise::Tensors ||
           promiseOf(withoutCompression(path)) == Extension::Promise::Tensors;
}

bool isNamedLikeAnArchive(const std::string& path)
{
    const std::string plain = withoutCompression(path);
    const bool isUnreadableArchive = isOneOf(lowerExtensionOf(plain), {".7z", ".rar"});
    return isUnreadableArchive || promiseOf(plain) == Extension::Promise::Archive;
}

bool isNamedLikeOtherContent(const std::string& path)
{
    const std::string file = asciiLower(fs::path(withoutCompression(path)).filename().string());
    const std::string extension = lowerExtensionOf(file);
    const bool isText =
        isOneOf(extension, {".txt", ".csv", ".tsv", ".md", ".log", ".json", ".jsonl", ".yaml", ".yml", ".py", ".lock"});
    const bool isProgram = isOneOf(extension, {".pyc", ".so", ".o", ".dll", ".dylib", ".exe"});
    const bool isMedia =
        isOneOf(extension, {".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".ico", ".pdf", ".wav", ".flac", ".mp3",
                            ".ogg", ".mp4", ".webm", ".mov", ".ttf", ".otf", ".woff2"});
    const bool isRunLog =
        mentions(file, {"tfevents"}) || file == "latest-run" || isOneOf(extension, {".wandb", ".db", ".sqlite"});
    const bool isTokenizer =
        extension == ".spm" || (mentions(file, {".model"}) && mentions(file, {"token", "piece", "bpe", "spm"}));
    return isText || isProgram || isMedia || isRunLog || isTokenizer;
}

std::string describeOtherFormatByName(const std::string& path)
{
    static const std::map<std::string_view, std::string_view> kinds{
        {".caffemodel", "a Caffe model"},

        {".engine", "a TensorRT engine"},
        {".ggml", "a GGML file"},
        {".h5", "an HDF5 file"},
        {".hdf5", "an HDF5 file"},
        {".keras", "a Keras model"},
        {".mlmodel", "a Core ML model"},
        {".msgpack", "a Flax checkpoint"},
        {".onnx", "an ONNX model"},
        {".onnx_data", "the data of an ONNX model"},
        {".ort", "an ONNX Runtime model"},
        {".parquet", "a Parquet table"},
        {".pb", "a TensorFlow graph or an ONNX tensor"},

        {".pte", "an ExecuTorch program"},
        {".t7", "a Lua Torch file"},
        {".tflite", "a TensorFlow Lite model"},
    };
    const std::string extension = lowerExtensionOf(withoutCompression(path));
    const std::string file = fs::path(path).filename().string();
    if (isDistributedPiece(path))
        return "this is part of a distributed checkpoint; open its folder";
    std::string_view kind;
    if (const auto known = kinds.find(extension); known != kinds.end())
        kind = known->second;
    else if (extension.starts_with(".data-"))
        kind = "part of a TensorFlow checkpoint";
    else if (isOneOf(file, {".zarray", "zarr.json", "manifest.ocdbt"}))
        kind = "part of a Zarr or Orbax store";
    return kind.empty() ? "" : fmt::format("this is {}, which cannot be opened", kind);
}

} // namespace tl::io
