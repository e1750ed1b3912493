#include "model/compare/converted_pairs.h"

#include "model/compare/gguf_conversion.h"
#include "model/compare/gguf_settings.h"
#include "model/compare/value_checks.h"
#include "model/core/display.h"
#include "model/core/text.h"
#include "model/tensor/naming.h"
#include "model/tensor/rearrange.h"

#include <algorithm>
#include <fmt/format.h>
#include <unordered_map>

namespace tl {
namespace {

/// In a folder of several files, each name starts with its file's, and so finds no partner in a model.
void warnOfSeveralGgufs(Comparison& comparison)
{
    const auto isSetOfGgufs = [](const Checkpoint& side) {
        const auto isGguf = [](const auto& member) { return member.second.name == "gguf"; };
        return side.format == "folder" && std::ranges::any_of(side.memberFormats, isGguf);
    };
    if (isSetOfGgufs(*comparison.a) != isSetOfGgufs(*comparison.b))
        comparison.warnings.push_back((isSetOfGgufs(*comparison.a) ? comparison.a : comparison.b)->path +
                                      " is not one GGUF model; to compare one of its files, name that file");
}

bool isActivationScale(std::string_view name)
{
    constexpr std::array<std::string_view, 14> leaves{
        "input_scale",      "input_zero_point", "input_global_scale", "scale_input", "output_scale", "q_scale",
        "k_scale",          "v_scale",          "kv_scale",           "prob_scale",  "k_zero_point", "v_zero_point",
        "activation_scale", "output_zero_point"};
    return std::ranges::count(leaves, name.substr(name.rfind('.') + 1)) != 0;
}

/// AutoGPTQ gives each layer a bias, which is zero if the layer had none.
bool isBiasAddedByGptq(const Checkpoint& model, const Tensor& tensor, const std::stop_token& stop)
try {
    return model.hasFoldedWeights() && model.schemes.contains("GPTQ") && tensor.name.ends_with(".bias") &&
           tensor.shape.size() == 1 && isFloat(tensor.dtype) && isAllZero(tensor, stop);
} catch (const Error&) {
    return false; // It stays without a partner, which fails the comparison.
}

std::string describeForgottenStep(const LayoutStep& step, const std::string& architecture)
{
    if (const auto* heads = std::get_if<InterleaveStep>(&step))
        return fmt::format("the GGUF has the rows in their original order, but for {} the converter must permute those "
                           "of each head of {}",
                           architecture, heads->block);
    if (std::holds_alternative<OffsetStep>(step))
        return fmt::format("the GGUF has this norm as it was, but for {} the converter must add 1", architecture);
    return fmt::format("the GGUF has this matrix as it was, but for {} the converter must transpose it", architecture);
}

CauseKind kindOfForgottenStep(const LayoutStep& step)
{
    if (std::holds_alternative<InterleaveStep>(step))
        return CauseKind::Interleaved;
    return std::holds_alternative<OffsetStep>(step) ? CauseKind::Offset : CauseKind::Permuted;
}

} // namespace

std::optional<std::size_t> ggufSideOf(const Comparison& comparison)
{
    const bool isA = !GgufConversion::architectureOf(*comparison.a).empty();
    const bool isB = !GgufConversion::architectureOf(*comparison.b).empty();
    if (isA == isB)
        return std::nullopt;
    return isA ? 0 : 1;
}

std::vector<ConvertedPair> pairByArchitecture(const Side& a, const Side& b, Comparison& comparison)
{
    const std::optional<std::size_t> ggufSide = ggufSideOf(comparison);
    if (!ggufSide) {
        warnOfSeveralGgufs(comparison);
        return {};
    }
    const Checkpoint& file = *ggufSide == 0 ? *comparison.a : *comparison.b;
    const Side& gguf = *ggufSide == 0 ? a : b;
    const Side& source = *ggufSide == 0 ? b : a;
    std::unordered_map<std::string_view, std::size_t> positions;
    for (std::size_t j = 0; j < gguf.size(); ++j) {
        if (gguf[j].tensor != nullptr)
            positions.emplace(gguf[j].name, j);
    }

    const std::string architecture = elided(GgufConversion::architectureOf(file), 60);
    const std::optional<GgufConversion> conversion = GgufConversion::of(file);
    if (!conversion) {
        if (std::ranges::none_of(source, [&](const NamedTensor& entry) { return positions.contains(entry.name); }))
            comparison.warnings.push_back(fmt::format(
                "it is not known how the architecture '{}' is converted to GGUF, so only rules or values can pair it",
                architecture));
        return {};
    }

    std::vector<ConvertedPair> pairs;
    std::set<std::pair<std::size_t, std::optional<std::int64_t>>> taken;
    for (std::size_t i = 0; i < source.size(); ++i) {
        if (source[i].tensor == nullptr)
            continue;
        const Shape& shape = source[i].tensor->shape;
        const std::string name = withoutWrappers(renamed(std::string(source[i].name), comparison.options.renames));
        for (const GgufTarget& target : conversion->targetsOf(name, shape)) {
            const auto found = positions.find(target.name);
            if (found == positions.end() || !taken.emplace(found->second, target.expert).second)
                continue;
            const Tensor& converted = *gguf[found->second].tensor;
            ConvertedPair pair{*ggufSide == 0 ? found->second : i, *ggufSide == 0 ? i : found->second};
            try {
                if (converted.unavailable.empty())
                    pair.layout.stepsOf(*ggufSide) = conversion->stepsUndoing(target, converted.shape);
            } catch (const Error& error) {
                comparison.warnings.push_back(
                    fmt::format("{} is not paired with {}: {}", target.name, source[i].wholeName(), error.cause()));
                continue;
            }
            pair.layout.stepsOf(1 - *ggufSide) = target.partOfSource;
            pair.dropsPadding = conversion->dropsPadding(target, shape, converted.shape);
            if (pair.dropsPadding)
                pair.layout.stepsOf(1 - *ggufSide) = {SliceStep{0, 0, static_cast<std::int64_t>(converted.shape[0])}};
            pairs.push_back(std::move(pair));
        }
    }
    if (!pairs.empty())
        comparison.architecture = architecture;
    return pairs;
}

std::vector<std::string> contradictedSettings(const Comparison& comparison)
{
    const std::optional<std::size_t> ggufSide = ggufSideOf(comparison);
    if (!ggufSide)
        return {};
    const Checkpoint& gguf = *ggufSide == 0 ? *comparison.a : *comparison.b;
    if (!GgufConversion::of(gguf))
        return {};
    return settingsThatDiffer(gguf, *ggufSide == 0 ? *comparison.b : *comparison.a);
}

std::string describeConversion(const Comparison& comparison)
{
    if (comparison.architecture.empty())
        return {};
    const Checkpoint& source = ggufSideOf(comparison) == 0U ? *comparison.b : *comparison.a;
    return fmt::format("paired as llama.cpp converts {}; the tokenizer and {} settings are not compared",
                       comparison.architecture, source.modelSettings.empty() ? "the" : "most");
}

void setIncidentalTensorsAside(Comparison& comparison, const std::stop_token& stop)
{
    // This goes by the files, not by how the pairs were found, so that saved rules give the same verdict.
    const std::optional<std::size_t> ggufSide = ggufSideOf(comparison);
    for (const std::size_t side : {0, 1}) {
        const Checkpoint& own = side == 0 ? *comparison.a : *comparison.b;
        const Checkpoint& other = side == 0 ? *comparison.b : *comparison.a;
        // If both sides quantize their activations, a scale that one of them lacks is a difference.
        const bool mayAddScales = (own.hasFoldedWeights() || ggufSide == side) &&
                                  std::ranges::none_of(other.tensors, isActivationScale, &Tensor::name);
        const auto isIncidental = [&](const Tensor* tensor) {
            if (!tensor->unavailable.empty())
                return false;
            if (mayAddScales && isActivationScale(tensor->name))
                return true;
            if (isBiasAddedByGptq(own, *tensor, stop))
                return true;
            if (ggufSide == side)
                return isAddedByConverter(tensor->name);
            // Saving a quantized model anew drops the same buffers as converting it does.
            return (ggufSide || (other.hasFoldedWeights() && !own.hasFoldedWeights())) &&
                   isDroppedByConverter(tensor->name);
        };
        TensorList& unpaired = side == 0 ? comparison.onlyA : comparison.onlyB;
        std::ranges::copy_if(unpaired, std::back_inserter(side == 0 ? comparison.incidentalA : comparison.incidentalB),
                             isIncidental);
        std::erase_if(unpaired, isIncidental);
    }
}

std::vector<std::string> incidentalNamesOf(const Comparison& comparison)
{
    std::vector<std::string> names;
    for (const TensorList* tensors : {&comparison.incidentalA, &comparison.incidentalB})
        std::ranges::transform(*tensors, std::back_inserter(names), &Tensor::name);
    return names;
}

std::optional<Cause> findForgottenStep(const Comparison& comparison, const TensorPair& pair, Reducer& reducer,
                                       const std::stop_token& stop)
{
    const std::optional<std::size_t> ggufSide = ggufSideOf(comparison);
    if (!pair.isConverted || !ggufSide || pair.layout.stepsOf(*ggufSide).size() != 1 || pair.layout.has<SliceStep>() ||
        withoutUnitAxes(pair.a->shape) != withoutUnitAxes(pair.b->shape))
        return std::nullopt;
    const AlignedPair asStored{*pair.a, reshapedTensor(*pair.b, pair.a->shape)};
    const PairMetrics metrics = measurePair(asStored, reducer, stop);
    if (metrics.nonFiniteDifferences != 0 || metrics.relL2 > pair.noise || metrics.relL2 > pair.plottedError() / 1.5)
        return std::nullopt;
    const LayoutStep& step = pair.layout.stepsOf(*ggufSide).front();
    return Cause{kindOfForgottenStep(step), describeForgottenStep(step, comparison.architecture), asStored,
                 metrics.relL2};
}

} // namespace tl
