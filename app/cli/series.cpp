#include "app/cli/listing.h"
#include "app/cli/parts.h"
#include "app/cli/table.h"
#include "app/engine/parts/divided_run.h"
#include "model/core/display.h"
#include "model/core/text.h"
#include "model/training/layer_courses.h"

namespace tl::cli {
namespace {

void writeCourse(io::JsonWriter& json, const TensorCourse& course)
{
    const auto writeArray = [&](std::string_view key, auto valueAt) {
        json.key(key).beginArray();
        for (std::size_t i = 0; i < course.points.size(); ++i)
            course.points[i].isPresent ? json.value(valueAt(i)) : json.value(nullptr);
        json.endArray();
    };
    json.beginObject().field("name", course.name);
    writeArray("norm", [&](std::size_t i) { return course.points[i].norm; });
    writeArray("max_abs", [&](std::size_t i) { return course.points[i].maxAbs; });
    writeArray("nan", [&](std::size_t i) { return course.points[i].nan; });
    writeArray("inf", [&](std::size_t i) { return course.points[i].inf; });
    writeArray("update", [&](std::size_t i) { return course.points[i].update(); });
    json.endObject();
}

void printSeriesJson(const Series& series)
{
    io::JsonWriter json(io::JsonWriter::Escaping::AsciiOnly);
    json.beginObject().field("summary", validUtf8(describeFinding(series))).key("first_abnormal");
    if (const std::optional<Abnormality>& found = series.firstAbnormal) {
        json.beginObject().field("step", series.steps[found->position].step);
        json.field("kind", abnormalityNames[static_cast<std::size_t>(found->kind)]);
        json.field("tensors", found->tensors).endObject();
    } else {
        json.value(nullptr);
    }
    json.key("steps").beginArray();
    for (const RunStep& step : series.steps)
        json.beginObject()
            .field("step", step.step)
            .field("path", validUtf8(step.path))
            .field("loss", step.loss)
            .endObject();
    json.endArray().key("unplaced").beginArray();
    for (const auto& [path, tensors] : series.unplaced)
        json.beginObject().field("path", validUtf8(path)).field("nonfinite", tensors).endObject();
    json.endArray().key("skipped").beginArray();
    for (const Error& error : series.skipped)
        json.beginObject().field("path", validUtf8(error.file())).field("reason", validUtf8(error.cause())).endObject();
    json.endArray().key("warnings").beginArray();
    for (const std::string& note : series.warnings())
        json.value(validUtf8(note));
    json.endArray().key("tensors").beginArray();
    for (const TensorCourse& course : series.tensors) {
        writeCourse(json, course);
        print(json.take());
    }
    endReport(json.endArray());
}

void printSeriesText(const Series& series)
{
    printLine(describeFinding(series) + ".");
    printLine("");
    const auto number = [](const std::optional<double>& value) { return value ? displayNumber(*value) : "-"; };
    const LayerCourse whole = courseOfAll(series);
    Table table({{"STEP", Table::Right},
                 {"LOSS", Table::Right},
                 {"NORM", Table::Right},
                 {"UPDATE", Table::Right},
                 {"MAX ABS", Table::Right},
                 {"NAN", Table::Right},
                 {"INF", Table::Right},
                 {"MOVED MOST"},
                 {"NOTE"}});
    for (std::size_t i = 0; i < series.steps.size(); ++i) {
        const StepPoint& point = whole.sum.points[i];
        const TensorCourse& mover = series.tensors[whole.leaderAt(series, i, RunMeasure::Update)];
        const auto& found = series.firstAbnormal;
        table.addRow({std::to_string(series.steps[i].step), number(series.steps[i].loss), number(point.norm),
                      number(point.update()), number(point.maxAbs), groupDigits(point.nan), groupDigits(point.inf),
                      mover.points[i].update() > 0 ? mover.name : "",
                      found && found->position == i
                          ? std::string(abnormalityNames[static_cast<std::size_t>(found->kind)])
                          : ""});
    }
    table.print();
}

} // namespace

ExitCode runSeries(const Context& context, const std::vector<std::string>& paths)
{
    const RunRequest run{paths, context.selection, context.reading};
    if (context.part)
        return reportPart(context, *context.part,
                          doPart(run, *context.part, context.results, ProgressLine("reading").progress()));
    io::RunReadingOptions options{.remembers = context.usesCache};
    if (!context.results.empty()) {
        options.findKnownPoints = [&](const io::RunPlan& plan) {
            return takeResults(plan, context.results, {}, std::bind_front(reportUse, std::cref(context)));
        };
    }
    const Series series = io::readRun(run, options, ProgressLine("reading").progress(), {});
    for (const std::string& note : series.warnings())
        context.messages.warn(note);
    for (const Error& error : series.skipped)
        context.messages.error(error.file() + " is skipped: " + error.cause());
    context.json ? printSeriesJson(series) : printSeriesText(series);
    return series.isAbnormal() ? Found : Success;
}

} // namespace tl::cli
