#include "app/cli/type_summaries.h"

#include "app/cli/table.h"
#include "model/compare/quantization.h"
#include "model/core/display.h"

namespace tl::cli {

void writeTypeSummaries(io::JsonWriter& json, const Comparison& comparison)
{
    json.key("types").beginArray();
    for (const TypeSummary& type : summarizeTypes(comparison)) {
        json.beginObject().field("type", type.type).field("pairs", type.pairs).field("bytes", type.totals.bytes);
        json.field("bits_per_weight", type.totals.bitsPerValue());
        json.field("lowest_sqnr_db", type.worst ? sqnrOf(comparison.pairs[*type.worst]) : std::nullopt).endObject();
    }
    json.endArray();
}

void printTypeSummaries(const Comparison& comparison)
{
    Table table({{"TYPE"},
                 {"PAIRS", Table::Right},
                 {"SIZE", Table::Right},
                 {"BITS PER WEIGHT", Table::Right},
                 {"LOWEST SQNR dB", Table::Right},
                 {"IN"}});
    for (const TypeSummary& type : summarizeTypes(comparison)) {
        const TensorPair* worst = type.worst ? &comparison.pairs[*type.worst] : nullptr;
        const bool hasNoise = worst != nullptr && sqnrOf(*worst);
        table.addRow({type.type, groupDigits(type.pairs), displayBytes(type.totals.bytes),
                      displayNumber(type.totals.bitsPerValue(), 3), hasNoise ? displaySqnr(*worst) : "-",
                      hasNoise ? worst->name() : ""});
    }
    table.print();
}

} // namespace tl::cli
