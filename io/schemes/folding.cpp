#include "io/schemes/folding.h"

#include "io/base/file_names.h"
#include "io/schemes/scheme.h"
#include "model/core/arithmetic.h"
#include "model/runtime/scheduler.h"
#include "model/tensor/naming.h"

#include <algorithm>

namespace tl::io {
namespace {

/// The first that claims a weight has it.
constexpr std::array knownSchemes{&bitsandbytes4Scheme,  &bitsandbytes8Scheme, &comfyScheme,      &packedFloatsScheme,
                                  &packedIntegersScheme, &scaledBytesScheme,   &gptOssScheme,     &awqScheme,
                                  &gptqScheme,           &mlxScheme,           &ggufFactorScheme, &quantoScheme};

/// The names of the weights that some tensor could be a part of.
std::vector<std::string> candidateWeights(const Checkpoint& checkpoint)
{
    // Most checkpoints have no such tensor, and this must cost them next to nothing.
    static const auto keysByLastCharacter = [] {
        std::array<std::set<std::string_view>, 256> keys;
        for (const Scheme* scheme : knownSchemes) {
            for (const std::string_view key : scheme->parts) {
                if (!key.empty())
                    keys[static_cast<unsigned char>(key.back())].insert(key);
            }
        }
        return keys;
    }();
    std::vector<std::string> names;
    for (const Tensor& tensor : checkpoint.tensors) {
        if (tensor.name.empty() || tensor.isQuantizedPart)
            continue;
        for (const std::string_view key : keysByLastCharacter[static_cast<unsigned char>(tensor.name.back())]) {
            if (std::optional<std::string> weight = weightWithPart(tensor.name, key))
                names.push_back(std::move(*weight));
        }
    }

    return names;
}

/// Masks are matrices of small integers too.
bool looksLikeCodes(const Tensor& tensor)
{
    const bool isNarrowInteger =
        isInteger(tensor.dtype) && info(tensor.dtype).bits <= 32 && tensor.dtype != DType::Bool;
    return (isNarrowInteger || isFp8(tensor.dtype)) && tensor.shape.size() >= 2 && tensor.unavailable.empty() &&
           !mentions(tensor.name.substr(tensor.name.rfind('.') + 1), {"bias", "mask", "ids", "index"});
}

/// bitsandbytes may store its codes under a float dtype, as one column that is longer than any real layer's.
bool looksLikeFlatCodes(const Tensor& tensor)
{
    constexpr std::uint64_t longestRealColumn = 16'384;
    return tensor.shape.size() == 2 && tensor.shape[1] == 1 && tensor.shape[0] > longestRealColumn &&
           tensor.unavailable.empty();
}

class WeightFolder {
public:
    WeightFolder(Checkpoint& checkpoint, SiblingFinder findSibling)
        : m_checkpoint(checkpoint),
          m_context{.checkpoint = checkpoint, .settings = QuantizerSettings(std::move(findSibling))}
    {
    }

    void claimWeights()
    {
        std::vector<std::string> candidates = candidateWeights(m_checkpoint);
        if (candidates.empty())
            return;
        parallelFor(2, currentStop(), [&](std::uint64_t task) {
            if (task == 0)
                return m_context.tensorsByName.add(m_checkpoint.tensors);
            std::ranges::stable_sort(candidates);
            candidates.erase(std::ranges::unique(candidates).begin(), candidates.end());
        });
        std::vector<Claim> claims(candidates.size());
        constexpr std::size_t batch = 2048;
        parallelFor(divideRoundingUp(candidates.size(), batch), currentStop(), [&](std::uint64_t number) {
            for (std::size_t i = number * batch; i < std::min<std::size_t>(candidates.size(), (number + 1) * batch);
                 ++i)
                claims[i] = claimOf(WeightParts(candidates[i], m_context));
        });
        std::erase_if(claims, [](const Claim& claim) { return claim.scheme == nullptr; });
        m_claims = std::move(claims);

        // Floats that are merely named like scales could be anything, unless the model is known to be quantized.
        const auto hasCodes = [&](const Claim& claim) {
            return std::ranges::any_of(claim.parts, [&](std::size_t part) {
                const DType dtype = m_checkpoint.tensors[part].dtype;
                return !isFloat(dtype) || info(dtype).bits <= 8 || m_checkpoint.tensors[part].quantized;
            });
        };
        if (!m_claims.empty() && std::ranges::none_of(m_claims, hasCodes) && !isConfiguredAsQuantized())
            m_claims.clear();
        for (const Claim& claim : m_claims) {
            for (const std::size_t part : claim.parts)
                m_checkpoint.tensors[part].isQuantizedPart = true;
            m_checkpoint.schemes.emplace(claim.scheme->name);
        }
    }

    void foldWeights()
    {
        if (!m_claims.empty())
            findUnknownParts();
        std::multimap<std::size_t, Tensor> foldedByPlace;
        std::set<std::size_t> foldedParts;
        for (const Claim& claim : m_claims) {
            foldedByPlace.emplace(std::ranges::min(claim.parts), folded(claim));
            foldedParts.insert(claim.parts.begin(), claim.parts.end());
        }
        refuseBareCodes();
        if (m_claims.empty())
            return;
        warnOfRotations();
        std::ranges::copy(m_context.warnings, std::back_inserter(m_checkpoint.warnings));

        m_context.tensorsByName.clear();
        std::vector<Tensor> stored = std::exchange(m_checkpoint.tensors, {});
        for (std::size_t i = 0; i < stored.size(); ++i) {
            // Left in an export, this marker would tell ComfyUI to look for scales.
            const bool isMarker = ("." + stored[i].name).ends_with(".scaled_fp8") && usesScheme(comfyScheme);
            while (const auto weight = foldedByPlace.extract(i))
                m_checkpoint.tensors.push_back(std::move(weight.mapped()));
            if (!foldedParts.contains(i) && !isMarker)
                m_checkpoint.tensors.push_back(std::move(stored[i]));
        }
    }

private:
    struct Claim {
        std::string name;
        const Scheme* scheme = nullptr;
        /// Indices in the checkpoint.
        std::vector<std::size_t> parts;
    };

    /// It has no scheme if none claims the weight.
    Claim claimOf(const WeightParts& parts) const
    {
        const auto* scheme =
            std::ranges::find_if(knownSchemes, [&](const Scheme* each) { return each->claims(parts); });
        if (scheme == knownSchemes.end())
            return {};
        Claim claim{parts.name(), *scheme};
        for (const std::string_view key : claim.scheme->parts) {
            if (const Tensor* part = parts.find(key))
                claim.parts.push_back(m_checkpoint.indexOf(*part));
        }
        return claim;
    }

    bool isConfiguredAsQuantized()
    try {
        return m_context.settings.exist();
    } catch (const Error&) {
        return false;
    }

    /// A tensor such as `m.weight_offset` that no scheme knows may well change what the codes of `m.weight` mean.
    void findUnknownParts()
    {
        constexpr std::string_view word = "weight";
        for (const Tensor& tensor : m_checkpoint.tensors) {
            const std::size_t end = std::min(tensor.name.rfind("weight_"), tensor.name.rfind("weight."));
            if (!tensor.isQuantizedPart && end != std::string::npos)
                m_unknownParts.emplace(tensor.name.substr(0, end + word.size()), tensor.name);
        }
    }

    bool usesScheme(const Scheme& scheme) const { return m_checkpoint.schemes.contains(std::string(scheme.name)); }

    /// A part that the decoding has not used would vanish unseen, or should have changed the values.
    void requireNoOtherParts(const Claim& claim) const
    {
        const auto refuse = [](const std::string& name) {
            throw Error("it has a part '" + name + "', whose meaning is not known");
        };
        if (const auto unknown = m_unknownParts.find(claim.name); unknown != m_unknownParts.end())
            refuse(unknown->second);
        for (const std::size_t part : claim.parts) {
            if (!m_context.usedParts.contains(&m_checkpoint.tensors[part]))
                refuse(m_checkpoint.tensors[part].name);
        }
    }

    Tensor folded(const Claim& claim)
    {
        Tensor tensor;
        try {
            FoldedWeight weight = claim.scheme->fold(WeightParts(claim.name, m_context));
            requireNoOtherParts(claim);
            std::uint64_t bytes = 0;
            for (const std::size_t part : claim.parts)
                bytes += m_checkpoint.tensors[part].listedBytes();
            tensor = std::move(weight.values);
            tensor.quantized = std::make_shared<QuantizedForm>(QuantizedForm{
                .type = std::move(weight.type),
                .bitsPerValue = 8 * static_cast<double>(bytes) / static_cast<double>(tensor.elementCount()),
                .explainedError = weight.explainedError,
                .isFolded = true,
                .settingsHash = m_context.settings.hash()});
        } catch (const Error& error) {
            tensor = {};
            tensor.markDamaged(error.cause());
        }
        const Tensor& first = m_checkpoint.tensors[claim.parts.front()];
        tensor.name = claim.name;
        tensor.isExtra = first.isExtra;
        tensor.fileNameLength = first.fileNameLength;
        tensor.isBuried = true;
        return tensor;
    }

    /// Codes that no scheme claims have lost all their other parts, or belong to an unknown scheme. That shows only
    /// in a model which is known to be quantized: elsewhere, a weight in FP8 is just that.
    void refuseBareCodes()
    {
        // A configuration says nothing of the tokens, or the hook dump, that happen to lie beside it.
        const auto isOfAModel = [](const Tensor& tensor) { return tensor.name.ends_with("weight"); };
        if (m_checkpoint.format.starts_with("gguf") || m_checkpoint.metadata.child(orderKey) != nullptr ||
            std::ranges::none_of(m_checkpoint.tensors, isOfAModel))
            return;
        for (Tensor& tensor : m_checkpoint.tensors) {
            const bool mayBeCodes =
                looksLikeCodes(tensor) || (looksLikeFlatCodes(tensor) && usesScheme(bitsandbytes4Scheme));
            if (tensor.isQuantizedPart || !mayBeCodes)
                continue;
            if (const std::string reason = whyCodesAreBare(tensor); !reason.empty()) {
                tensor.markDamaged(reason);
                m_checkpoint.schemes.emplace("codes without scales");
            }
        }
    }

    /// Empty if the tensor may be what it seems.
    std::string whyCodesAreBare(const Tensor& tensor)
    {
        const bool isWeight = isNamedWeight(tensor.name);
        const std::string missing = "it holds the codes of a quantized weight, and their scales are missing";
        try {
            const std::string method = m_context.settings.text("quant_method");
            if (!method.empty() && m_claims.empty() && !(isWeight && isOneOf(method, {"fp8", "compressed-tensors"})))
                return "it seems to hold codes of the method '" + method + "', in a layout that is not known";
            // ComfyUI takes FP8 without a scale as it is.
            const bool isQuantized = m_context.settings.exist() || (!m_claims.empty() && !usesScheme(comfyScheme));
            return isWeight && isQuantized ? missing : "";
        } catch (const Error& error) {
            return isWeight ? error.cause() : "";
        }
    }

    void warnOfRotations()
    try {
        const MetadataNode* transforms = m_context.settings.find("transform_config");
        if (transforms != nullptr && !transforms->children.empty())
            m_context.warnings.insert("the weights were rotated before they were quantized, and are shown rotated");
    } catch (const Error&) {
        return; // Each weight that needs the configuration has said that it cannot be read.
    }

    Checkpoint& m_checkpoint;
    FoldingContext m_context;
    std::vector<Claim> m_claims;
    /// By the name of the weight.
    std::map<std::string, std::string> m_unknownParts;
};

} // namespace

void findQuantizedWeights(Checkpoint& checkpoint, QuantizedWeights weights, SiblingFinder findSibling)
{
    WeightFolder folder(checkpoint, std::move(findSibling));
    folder.claimWeights();
    if (weights != QuantizedWeights::Stored)
        folder.foldWeights();
}

} // namespace tl::io
