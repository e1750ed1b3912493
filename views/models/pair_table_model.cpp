#include "views/models/pair_table_model.h"

#include "model/core/display.h"
#include "views/kit/plain_text.h"
#include "views/kit/roles.h"

#include <cmath>
#include <ranges>

namespace tl {
namespace {

using Column = PairTableModel::Column;

std::optional<double> metricOf(const TensorPair& pair, int column)
{
    return pair.metrics && column >= Column::RelL2
               ? std::optional(*pair.metrics.*metricColumns.at(column - Column::RelL2).field)
               : std::nullopt;
}

QString textOf(const TensorPair& pair, int row, int column)
{
    const bool isPaired = pair.a != nullptr && pair.b != nullptr;
    if (column == Column::Position)
        return isPaired ? QString::number(row + 1) : QString();
    if (column == Column::Name)
        return shown(pair.name());
    if (column == Column::Status && !isPaired)
        return pair.a != nullptr ? PairTableModel::tr("only in A") : PairTableModel::tr("only in B");
    if (column == Column::Status)
        return pair.status == PairStatus::Pending ? QString() : shown(nameOf(pair.status));
    const auto metric = metricOf(pair, column);
    return metric ? shown(displayNumber(*metric, metricColumns.at(column - Column::RelL2).digits)) : QString();
}

/// Relative errors from 1e-6 to 1 span the cell.
double barOf(double error)
{
    return std::clamp(1 + std::log10(error) / 6, 0.0, 1.0);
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

TensorPair PairTableModel::pairAt(int row) const
{
    const auto position = static_cast<std::size_t>(row);
    if (position < m_comparison->pairs.size())
        return m_comparison->pairs[position];
    const std::size_t unpaired = position - m_comparison->pairs.size();
    const TensorList& onlyA = m_comparison->onlyA;
    return unpaired < onlyA.size() ? TensorPair{.a = onlyA[unpaired]}
                                   : TensorPair{.b = m_comparison->onlyB[unpaired - onlyA.size()]};
}

std::optional<int> PairTableModel::rowOf(std::string_view name) const
{
    for (int row = 0; row < rowCount(); ++row) {
        if (const TensorPair pair = pairAt(row); pair.name() == name)
            return row;
    }
    return std::nullopt;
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
    const TensorPair pair = pairAt(index.row());
    const int column = index.column();
    switch (role) {
    case Qt::DisplayRole:
        return textOf(pair, index.row(), column);
    case Qt::ToolTipRole:
        return plainToolTip(shown(column == Name ? pair.name() : pair.remarks()));
    case Qt::TextAlignmentRole:
        return alignmentData(column != Name && column != Status);
    case ToneRole:
        if (column == Status)
            return toneData(toneOf(pair.status));
        return toneData(column == Position || pair.status == PairStatus::Downstream ? Tone::Muted : Tone::Plain);
    case BadgeRole:
        return column == Status;
    case BarRole:
        return column == RelL2 && pair.metrics ? barOf(pair.metrics->relL2) : 0.0;
    case SortRole:
        return column == Status ? static_cast<int>(pair.status) : metricOf(pair, column).value_or(-HUGE_VAL);
    default:
        return {};
    }
}

QVariant PairTableModel::headerData(int section, Qt::Orientation orientation, int role) const
{
    if (orientation != Qt::Horizontal)
        return {};
    if (role == Qt::TextAlignmentRole)
        return alignmentData(section != Name && section != Status);
    if (role == Qt::DisplayRole)
        return QStringList{"#",           tr("Name"),     tr("Status"), tr("Rel L2"), tr("Worst row"),
                           tr("Max abs"), tr("Mean abs"), tr("RMSE"),   tr("Cosine")}
            .value(section);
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
