#include "views/models/tensor_columns.h"

#include "model/core/display.h"
#include "views/kit/plain_text.h"
#include "views/kit/roles.h"

#include <QObject>

namespace tl {

Rollup& Rollup::operator+=(const Rollup& other)
{
    totals += other.totals;
    nan += other.nan;
    inf += other.inf;
    unreadable += other.unreadable;
    maxAbs = std::max(maxAbs, other.maxAbs);
    return *this;
}

namespace tensorColumns {
namespace {

struct Heading {
    const char* title;
    const char* explanation;
};

constexpr std::array<Heading, Count> headings{{
    {"Name", "Right-click the header to choose columns"},
    {"Dtype", "The type of the elements"},
    {"Shape", "The size of each axis"},
    {"Params", "The number of values"},
    {"Size", "Bytes, when laid out densely"},
    {"Spread", "A histogram from the minimum to the maximum; sorts by that range"},
    {"Flags", "NaN, infinities and unreadable tensors, added up over a group; and tensors that are tied or adapted"},
    {"Mean", "The mean of the finite values"},
    {"Std", "The standard deviation of the finite values"},
    {"Max abs", "The largest finite magnitude"},
    {"Min", "The smallest finite value"},
    {"Max", "The largest finite value"},
    {"Zeros", "The share of values that are zero"},
}};

bool isNumeric(int column)
{
    return column == Parameters || column == Size || column >= Mean;
}

const Summary* summaryOf(const TensorRow& row)
{
    return row.digest != nullptr && row.digest->summary ? &*row.digest->summary : nullptr;
}

std::string faultText(const Rollup& rollup, bool inFull)
{
    std::string text;
    for (const auto& [count, word] :
         {std::pair(rollup.nan, " NaN"), {rollup.inf, " Inf"}, {rollup.unreadable, " lost"}}) {
        if (count != 0 && (text.empty() || inFull))
            text += (text.empty() ? "" : ", ") + (inFull ? groupDigits(count) : shortCount(count)) + word;
        else if (count != 0 && !text.ends_with('+'))
            text += " +";
    }
    return text;
}

std::string textOf(const TensorRow& row, int column)
{
    const Summary* summary = summaryOf(row);
    switch (column) {
    case Name:
        return row.label.empty() ? "(no name)" : std::string(row.label);
    case DataType:
        return row.tensor != nullptr && row.tensor->dtype != DType::Unknown ? std::string(row.tensor->typeName()) : "";
    case Dimensions:
        if (row.tensor == nullptr)
            return counted(row.rollup.totals.tensors, "tensor");
        return row.tensor->dtype == DType::Unknown && row.tensor->shape.empty() ? "" : displayList(row.tensor->shape);
    case Parameters:
        return shortCount(row.own.totals.elements);
    case Size:
        return displayBytes(row.own.totals.bytes);
    case Spread:
        return row.tensor != nullptr && !row.tensor->unavailable.empty() ? "no data" : "";
    case Flags:
        if (row.tensor != nullptr && row.tensor->update && row.tensor->isComposite && sortValue(row, Flags) == 0)
            return "LoRA";
        return row.isTied && sortValue(row, Flags) == 0 ? "tied" : faultText(row.rollup, false);
    case Zeros:
        return summary != nullptr ? displayShare(summary->zeros, summary->count) : "";
    default:
        const auto value = sortValue(row, column);
        return value ? displayNumber(*value, 3) : "";
    }
}

Tone toneOf(const TensorRow& row, int column)
{
    if (column == Flags && sortValue(row, Flags) != 0)
        return row.rollup.nan != 0 || row.rollup.unreadable != 0 ? Tone::Bad : Tone::Warning;
    if (column == Name)
        return row.tensor != nullptr && !row.tensor->unavailable.empty() ? Tone::Muted : Tone::Plain;
    return row.tensor == nullptr || column == DataType || column == Spread || column == Flags ? Tone::Muted
                                                                                              : Tone::Plain;
}

std::string toolTipOf(const TensorRow& row, int column)
{
    if (column == Name)
        return std::string(row.path);
    if (column == Parameters)
        return groupDigits(row.own.totals.elements);
    if (column == Flags)
        return row.digest != nullptr && !row.digest->error.empty() ? row.digest->error : faultText(row.rollup, true);
    return column == Dimensions || column == DataType ? textOf(row, column) : "";
}

} // namespace

QVariant header(int column, int role)
{
    if (role == Qt::TextAlignmentRole)
        return alignmentData(isNumeric(column));
    if (role != Qt::DisplayRole && role != Qt::ToolTipRole)
        return {};
    return QObject::tr(role == Qt::DisplayRole ? headings.at(column).title : headings.at(column).explanation);
}

QVariant cell(const TensorRow& row, int column, int role)
{
    switch (role) {
    case Qt::DisplayRole:
        return shown(textOf(row, column));
    case Qt::ToolTipRole:
        return plainToolTip(shown(toolTipOf(row, column)));
    case Qt::TextAlignmentRole:
        return alignmentData(isNumeric(column));
    case ToneRole:
        return toneData(toneOf(row, column));
    case BadgeRole:
        return column == Flags;
    case SparklineRole:
        if (column == Spread && row.digest != nullptr)
            return QByteArray(reinterpret_cast<const char*>(row.digest->sparkline.data()),
                              std::ssize(row.digest->sparkline));
        return {};
    default:
        return {};
    }
}

std::optional<double> sortValue(const TensorRow& row, int column)
{
    if (column == DataType)
        return row.tensor != nullptr ? std::optional<double>(static_cast<int>(row.tensor->dtype)) : std::nullopt;
    if (column == Dimensions || column == Parameters || column == Size)
        return column == Size ? row.own.totals.bytes : row.own.totals.elements;
    if (column == Flags)
        return row.rollup.nan + row.rollup.inf + row.rollup.unreadable;
    if (column == MaxAbs)
        return row.own.maxAbs;
    const Summary* summary = summaryOf(row);
    if (summary == nullptr || !summary->finite)
        return std::nullopt;
    const auto [low, high] = rangeOf(*summary->finite);
    switch (column) {
    case Spread:
        return high - low;
    case Mean:
        return summary->finite->mean;
    case Std:
        return summary->finite->std;
    case Min:
        return low;
    case Max:
        return high;
    default:
        return static_cast<double>(summary->zeros) / static_cast<double>(summary->count);
    }
}

bool needsScan(int column)
{
    return column >= Spread;
}

} // namespace tensorColumns
} // namespace tl
