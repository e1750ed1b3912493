#include "views/models/pair_table_model.h"

#include "model/core/display.h"
#include "model/core/text.h"
#include "views/kit/plain_text.h"
#include "views/kit/roles.h"

#include <cmath>
#include <ranges>

namespace tl {
namespace {

using Column = PairTableModel::Column;

static_assert(Column::ColumnCount - Column::RelL2 == metricColumns.size());

const MetricColumn& metricColumnAt(int column)
{
    return metricColumns.at(column - Column::RelL2);
}

std::optional<double> metricOf(const TensorPair& pair, int column)
{
    if (!pair.metrics || column < Column::RelL2)
        return std::nullopt;
    return *pair.metrics.*metricColumnAt(column).field;
}

std::string_view statusTextOf(const TensorPair& pair)
{
    if (pair.b == nullptr)
        return "only in A";
    if (pair.a == nullptr)
        return "only in B";
    return pair.status == PairStatus::Pending ? "" : nameOf(pair.status);
}

QString textOf(const TensorPair& pair, int row, int column)
{
    if (column == Column::Position)
        return pair.a != nullptr && pair.b != nullptr ? QString::number(row + 1) : QString();
    if (column == Column::Name)
        return shown(pair.name());
    if (column == Column::Status)
        return shown(statusTextOf(pair));
    const auto metric = metricOf(pair, column);
    return metric ? shown(displayNumber(*metric, metricColumnAt(column).digits)) : QString();
}

/// Relative errors from 1e-6 to 1 span the cell.
double barOf(double error)
{
    return std::clamp(1 + std::log10(error) / 6, 0.0, 1.0);
}

QVariant cellDataOf(const TensorPair& pair, int row, int column, int role)
{
    switch (role) {
    case Qt::DisplayRole:
        return textOf(pair, row, column);
    case Qt::ToolTipRole:
        return plainToolTip(shown(column == Column::Name ? pair.name() : pair.remarks()));
    case Qt::TextAlignmentRole:
        return alignmentData(column != Column::Name && column != Column::Status);
    case ToneRole:
        if (column == Column::Status)
            return toneData(toneOf(pair.status));
        return toneData(column == Column::Position || pair.status == PairStatus::Downstream ? Tone::Muted
                                                                                            : Tone::Plain);
    case BadgeRole:
        return column == Column::Status;
    case BarRole:
        return column == Column::RelL2 && pair.metrics ? barOf(pair.metrics->relL2) : 0.0;
    default:
        return {};
    }
}

} // namespace

Tone toneOf(PairStatus status)
{
    switch (status) {
    case PairStatus::Diverges:
    case PairStatus::Unreadable:
        return Tone::Bad;
    case PairStatus::Changed:
    case PairStatus::Drift:
        return Tone::Warning;
    case PairStatus::Identical:
    case PairStatus::Close:
    case PairStatus::Cast:
        return Tone::Good;
    default:
        return Tone::Muted;
    }
}

PairTableModel::PairTableModel(ComparisonPtr comparison, QObject* parent)
    : QAbstractTableModel(parent), m_comparison(std::move(comparison))
{
}

void PairTableModel::update(ComparisonPtr comparison)
{
    emit layoutAboutToBeChanged();
    m_comparison = std::move(comparison);
    m_filling.reset();
    emit layoutChanged();
}

void PairTableModel::reset(ComparisonPtr comparison)
{
    beginResetModel();
    m_comparison = std::move(comparison);
    m_filling.reset();
    endResetModel();
}

void PairTableModel::addMeasured(std::vector<std::pair<std::size_t, TensorPair>> pairs)
{
    if (m_filling != m_comparison)
        m_comparison = m_filling = std::make_shared<Comparison>(*m_comparison);
    const auto [first, last] = std::ranges::minmax(pairs | std::views::keys);
    for (auto& [position, pair] : pairs)
        m_filling->pairs[position] = std::move(pair);
    emit dataChanged(index(static_cast<int>(first), RelL2), index(static_cast<int>(last), Cosine));
}

template <class Use>
auto PairTableModel::withPairAt(int row, Use use) const
{
    const auto position = static_cast<std::size_t>(row);
    if (position < m_comparison->pairs.size())
        return use(m_comparison->pairs[position]);
    const std::size_t unpaired = position - m_comparison->pairs.size();
    const TensorList& onlyA = m_comparison->onlyA;
    if (unpaired < onlyA.size())
        return use(TensorPair{.a = onlyA[unpaired]});
    return use(TensorPair{.b = m_comparison->onlyB[unpaired - onlyA.size()]});
}

TensorPair PairTableModel::pairAt(int row) const
{
    return withPairAt(row, [](const TensorPair& pair) { return pair; });
}

std::optional<int> PairTableModel::rowOf(std::string_view name) const
{
    for (int row = 0; row < rowCount(); ++row) {
        if (withPairAt(row, [&](const TensorPair& pair) { return pair.name() == name; }))
            return row;
    }
    return std::nullopt;
}

bool PairTableModel::rowMatches(int row, const TensorFilter& filter) const
{
    return withPairAt(row, [&](const TensorPair& pair) {
        // A comparison counts the differences in NaN and in Inf together.
        const bool differsInNonFinite = pair.metrics && pair.metrics->nonFiniteDifferences != 0;
        return filter.matches({.name = pair.name(),
                               .status = statusTextOf(pair),
                               .tensors = {pair.a, pair.b},
                               .hasNan = differsInNonFinite,
                               .hasInf = differsInNonFinite});
    });
}

bool PairTableModel::isRowBefore(int row, int otherRow, int column) const
{
    if (column == Position)
        return row < otherRow;
    const auto nameOfPair = [](const TensorPair& pair) { return std::string_view(pair.name()); };
    if (column == Name)
        return naturalLess(withPairAt(row, nameOfPair), withPairAt(otherRow, nameOfPair));
    const auto numberOfPair = [column](const TensorPair& pair) {
        return column == Status ? static_cast<double>(pair.status) : metricOf(pair, column).value_or(-HUGE_VAL);
    };
    return withPairAt(row, numberOfPair) < withPairAt(otherRow, numberOfPair);
}

int PairTableModel::rowCount(const QModelIndex& parent) const
{
    return parent.isValid()
               ? 0
               : static_cast<int>(m_comparison->pairs.size() + m_comparison->onlyA.size() + m_comparison->onlyB.size());
}

int PairTableModel::columnCount(const QModelIndex& parent) const
{
    return parent.isValid() ? 0 : ColumnCount;
}

QVariant PairTableModel::data(const QModelIndex& index, int role) const
{
    if (!index.isValid())
        return {};
    return withPairAt(index.row(),
                      [&](const TensorPair& pair) { return cellDataOf(pair, index.row(), index.column(), role); });
}

QVariant PairTableModel::headerData(int section, Qt::Orientation orientation, int role) const
{
    if (orientation != Qt::Horizontal)
        return {};
    if (role == Qt::TextAlignmentRole)
        return alignmentData(section != Name && section != Status);
    if (role == Qt::DisplayRole && section >= RelL2 && section < ColumnCount)
        return shown(metricColumnAt(section).title);
    if (role == Qt::DisplayRole)
        return QStringList{"#", tr("Name"), tr("Status")}.value(section);
    if (role != Qt::ToolTipRole)
        return {};
    return QStringList{tr("Execution order"),
                       tr("The name on both sides"),
                       tr("What the rule makes of the pair"),
                       tr("‖B − A‖ / ‖A‖"),
                       tr("The largest relative error of a row along the last axis"),
                       tr("The largest |B − A|"),
                       tr("The mean of |B − A|"),
                       tr("The root mean square of B − A"),
                       tr("The cosine of the angle between A and B")}
        .value(section);
}

} // namespace tl
