#include "app/cli/listing.h"
#include "app/cli/table.h"
#include "model/core/display.h"
#include "model/tensor/slice.h"
#include "model/values/elements.h"
#include <fmt/core.h>

namespace tl::cli {
namespace {

/// Longer axes show their ends only, as in NumPy.
constexpr std::uint64_t mostPrinted = 1000;
constexpr std::uint64_t edgeItems = 4;

void printValuesJson(const Tensor& tensor, const Tensor& part)
{
    const auto numberOf = [](const std::string& text) -> std::string {
        if (text.ends_with("nan") || text.ends_with("inf"))
            return '"' + text + '"';
        return text == "-0" ? "-0.0" : text;
    };
    constexpr std::uint64_t step = 1 << 16;
    readElements(part, 0, 0); // Fails before anything is printed if the values cannot be read at all.
    io::JsonWriter json(io::JsonWriter::Escaping::AsciiOnly);
    json.beginObject().field("name", tensor.name).field("dtype", tensor.typeName()).field("shape", part.shape);
    print(json.key("values").beginArray().take());
    std::string_view separator;
    for (std::uint64_t first = 0; first < part.elementCount(); first += step) {
        std::string text;
        for (const Element& element :
             readElements(part, first, std::min(step, part.elementCount() - first), Digits::Float64)) {
            text += std::exchange(separator, ",");
            text += element.imaginary.empty() ? numberOf(element.text)
                                              : "[" + numberOf(element.text) + "," + numberOf(element.imaginary) + "]";
        }
        print(text);
    }
    endReport(json.endArray());
}

/// The positions to print of `count`; nothing stands for those left out.
std::vector<std::optional<std::uint64_t>> printedPositions(std::uint64_t count, bool abbreviates)
{
    std::vector<std::optional<std::uint64_t>> positions;
    for (std::uint64_t i = 0; i < count; ++i) {
        const bool skips = abbreviates && i == edgeItems && count > 2 * edgeItems + 1;
        positions.push_back(skips ? std::nullopt : std::optional(i));
        i = skips ? count - edgeItems - 1 : i;
    }
    return positions;
}

/// A row for each run along the last axis, labelled with indices of the whole tensor.
void printValuesText(const Tensor& tensor, const Tensor& part, Slice slice)
{
    printLine(fmt::format("{}  {} {}", tensor.name, tensor.typeName(), displayList(tensor.shape)));
    if (part.elementCount() <= 1) {
        printLine(part.elementCount() == 0 ? "No values." : readElements(part, 0, 1).front().fullText());
        return;
    }
    std::erase_if(slice, [](const AxisSlice& axis) { return !axis.keepsAxis; });
    const bool isVector = part.shape.size() == 1;
    const bool abbreviates = part.elementCount() > mostPrinted;
    const std::uint64_t width = isVector ? 1 : part.shape.back();
    const Shape leading(part.shape.begin(), part.shape.end() - (isVector ? 0 : 1));
    const auto columns = printedPositions(width, abbreviates);

    std::vector<Table::Column> titles{{"INDEX"}};
    for (const auto& column : columns) {
        if (isVector)
            titles.push_back({"VALUE", Table::Right});
        else
            titles.push_back({column ? std::to_string(slice.back().indexAt(*column)) : "...", Table::Right});
    }
    Table table(titles);
    for (const auto& row : printedPositions(part.elementCount() / width, abbreviates)) {
        Shape index = unravelIndex(row.value_or(0), leading);
        for (std::size_t axis = 0; axis < index.size(); ++axis)
            index[axis] = slice[axis].indexAt(index[axis]);
        std::vector<std::string> cells{row ? displayList(index) : "..."};
        for (const auto& column : columns)
            cells.push_back(row && column ? readElements(part, *row * width + *column, 1).front().fullText() : "...");
        table.addCells(cells);
    }
    table.print();
    if (abbreviates)
        printLine(counted(part.elementCount(), "value") + "; --slice picks some, and --json prints all.");
}

} // namespace

ExitCode runShow(const Context& context, const std::string& path, const ShowArguments& arguments)
{
    const CheckpointPtr checkpoint = openAndReport(context, path, DamageIs::Warning);
    reportUnread(context, *checkpoint);
    const Tensor* tensor = checkpoint->find(arguments.name);
    if (tensor == nullptr || !context.selection.matches(arguments.name))
        throw Error("there is no such tensor; ls lists the names", path, arguments.name);
    try {
        if (!tensor->unavailable.empty())
            throw Error(tensor->unavailable);
        const Slice slice = parseSlice(arguments.slice, tensor->shape);
        const Tensor part = slicedTensor(*tensor, slice);
        context.json ? printValuesJson(*tensor, part) : printValuesText(*tensor, part, slice);
    } catch (const Error& error) {
        throw error.within(path, tensor->name);
    }
    return Success;
}

} // namespace tl::cli
