// One libFuzzer target per parser, chosen by TL_FUZZ_TARGET. Each opens its input and reads what it finds there.

#include "io/export/model_config.h"
#include "io/formats/gguf/reader.h"
#include "io/formats/numpy/reader.h"
#include "io/formats/pickle/pickle.h"
#include "io/formats/polygraphy/reader.h"
#include "io/formats/safetensors/reader.h"
#include "io/formats/torch/legacy_stream.h"
#include "io/formats/torch/structure_copier.h"
#include "io/open/detect.h"
#include "io/open/shard_index.h"
#include "io/schemes/folding.h"
#include "tests/fuzz/read_everything.h"

namespace {

using namespace tl;

std::string_view parserFor(std::string_view bytes)
{
    if (io::looksLikeGguf(bytes))
        return "gguf";
    if (io::looksLikeSafetensors(bytes))
        return "safetensors";
    if (bytes.starts_with(io::npySignature))
        return "npy";
    if (io::looksLikePolygraphy(bytes))
        return "polygraphy";
    return io::looksLikeLegacyTorch(bytes) || io::pickle::looksLikePickle(bytes) ? "pickle" : "archive";
}

/// The file's metadata stands in for the files beside it.
void foldWeightsOf(Checkpoint& checkpoint)
{
    io::findQuantizedWeights(checkpoint, QuantizedWeights::Folded, [&](const std::string& name) -> SourcePtr {
        const std::string_view text = checkpoint.metadata.textAt(name);
        return text.empty() ? nullptr : memorySource(std::string(text), name);
    });
}

void copyStructureOf(const Checkpoint& checkpoint)
{
    io::TorchPickler copy;
    io::copyStructure(planExport(checkpoint, allTensors(checkpoint), {.keepStructure = true}), io::folderInput({}),
                      copy);
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size)
{
    constexpr std::string_view target = TL_FUZZ_TARGET;
    constexpr int leaveOutOfCorpus = -1;
    const std::string bytes(data, data + size);
    try {
        if (target == "shard_index") {
            // The two JSON files of a model's folder share a target.
            if (bytes.find("dtype") != std::string::npos)
                io::updatedConfig(bytes, DType::BF16);
            io::parseShardIndex(*memorySource(bytes, "input"));
        } else if (parserFor(bytes) == (target == "schemes" ? "safetensors" : target)) {
            Checkpoint checkpoint = io::readAnyFormat(io::folderInput({}).inner(memorySource(bytes, "input"), "bare"));
            if (target == "schemes" || target == "gguf")
                foldWeightsOf(checkpoint);
            checkpoint.finish();
            readEverything(checkpoint);
            copyStructureOf(checkpoint);
        } else {
            return leaveOutOfCorpus;
        }
    } catch (const Error&) {
        return 0; // A refusal is a right answer.
    }
    return 0;
}
