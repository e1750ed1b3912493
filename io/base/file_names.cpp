#include "io/base/file_names.h"

#include "model/core/glob.h"
#include "model/core/text.h"
#include "model/tensor/naming.h"
#include "model/tensor/shard_name.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <ranges>
#include <set>

namespace tl::io {
namespace {

namespace fs = std::filesystem;

bool isOneOf(std::string_view word, std::initializer_list<std::string_view> words)
{
    return std::ranges::find(words, word) != words.end();
}

std::string lowerExtensionOf(const std::string& path)
{
    return asciiLower(fs::path(path).extension().string());
}

std::string withoutCompression(const std::string& path)
{
    const bool isCompressed = isOneOf(lowerExtensionOf(path), {".lz4", ".zst", ".gz", ".xz", ".bz2", ".lzma", ".z"});
    return isCompressed ? fs::path(path).replace_extension().string() : path;
}

/// As `epoch-3-of-10.pt` does. Libraries pad the numbers of shards to five digits.
bool countsOtherThings(const ShardName& name)
{
    std::string word = asciiLower(name.before.substr(0, name.before.find_last_not_of("-_") + 1));
    word.erase(0, word.find_last_not_of("abcdefghijklmnopqrstuvwxyz") + 1);
    return name.digits < 5 && isOneOf(word, {"epoch", "step", "iter", "fold", "run", "seed", "trial", "top"});
}

} // namespace

std::string withoutExtension(const std::string& path)
{
    return fs::path(withoutCompression(path)).replace_extension().string();
}

bool isNamedLikeTensors(const std::string& path)
{
    const auto isTensorExtension = [](const std::string& extension) {
        return isOneOf(extension, {".safetensors", ".pt", ".pth", ".ckpt", ".bin", ".pkl", ".pickle", ".joblib",
                                   ".nemo", ".npy", ".npz", ".lz4", ".zst"});
    };
    return isTensorExtension(lowerExtensionOf(path)) || isTensorExtension(lowerExtensionOf(withoutCompression(path)));
}

bool isNamedLikeAnArchive(const std::string& path)
{
    return isOneOf(lowerExtensionOf(withoutCompression(path)), {".zip", ".tar", ".tgz", ".txz", ".7z", ".rar"});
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
        {".distcp", "part of a distributed checkpoint"},
        {".engine", "a TensorRT engine"},
        {".ggml", "a GGML file"},
        {".gguf", "a GGUF file"},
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
        {".pt2", "a torch.export archive"},
        {".pte", "an ExecuTorch program"},
        {".t7", "a Lua Torch file"},
        {".tflite", "a TensorFlow Lite model"},
    };
    const std::string extension = lowerExtensionOf(withoutCompression(path));
    const std::string file = fs::path(path).filename().string();
    std::string_view kind;
    if (const auto known = kinds.find(extension); known != kinds.end())
        kind = known->second;
    else if (extension.starts_with(".data-"))
        kind = "part of a TensorFlow checkpoint";
    else if (isOneOf(file, {".zarray", "zarr.json", "manifest.ocdbt"}))
        kind = "part of a Zarr or Orbax store";
    return kind.empty() ? "" : fmt::format("this is {}, which cannot be opened", kind);
}

bool isDistributedPiece(const std::string& path)
{
    return path.ends_with(".distcp");
}

bool liesInModuleFolder(const std::string& path)
{
    return matchesGlob("[0-9]_[A-Z]*/*", path);
}

bool isHiddenPath(const std::string& path)
{
    return path.starts_with('.') || path.find("/.") != std::string::npos;
}

std::string unshardedPathOf(const std::string& indexPath)
{
    constexpr std::string_view marker = ".index.";
    constexpr std::string_view ending = "json";
    const std::size_t at = indexPath.rfind(marker);
    if (at == std::string::npos || !indexPath.ends_with(".json") || indexPath.find('/', at) != std::string::npos)
        return {};
    const std::string variant =
        indexPath.substr(at + marker.size(), indexPath.size() - ending.size() - at - marker.size());
    const fs::path whole(indexPath.substr(0, at));
    if (variant.empty())
        return whole.string();
    return fs::path(whole).replace_extension().string() + "." + variant.substr(0, variant.size() - 1) +
           whole.extension().string();
}

bool isStandardModelStem(const std::string& stem)
{
    const std::string file = fs::path(stem).filename().string();
    return isOneOf(file.substr(0, file.find('.')),
                   {"model", "pytorch_model", "diffusion_pytorch_model", "adapter_model"});
}

std::vector<std::string> missingShardsOf(const std::vector<std::string>& paths)
{
    // One name of each series, and the numbers that are there.
    std::map<std::string, std::pair<ShardName, std::set<int>>> series;
    for (const std::string& path : paths) {
        const std::optional<ShardName> shard = parseShardName(path);
        if (shard && !countsOtherThings(*shard)) {
            auto& [example, present] = series[shard->before + shard->after];
            // The shortest number shows how far they are padded.
            if (present.empty() || shard->digits < example.digits)
                example = *shard;
            present.insert(shard->number);
        }
    }
    std::vector<std::string> missing;
    for (const auto& [example, present] : series | std::views::values) {
        constexpr std::size_t mostNamed = 1000;
        const int first = present.contains(0) ? 0 : 1;
        for (int number = first; number < first + example.count && missing.size() < mostNamed; ++number) {
            if (!present.contains(number))
                missing.push_back(fmt::format("{}{:0{}}{}", example.before, number, example.digits, example.after));
        }
    }
    return missing;
}

} // namespace tl::io
