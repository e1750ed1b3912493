#include "app/cli/update_report.h"

#include "app/cli/table.h"
#include "model/core/display.h"
#include "model/lora/update_figures.h"
#include "model/runtime/scheduler.h"

namespace tl::cli {
namespace {

struct MeasuredUpdate {
    const LoraUpdate* update = nullptr;
    std::optional<UpdateFigures> figures;
};

/// The two factors of a module share one.
std::vector<MeasuredUpdate> measureUpdates(const Context& context, const TensorList& tensors)
{
    std::vector<MeasuredUpdate> updates;
    std::set<const LoraUpdate*> seen;
    for (const Tensor* tensor : tensors) {
        if (tensor->update && seen.insert(tensor->update.get()).second)
            updates.push_back({tensor->update.get()});
    }
    parallelFor(updates.size(), {}, [&](std::uint64_t i) {
        try {
            updates[i].figures = measureUpdate(*updates[i].update, context.device, {});
        } catch (const Error& error) {
            context.messages.error(error.what());
        }
    });
    return updates;
}

} // namespace

void writeUpdates(const Context& context, const TensorList& tensors, io::JsonWriter& json)
{
    const std::vector<MeasuredUpdate> updates = measureUpdates(context, tensors);
    if (updates.empty())
        return;
    json.key("updates").beginArray();
    for (const auto& [update, figures] : updates) {
        if (!figures)
            continue;
        json.beginObject().field("module", update->module).field("rank", update->rank).field("scale", update->scale);
        json.field("norm", figures->norm).field("base_norm", figures->baseNorm);
        json.field("singular_values", figures->singularValues).field("used_rank", figures->usedRank()).endObject();
    }
    json.endArray();
}

void printUpdates(const Context& context, const TensorList& tensors)
{
    Table table({{"ADAPTED MODULE"},
                 {"RANK", Table::Right},
                 {"USED", Table::Right},
                 {"SCALE", Table::Right},
                 {"UPDATE NORM", Table::Right},
                 {"OF BASE", Table::Right}});
    for (const auto& [update, figures] : measureUpdates(context, tensors)) {
        if (!figures)
            continue;
        const double baseNorm = figures->baseNorm.value_or(0);
        table.addRow({update->module, groupDigits(update->rank),
                      figures->singularValues.empty() ? "-" : groupDigits(figures->usedRank()),
                      displayNumber(update->scale), displayNumber(figures->norm),
                      baseNorm == 0 ? "" : displayNumber(100 * figures->norm / baseNorm, 3) + "%"});
    }
    table.print();
}

} // namespace tl::cli
