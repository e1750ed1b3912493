#include "views/models/pair_table_model.h"

#include "model/browse/pair_order.h"
#include "model/compare/quantization.h"
#include "model/core/display.h"
#include "model/core/text.h"
#include "views/kit/later.h"
#include "views/kit/plain_text.h"
#include "views/kit/roles.h"

#include <cassert>
#include <cmath>

namespace tl {
namespace {

using Column = PairTableModel::Column;

static_assert(Column::ColumnCount - Column::RelL2 == metricColumns.size());

const MetricColumn& metricColumnAt(int column)
{
    return metricColumns.at(column - Column::RelL2);
}

bool holdsNumbers(int column)
{
    return column != Column::Name && column != Column::Status && column != Column::Type;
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

/// `pairAt` without a copy. The pair of an unpaired tensor lasts only as long as the call of `use`.
template <class Use>
auto withPairAt(const Comparison& comparison, std::size_t position, Use use)
{
    if (position < comparison.pairs.size())
        return use(comparison.pairs[position]);
    const std::size_t unpaired = position - comparison.pairs.size();
    if (unpaired < comparison.onlyA.size())
        return use(TensorPair{.a = comparison.onlyA[unpaired]});
    return use(TensorPair{.b = comparison.onlyB[unpaired - comparison.onlyA.size()]});
}

/// A comparison counts the differences in NaN and in Inf together.
bool differsInNonFinite(const TensorPair& pair)
{
    return pair.metrics && pair.metrics->nonFiniteDifferences != 0;
}

TensorFilter::Entry filterEntryOf(const TensorPair& pair)
{
    return {.name = pair.name(),
            .status = statusTextOf(pair),
            .tensors = {pair.a, pair.b},
            .hasNan = differsInNonFinite(pair),
            .hasInf = differsInNonFinite(pair)};
}

QString textOf(const TensorPair& pair, int position, int column)
{
    if (column == Column::Position)
        return pair.a != nullptr && pair.b != nullptr ? QString::number(position + 1) : QString();
    if (column == Column::Name)
        return shown(pair.name());
    if (column == Column::Status)
        return shown(statusTextOf(pair));
    if (const Tensor* side = quantizedSideOf(pair); side != nullptr && column < Column::RelL2) {
        if (column == Column::Sqnr)
            return shown(displaySqnr(pair));
        return shown(column == Column::Type ? side->quantized->type : displayNumber(side->quantized->bitsPerValue, 3));
    }
    const auto metric = metricOf(pair, column);
    return metric ? shown(displayNumber(*metric, metricColumnAt(column).digits)) : QString();
}

/// Relative errors from 1e-6 to 1 span the cell.
double barOf(double error)
{
    return std::clamp(1 + std::log10(error) / 6, 0.0, 1.0);
}

QVariant cellDataOf(const TensorPair& pair, int position, int column, int role)
{
    switch (role) {
    case Qt::DisplayRole:
        return textOf(pair, position, column);
    case Qt::ToolTipRole:
        return plainToolTip(shown(column == Column::Name ? pair.name() : pair.remarks()));
    case Qt::TextAlignmentRole:
        return alignmentData(holdsNumbers(column));
    case ToneRole:
        if (column == Column::Status)
            return toneData(pair.a == nullptr || pair.b == nullptr ? Tone::Warning : toneOf(pair.status));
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

int positionsIn(const Comparison& comparison)
{
    return static_cast<int>(comparison.pairs.size() + comparison.onlyA.size() + comparison.onlyB.size());
}

std::string_view nameAt(const Comparison& comparison, int position)
{
    return withPairAt(comparison, position, [](const TensorPair& pair) { return std::string_view(pair.name()); });
}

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
    case PairStatus::Quantized:
        return Tone::Good;
    default:
        return Tone::Muted;
    }
}

PairTableModel::Content::Content(const Comparison& paired)
    : comparison(std::make_shared<Comparison>(paired)), executionRanks(rowsInExecutionOrder(paired))
{
    std::vector<std::pair<std::string_view, int>> names;
    names.reserve(positionsIn(paired));
    for (int position = 0; position < positionsIn(paired); ++position)
        names.emplace_back(nameAt(paired, position), position);
    std::ranges::stable_sort(names, [](const auto& a, const auto& b) { return naturalLess(a.first, b.first); });
    nameRanks.resize(names.size());
    for (std::size_t rank = 0; rank < names.size(); ++rank)
        nameRanks[names[rank].second] = static_cast<int>(rank);
}

PairTableModel::~PairTableModel()
{
    freeLater(std::move(m_comparison), std::move(m_filling));
}

void PairTableModel::reset(Content content)
{
    beginResetModel();
    freeLater(m_comparison);
    m_comparison = m_filling = std::move(content.comparison);
    m_nameRanks = std::move(content.nameRanks);
    m_executionRanks = std::move(content.executionRanks);
    placeRows();
    endResetModel();
}

void PairTableModel::addMeasured(std::vector<std::pair<std::size_t, TensorPair>> pairs)
{
    assert(m_filling != nullptr);
    for (auto& [position, pair] : pairs)
        m_filling->pairs[position] = std::move(pair);
    showResults();
}

void PairTableModel::setJudged(ComparisonPtr judged)
{
    assert(positionsIn(*judged) == positionCount());
    m_comparison = std::move(judged);
    freeLater(std::exchange(m_filling, nullptr));
    showResults();
}

void PairTableModel::showResults()
{
    if (rowsGoByResults())
        placeRowsAgain();
    else
        emit cellsChanged();
}

void PairTableModel::setFilter(TensorFilter filter)
{
    m_filter = std::move(filter);
    placeRowsAgain();
}

void PairTableModel::sort(int column, Qt::SortOrder order)
{
    const std::pair wanted(std::max<int>(column, Position), order);
    if (wanted == std::pair(m_sortColumn, m_sortOrder))
        return;
    std::tie(m_sortColumn, m_sortOrder) = wanted;
    placeRowsAgain();
}

double PairTableModel::sortKeyOf(const TensorPair& pair, int position) const
{
    if (m_sortColumn == Position)
        return m_executionRanks[position];
    if (m_sortColumn == Name)
        return m_nameRanks[position];
    const bool isUnpaired = pair.a == nullptr || pair.b == nullptr;
    if (m_sortColumn == Status)
        return isUnpaired ? HUGE_VAL : static_cast<double>(pair.status);
    if (m_sortColumn == Type || m_sortColumn == Bits)
        return quantizedSideOf(pair) != nullptr ? quantizedSideOf(pair)->quantized->bitsPerValue : HUGE_VAL;
    // A pair that fails comes before any that passes, since a coarser type may pass with more noise.
    if (m_sortColumn == Sqnr)
        return isUnpaired || pair.status > PairStatus::Close ? sqnrOf(pair).value_or(-1000) - 1000
                                                             : sqnrOf(pair).value_or(HUGE_VAL);
    const double metric = metricOf(pair, m_sortColumn).value_or(-HUGE_VAL);
    // The metrics are of the finite values, and a pair of two shapes has none. Neither belongs among the best.
    const bool failsUnmeasured = !pair.metrics && pair.status > PairStatus::Close;
    if (std::isnan(metric) || differsInNonFinite(pair) || failsUnmeasured || isUnpaired)
        return m_sortColumn == Cosine ? -HUGE_VAL : HUGE_VAL;
    return metric;
}

void PairTableModel::placeRows()
{
    // Equal rows stay in the order of execution either way.
    const double sign = m_sortOrder == Qt::AscendingOrder ? 1 : -1;
    std::vector<std::pair<double, int>> keyed;
    m_rows.assign(m_nameRanks.size(), -1);
    for (int position = 0; position < positionCount(); ++position) {
        withPairAt(*m_comparison, position, [&](const TensorPair& pair) {
            if (m_filter.isEmpty() || m_filter.matches(filterEntryOf(pair)))
                keyed.emplace_back(sign * sortKeyOf(pair, position), position);
        });
    }
    if (!std::ranges::is_sorted(keyed))
        std::ranges::sort(keyed);
    m_shown.clear();
    for (const auto& [key, position] : keyed) {
        m_rows[position] = static_cast<int>(m_shown.size());
        m_shown.push_back(position);
    }
}

void PairTableModel::placeRowsAgain()
{
    emit layoutAboutToBeChanged({}, VerticalSortHint);
    const std::vector<int> shownBefore = m_shown;
    placeRows();
    const QModelIndexList before = persistentIndexList();
    QModelIndexList after;
    for (const QModelIndex& index : before)
        after.append(indexOf(shownBefore[index.row()], index.column()));
    changePersistentIndexList(before, after);
    emit layoutChanged({}, VerticalSortHint);
}

TensorPair PairTableModel::pairAt(int position) const
{
    return withPairAt(*m_comparison, position, [](const TensorPair& pair) { return pair; });
}

std::optional<int> PairTableModel::positionOf(std::string_view name) const
{
    for (int position = 0; position < positionCount(); ++position) {
        if (nameAt(*m_comparison, position) == name)
            return position;
    }
    return std::nullopt;
}

int PairTableModel::rowCount(const QModelIndex& parent) const
{
    return parent.isValid() ? 0 : static_cast<int>(m_shown.size());
}

int PairTableModel::columnCount(const QModelIndex& parent) const
{
    return parent.isValid() ? 0 : ColumnCount;
}

QVariant PairTableModel::data(const QModelIndex& index, int role) const
{
    if (!index.isValid())
        return {};
    const int position = positionAt(index);
    return withPairAt(*m_comparison, position,
                      [&](const TensorPair& pair) { return cellDataOf(pair, position, index.column(), role); });
}

QVariant PairTableModel::headerData(int section, Qt::Orientation orientation, int role) const
{
    if (orientation != Qt::Horizontal)
        return {};
    if (role == Qt::TextAlignmentRole)
        return alignmentData(holdsNumbers(section));
    if (role == Qt::DisplayRole && section >= RelL2 && section < ColumnCount)
        return shown(metricColumnAt(section).title);
    if (role == Qt::DisplayRole)
        return QStringList{"#", tr("Name"), tr("Status"), tr("Type"), tr("Bits"), tr("SQNR")}.value(section);
    if (role != Qt::ToolTipRole)
        return {};
    return QStringList{tr("Execution order"),
                       tr("The name on both sides"),
                       tr("What the rule makes of the pair"),
                       tr("How the quantized side is stored"),
                       tr("Bits per weight, scales included"),
                       tr("Signal to noise in dB: −20 log₁₀ of the relative error"),
                       tr("‖B − A‖ / ‖A‖"),
                       tr("The largest relative error of a row along the last axis"),
                       tr("The largest |B − A|"),
                       tr("The mean of |B − A|"),
                       tr("The root mean square of B − A"),
                       tr("The cosine of the angle between A and B")}
        .value(section);
}

} // namespace tl
