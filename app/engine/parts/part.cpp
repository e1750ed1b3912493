#include "app/engine/parts/part.h"

#include "model/core/error.h"
#include "model/core/text.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <optional>

namespace tl {
namespace {

std::optional<std::uint64_t> wholeNumberIn(std::string_view text)
{
    std::uint32_t number = 0;
    const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
    return failure == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

std::optional<std::uint64_t> slurmNumber(const char* variable)
{
    const char* text = std::getenv(variable);
    if (text != nullptr && !wholeNumberIn(text))
        throw Error::mismatch(std::string("--part auto: ") + variable, "a whole number", "'" + std::string(text) + "'");
    return text != nullptr ? wholeNumberIn(text) : std::nullopt;
}

std::optional<Part> placeInArray()
{
    const auto id = slurmNumber("SLURM_ARRAY_TASK_ID");
    if (!id)
        return std::nullopt;
    const auto count = slurmNumber("SLURM_ARRAY_TASK_COUNT");
    if (!count)
        throw Error("--part auto: SLURM_ARRAY_TASK_COUNT is not set; give --part I/N");
    const std::uint64_t first = slurmNumber("SLURM_ARRAY_TASK_MIN").value_or(0);
    const std::uint64_t step = std::max<std::uint64_t>(slurmNumber("SLURM_ARRAY_TASK_STEP").value_or(1), 1);
    const std::uint64_t last = first + (*count - 1) * step;
    if (*id < first || (*id - first) % step != 0 || slurmNumber("SLURM_ARRAY_TASK_MAX").value_or(last) != last)
        throw Error(
            "--part auto: the indices of this job array are not evenly spaced; give --part $SLURM_ARRAY_TASK_ID/N");
    return Part{(*id - first) / step, *count};
}

std::optional<Part> placeInStep()
{
    const auto rank = slurmNumber("SLURM_PROCID");
    auto count = slurmNumber("SLURM_STEP_NUM_TASKS");
    // A batch script is told how many tasks it may start, but is only one itself.
    const char* environment = std::getenv("ENVIRONMENT");
    if (!count && rank)
        count = environment != nullptr && std::string_view(environment) == "BATCH" ? 1 : slurmNumber("SLURM_NTASKS");
    return rank && count ? std::optional(Part{*rank, *count}) : std::nullopt;
}

/// Each task of an array may start several of its own.
Part placeInSlurm()
{
    const std::optional<Part> inArray = placeInArray();
    const std::optional<Part> inStep = placeInStep();
    if (!inArray && !inStep)
        throw Error("--part auto works in a task of srun or of a job array, and this is neither; give --part I/N");
    const Part outer = inArray.value_or(Part());
    const Part inner = inStep.value_or(Part());
    return {outer.number * inner.count + inner.number, outer.count * inner.count};
}

} // namespace

Part Part::parse(const std::string& text)
{
    Part part{0, 0};
    if (const std::vector<std::string_view> halves = trimmedParts(text, '/'); text == "auto")
        part = placeInSlurm();
    else if (halves.size() == 2)
        part = {wholeNumberIn(halves[0]).value_or(UINT64_MAX), wholeNumberIn(halves[1]).value_or(0)};
    if (part.count == 0 || part.count > mostParts || part.number > part.count)
        throw Error::mismatch("--part", "auto, or I/N with N from 1 to a million and I from 0 to N",
                              "'" + (text == "auto" ? part.text() : text) + "'");
    return part;
}

Share shareOf(Part part, std::span<const std::uint64_t> bytesOfItems)
{
    // An item goes to the share in which its middle lies. An empty one counts as a byte, so that it lies somewhere.
    __uint128_t total = 0;
    for (const std::uint64_t bytes : bytesOfItems)
        total += std::max<std::uint64_t>(bytes, 1);
    Share share;
    __uint128_t before = 0;
    for (const std::uint64_t bytes : bytesOfItems) {
        const std::uint64_t weight = std::max<std::uint64_t>(bytes, 1);
        const __uint128_t owner = (2 * before + weight) * part.count / (2 * total);
        share.first += owner < part.index() ? 1 : 0;
        share.end += owner <= part.index() ? 1 : 0;
        share.bytes += owner == part.index() ? bytes : 0;
        before += weight;
    }
    return share;
}

} // namespace tl
