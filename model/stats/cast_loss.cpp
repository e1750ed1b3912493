#include "model/stats/cast_loss.h"

#include "model/reduce/pieces.h"
#include "model/runtime/scheduler.h"
#include "model/tensor/decode.h"
#include <cfloat>

namespace tl {
namespace {

/// The magnitudes between which a cast does no more than round.
struct SafeMagnitudes {
    double flushesUpTo = 0;
    double overflowsFrom = HUGE_VAL;

    explicit SafeMagnitudes(DType dtype)
    {
        if (dtype == DType::F32) {
            flushesUpTo = 0x1p-150;
            overflowsFrom = 0x1.FFFFFFp127;
        } else if (dtype != DType::F64) {
            const std::span<const float> values = patternValues(dtype);
            std::size_t largest = 1;
            while (largest + 1 < values.size() && std::isfinite(values[largest + 1]) &&
                   values[largest + 1] > values[largest])
                ++largest;
            const double halfway = 1.5 * values[largest] - 0.5 * values[largest - 1];
            flushesUpTo = values[0] == 0 ? values[1] / 2.0 : 0;
            overflowsFrom =
                largest % 2 == 1 ? halfway : std::nextafter(halfway, HUGE_VAL); // Ties go to the even pattern.
        }
    }

    void count(double value, std::uint64_t times, CastLoss& loss) const
    {
        const double magnitude = std::abs(value);
        loss.overflows += magnitude >= overflowsFrom && magnitude <= DBL_MAX ? times : 0;
        loss.flushes += magnitude <= flushesUpTo && magnitude != 0 ? times : 0;
    }
};

} // namespace

std::vector<CastLoss> measureCastLoss(const Population& population, const Distribution& distribution,
                                      std::span<const DType> targets, const std::stop_token& stop)
{
    const std::vector<SafeMagnitudes> bounds(targets.begin(), targets.end());
    std::vector<CastLoss> losses;
    for (const DType target : targets)
        losses.push_back({target});
    if (distribution.census) {
        for (std::size_t i = 0; i < losses.size(); ++i) {
            for (const auto& [value, times] : *distribution.census)
                bounds[i].count(value, times, losses[i]);
        }
        return losses;
    }

    const Chunks chunks(*population.elements);
    const auto countChunk = [&](std::uint64_t chunk) {
        std::vector<CastLoss> found(bounds.size());
        std::vector<double> values;
        forEachPieceOf(*population.elements, chunks.at(chunk), [&](const void* elements, std::size_t count) {
            values.resize(count);
            decode(population.elements->dtype(), elements, count, values.data());
            for (std::size_t i = 0; i < found.size(); ++i) {
                for (const double value : values)
                    bounds[i].count(value, population.repeats, found[i]);
            }
        });
        return found;
    };
    parallelInOrder(chunks.count(), stop, countChunk, [&](const std::vector<CastLoss>& found) {
        for (std::size_t i = 0; i < found.size(); ++i) {
            losses[i].overflows += found[i].overflows;
            losses[i].flushes += found[i].flushes;
        }
    });
    return losses;
}

} // namespace tl
