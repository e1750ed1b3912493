#include "model/export/value_warnings.h"

#include "model/core/display.h"
#include "model/core/text.h"
#include "model/runtime/scheduler.h"
#include "model/stats/cast_loss.h"
#include "model/tensor/decode.h"

#include <fmt/core.h>

#include <array>

namespace tl {
namespace {

/// Whether even the value of `from` that is closest to zero survives the cast.
bool keepsSmallestValue(DType from, DType to)
{
    if (!isNarrow(from))
        return to == DType::F64;
    const std::span<const float> values = patternValues(from);
    return roundTo(to, values[0] != 0 ? values[0] : values[1]) != 0;
}

/// Counting the losses takes another pass, which is spared where the summary shows that there can be none of note.
bool mayLoseValues(DType from, DType to, const Summary& summary)
{
    if (!summary.finite || summary.zeros == summary.finiteCount())
        return false;
    const double largest = rangeOf(*summary.finite).magnitude();
    if (!(roundTo(to, largest) < roundTo(to, 2 * largest + 1)))
        return true;
    if (keepsSmallestValue(from, to))
        return false;
    // BF16 reaches nearly as close to zero as F32 does.
    constexpr double nearlyDenormal = 1e-30;
    return to != DType::BF16 || from == DType::F64 || largest < nearlyDenormal;
}

/// Small entries are many, so each counts with what the cache spends on keeping it.
template <class T, class Measure>
T remembered(const ByteSource& source, CacheKey key, Measure measure)
{
    constexpr std::size_t bookkeepingBytes = 192;
    return *source.cache().get<T>(
        key, [&] { return std::make_shared<T>(measure()); }, [](const T&) { return sizeof(T) + bookkeepingBytes; });
}

/// Goes by where the values lie in their source, since each plan gives its slices new ids.
CacheKey keyOfValues(CacheKind kind, const Tensor& tensor, DType castTo = DType::Unknown)
{
    const auto& [bigEndian, conjugated, negated] = tensor.encoding;
    const std::string layout = fmt::format("{} {} {} {} {:d}{:d}{:d} {}", info(tensor.dtype).name, tensor.byteOffset,
                                           displayList(tensor.shape), displayList(tensor.strides), bigEndian,
                                           conjugated, negated, info(castTo).name);
    return {kind, std::hash<std::string>()(layout)};
}

struct ValueFaults {
    std::uint64_t nans = 0;
    std::uint64_t overflows = 0;
    std::uint64_t flushes = 0;
};

ValueFaults faultsOf(const Tensor& tensor, std::optional<DType> castTo, Reducer& reducer, const std::stop_token& stop)
{
    // A census is too large to keep for every tensor of a model, but this call can use it twice.
    std::optional<Distribution> measured;
    const Summary summary = remembered<Summary>(*tensor.source, keyOfValues(CacheKind::Summary, tensor), [&] {
        measured = measureDistribution(Population(tensor), reducer, stop);
        return measured->summary;
    });
    if (!castTo || !mayLoseValues(tensor.dtype, *castTo, summary))
        return {summary.nan};
    const CastLoss loss = remembered<CastLoss>(*tensor.source, keyOfValues(CacheKind::CastLoss, tensor, *castTo), [&] {
        const Population population(tensor);
        if (!measured)
            measured = isNarrow(tensor.dtype) ? measureDistribution(population, reducer, stop) : Distribution{summary};
        return measureCastLoss(population, *measured, std::array{*castTo}, stop).front();
    });
    // Any large tensor has a few values next to zero, and loses nothing by them.
    constexpr std::uint64_t oneInThisMany = 1000;
    const bool flushesMany = loss.flushes > (summary.finiteCount() - summary.zeros) / oneInThisMany;
    return {summary.nan, loss.overflows, flushesMany ? loss.flushes : 0};
}

void warnOfCounts(const ExportPlan& plan, const std::vector<ValueFaults>& faults, std::uint64_t ValueFaults::* kind,
                  const std::string& what, std::vector<std::string>& warnings)
{
    constexpr std::size_t mostNamed = 3;
    std::vector<std::string> affected;
    for (std::size_t i = 0; i < faults.size(); ++i) {
        if (const std::uint64_t count = faults[i].*kind; count != 0)
            affected.push_back(fmt::format("'{}' ({})", plan.tensors[i].uncast.name, counted(count, "value")));
    }
    if (!affected.empty())
        warnings.push_back(what + " in " + displayNames(affected, mostNamed));
}

void warnOfBadChecksums(const ExportPlan& plan, const std::stop_token& stop, std::vector<std::string>& warnings)
{
    constexpr std::size_t mostNamed = 3;
    std::vector<std::string> corrupt;
    const auto verify = [&](std::uint64_t i) -> std::string {
        const ChecksummedPart& part = plan.checksums[i];
        const bool isIntact =
            remembered<bool>(*part.bytes, {CacheKind::Checksum}, [&] { return part.isIntact(*part.bytes, stop); });
        return isIntact ? "" : validUtf8(part.name);
    };
    parallelInOrder(plan.checksums.size(), stop, verify, [&](std::string name) {
        if (!name.empty())
            corrupt.push_back(std::move(name));
    });
    if (!corrupt.empty())
        warnings.push_back("the source is corrupt, and the copy will hide that: the checksum is wrong for " +
                           displayNames(corrupt, mostNamed));
}

} // namespace

std::vector<std::string> valueWarnings(const ExportPlan& plan, Reducer& reducer, const std::stop_token& stop)
{
    std::vector<ValueFaults> faults(plan.tensors.size());
    parallelFor(faults.size(), stop, [&](std::uint64_t i) {
        const ExportedTensor& exported = plan.tensors[i];
        const Tensor& tensor = exported.uncast;
        if (!isFloat(tensor.dtype) || !tensor.source)
            return;
        try {
            faults[i] = faultsOf(tensor, exported.castTo, reducer, stop);
        } catch (const DeviceError& error) {
            throw tensor.blame(error);
        } catch (const Error&) {
            return; // Writing reports a tensor that cannot be read.
        }
    });

    std::vector<std::string> warnings;
    const auto hasOtherDtype = [&](const ExportedTensor& exported) {
        return exported.castTo && exported.castTo != plan.castTo;
    };
    const std::string cast = !plan.castTo || std::ranges::any_of(plan.tensors, hasOtherDtype)
                                 ? "the cast"
                                 : "the cast to " + std::string(info(*plan.castTo).name);
    warnOfCounts(plan, faults, &ValueFaults::nans, "there is NaN", warnings);
    warnOfCounts(plan, faults, &ValueFaults::overflows, cast + " overflows", warnings);
    warnOfCounts(plan, faults, &ValueFaults::flushes, cast + " flushes values to zero", warnings);
    warnOfBadChecksums(plan, stop, warnings);
    return warnings;
}

} // namespace tl
