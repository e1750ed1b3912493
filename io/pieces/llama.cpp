// Meta's `consolidated.NN.pth`: every file has every name, and a slice of each matrix.

#include "io/base/json/config_file.h"
#include "io/pieces/rank_files.h"
#include "model/core/arithmetic.h"
#include "model/core/display.h"
#include "model/tensor/naming.h"

#include <fmt/core.h>

#include <algorithm>

namespace tl::io {
namespace {

constexpr std::string_view llamaPattern = "consolidated.#.pth";

const Tensor* tensorEndingWith(const Checkpoint& file, std::string_view ending)
{
    const auto& tensors = file.tensors;
    const auto found =
        std::ranges::find_if(tensors, [&](const Tensor& tensor) { return tensor.name.ends_with(ending); });
    return found != tensors.end() ? &*found : nullptr;
}

/// The whole of `wo` is square, so the shape of a piece reveals a lost last file.
std::size_t llamaWorldSize(const RankFile& file)
{
    const Tensor* piece = tensorEndingWith(file.content, "attention.wo.weight");
    if (piece == nullptr || piece->shape.size() != 2 || piece->elementCount() == 0 ||
        piece->shape[0] % piece->shape[1] != 0)
        throw Error(file.name + " has no attention.wo.weight that is a piece of a square matrix, so the number of "
                                "ranks and the way of cutting are unknown");
    return piece->shape[0] / piece->shape[1];
}

/// With more ranks than key heads, several ranks hold the same head, and joining them would repeat it.
void refuseRepeatedHeads(const PieceFiles& files, const std::vector<RankFile>& ranks, std::size_t worldSize)
{
    bool repeats = false;
    if (const std::optional<ArchiveEntry> settings = files.findBeside("params.json"); settings && settings->bytes) {
        try {
            repeats = worldSize > parseConfig(*settings->bytes).wholeNumberAt("n_kv_heads").value_or(worldSize);
        } catch (const Error& error) {
            throw Error("params.json: " + error.cause());
        }
    } else if (ranks.size() > 1) {
        const Tensor* first = tensorEndingWith(ranks[0].content, "attention.wk.weight");
        const Tensor* second = tensorEndingWith(ranks[1].content, "attention.wk.weight");
        repeats = first != nullptr && second != nullptr && startAlike(*first, *second);
    }
    if (repeats)
        throw Error(fmt::format("there are fewer key heads than its {} ranks, so wk and wv repeat", worldSize));
}

std::size_t axisOfCut(const RankFile& file, const Tensor& matrix)
{
    if (matrix.name.ends_with(".wo.weight") || matrix.name.ends_with(".w2.weight"))
        return 1;
    // Llama 1 and 2 cut the width of the embedding, and Llama 3 the vocabulary.
    const Tensor* norm = matrix.name == "tok_embeddings.weight" ? file.content.find("norm.weight") : nullptr;
    return norm != nullptr && matrix.shape[1] < norm->elementCount() ? 1 : 0;
}

bool isKnownLlamaMatrix(const std::string& name)
{
    return name == "tok_embeddings.weight" || name == "output.weight" ||
           (name.starts_with("layers.") && mentions(name, {".attention.w", ".feed_forward.w"}));
}

Checkpoint joinLlama(const PieceFiles& files)
{
    RankJoiner joiner(files, "pytorch-llama");
    std::map<std::size_t, std::string> names;
    for (const auto& [name, entry] : files.entries)
        names.emplace(numbersInName(llamaPattern, name).value().front(), name);
    const std::vector<RankFile> ranks = joiner.read(names);
    if (ranks.empty())
        throw Error(joiner.result.damage.front());
    const std::size_t worldSize = llamaWorldSize(ranks.front());
    joiner.requireRanks(names, worldSize, [](std::size_t rank) { return fmt::format("consolidated.{:02}.pth", rank); });
    refuseRepeatedHeads(files, ranks, worldSize);

    std::set<std::string> guessed;
    for (const RankFile& file : ranks) {
        for (const Tensor& piece : file.content.tensors) {
            Shape whole = piece.shape;
            Shape origin(whole.size());
            if (whole.size() >= 2) {
                const std::size_t axis = axisOfCut(file, piece);
                origin[axis] = whole[axis] * file.rank;
                whole[axis] = checkedProduct(whole[axis], worldSize);
            }
            if (whole.size() >= 2 && worldSize > 1 && !isKnownLlamaMatrix(piece.name))
                guessed.insert(piece.name);
            RankJoiner::place(file, piece, origin, joiner.wholes.declare(piece.name, piece.dtype, whole));
        }
    }
    if (constexpr std::size_t mostNamed = 3; !guessed.empty())
        joiner.result.warnings.push_back("these are no part of a plain Llama, and were joined on axis 0 as a guess: " +
                                         displayNames(std::vector(guessed.begin(), guessed.end()), mostNamed));
    joiner.result.metadata = ranks.front().content.metadata;
    return joiner.finish();
}

std::optional<RankName> parseLlamaName(const std::string& name)
{
    return rankNameAt(name, llamaPattern.find('#'));
}

bool isWholeLlama(const Checkpoint& file)
{
    const Tensor* output = tensorEndingWith(file, "attention.wo.weight");
    return output == nullptr || output->shape.size() != 2 || output->shape[0] == output->shape[1];
}

bool isLlamaFile(const std::string& name, const ArchiveEntry& /*entry*/)
{
    return numbersInName(llamaPattern, name).has_value();
}

} // namespace

const PieceLayout llamaLayout{"model-parallel Llama", false,       isLlamaFile, nullptr, joinLlama,
                              parseLlamaName,         isWholeLlama};

} // namespace tl::io
