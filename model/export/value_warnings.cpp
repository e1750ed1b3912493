#include "model/export/value_warnings.h"

#include "model/core/display.h"
#include "model/core/text.h"
#include "model/runtime/scheduler.h"
#include "model/stats/inspector.h"
#include "model/stats/scan.h"
#include "model/tensor/decode.h"

#include <fmt/core.h>

#include <algorithm>

namespace tl {
namespace {

/// Counting the losses takes another pass, which is spared where the summary shows that there can be none of note.
bool mayLoseValues(DType from, DType to, const Summary& summary)
{
    if (!summary.finite)
        return false;
    const double largest = rangeOf(*summary.finite).magnitude();
    const bool mayOverflow = !(roundTo(to, largest) < roundTo(to, 2 * largest + 1));
    // BF16 reaches nearly as close to zero as F32 does.
    constexpr double nearlyDenormal = 1e-30;
    const bool hasWideRange = to == DType::F64 || ((to == DType::BF16 || to == DType::F32) && from != DType::F64);
    return mayOverflow || !hasWideRange || largest < nearlyDenormal;
}

void warnOfCounts(const TensorList& tensors, const std::vector<std::uint64_t>& counts, const std::string& what,
                  std::vector<std::string>& warnings)
{
    constexpr std::size_t mostNamed = 3;
    std::vector<std::string> affected;
    for (std::size_t i = 0; i < counts.size(); ++i) {
        if (counts[i] != 0)
            affected.push_back(fmt::format("'{}' ({})", tensors[i]->name, counted(counts[i], "value")));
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
        return part.isIntact(*part.bytes, stop) ? "" : validUtf8(part.name);
    };
    parallelInOrder(plan.checksums.size(), stop, verify, [&](std::string name) {
        if (!name.empty())
            corrupt.push_back(std::move(name));
    });
    if (!corrupt.empty())
        warnings.push_back("the source is corrupt, which the copy will not show: the checksum is wrong for " +
                           displayNames(corrupt, mostNamed));
}

} // namespace

std::vector<std::string> valueWarnings(const ExportPlan& plan, Reducer& reducer, const std::stop_token& stop)
{
    TensorList floats;
    std::vector<bool> isCast;
    for (const ExportedTensor& exported : plan.tensors) {
        if (isFloat(exported.uncast.dtype)) {
            floats.push_back(&exported.uncast);
            isCast.push_back(exported.isChanged && exported.tensor.dtype != exported.uncast.dtype);
        }
    }
    std::vector<std::uint64_t> nans(floats.size());
    std::vector<std::uint64_t> overflows(floats.size());
    std::vector<std::uint64_t> flushes(floats.size());
    Progress unseen;
    scan(floats, 0, reducer, unseen, stop, [&](std::size_t i, const ScanResult& result) {
        const Summary summary = result.summary.value_or(Summary{});
        nans[i] = summary.nan;
        if (!plan.castTo || !isCast[i] || !mayLoseValues(floats[i]->dtype, *plan.castTo, summary))
            return;
        const CastLoss loss = Inspector(*floats[i], reducer, stop).castLoss(std::array{*plan.castTo}).front();
        overflows[i] = loss.overflows;
        // Any large tensor has a few values next to zero, and loses nothing by them.
        constexpr std::uint64_t oneInThisMany = 1000;
        flushes[i] = loss.flushes > (summary.finiteCount() - summary.zeros) / oneInThisMany ? loss.flushes : 0;
    });

    std::vector<std::string> warnings;
    const std::string cast = "the cast to " + std::string(info(plan.castTo.value_or(DType::Unknown)).name);
    warnOfCounts(floats, nans, "there is NaN", warnings);
    warnOfCounts(floats, overflows, cast + " overflows", warnings);
    warnOfCounts(floats, flushes, cast + " flushes values to zero", warnings);
    warnOfBadChecksums(plan, stop, warnings);
    return warnings;
}

} // namespace tl
