#include "views/compare/comparison_map.h"

#include "model/browse/pair_order.h"
#include "model/browse/tensor_kinds.h"
#include "model/compare/quantization.h"
#include "model/core/display.h"
#include "views/compare/error_plot.h"
#include "views/kit/controls.h"
#include "views/kit/plain_text.h"
#include "views/plots/grid_map.h"

namespace tl {
namespace {

LayerGrid gridOfPairs(const Comparison& paired)
{
    std::vector<std::string_view> names;
    if (paired.rule == Rule::Weights)
        std::ranges::transform(paired.pairs, std::back_inserter(names), &TensorPair::name);
    return LayerGrid(names);
}

const TensorPair& gravestOf(const Comparison& comparison, const std::vector<std::size_t>& positions)
{
    const std::vector<TensorPair>& pairs = comparison.pairs;
    return pairs[*std::ranges::max_element(
        positions, {}, [&](std::size_t i) { return std::pair(pairs[i].status, pairs[i].plottedError()); })];
}

GridCell cellOfQuantized(const TensorPair& pair)
{
    GridCell cell{.name = pair.name(), .text = shown(nameOf(pair.status))};
    const Tensor* side = quantizedSideOf(pair);
    if (pair.metrics && pair.metrics->nonFiniteDifferences != 0)
        cell.text = ComparisonMap::tr("NaN or Inf on one side");
    else if (side != nullptr && sqnrOf(pair))
        cell.text = ComparisonMap::tr("%1 dB as %2").arg(shown(displaySqnr(pair)), shown(side->quantized->type));
    if (pair.status > PairStatus::Close)
        cell.tone = Tone::Bad;
    else if (pair.status == PairStatus::Identical || pair.status == PairStatus::Cast)
        cell.tone = Tone::Muted;
    else if (side != nullptr || pair.status == PairStatus::Close)
        cell.value = sqnrOf(pair);
    return cell;
}

} // namespace

ComparisonMap::ComparisonMap(QWidget* parent) : QStackedWidget(parent), m_errors(new ErrorPlot), m_changes(new GridMap)
{
    useSurface(this);
    setContentsMargins(10, 4, 10, 0);
    addWidget(m_errors);
    addWidget(m_changes);
    connect(m_errors, &ErrorPlot::pairChosen, this,
            [this](int position) { emit pairChosen(m_comparison->pairs[position].name()); });
    connect(m_changes, &GridMap::tensorChosen, this, &ComparisonMap::pairChosen);
}

ComparisonMap::Layout::Layout(const Comparison& paired)
    : grid(gridOfPairs(paired)), steps(stepStarts(paired)), isQuantized(hasQuantizedPairs(paired))
{
}

void ComparisonMap::setLayoutOfPairs(Layout made)
{
    m_grid = std::move(made.grid);
    m_isQuantized = made.isQuantized;
    m_errors->setSteps(made.steps);
}

void ComparisonMap::setComparison(const ComparisonPtr& comparison)
{
    m_comparison = comparison;

    setCurrentIndex(m_grid.isWorthShowing() ? 1 : 0);
    updateGeometry();
    if (!m_grid.isWorthShowing())
        m_errors->setComparison(comparison);
    else if (m_isQuantized)
        showSignalToNoise();
    else
        showChanges();
}

void ComparisonMap::showSignalToNoise()
{
    if (m_comparison->verdict) {
        std::vector<double> keys(m_grid.modules.size());
        for (const auto& [place, members] : m_grid.cells) {
            const TensorPair& pair = gravestOf(*m_comparison, members);
            keys[place.first] =
                std::min(keys[place.first], pair.status > PairStatus::Close ? -HUGE_VAL : -pair.plottedError());
        }
        m_grid.sortModules(keys);
    }
    std::map<GridMap::Place, GridCell> cells;
    for (const auto& [place, members] : m_grid.cells)
        cells[place] = cellOfQuantized(gravestOf(*m_comparison, members));
    m_changes->setCells(m_grid, std::move(cells), {{Tone::Muted, tr("kept")}, {Tone::Bad, tr("changed")}},
                        GridMap::Scale::Decibels);
}

void ComparisonMap::showChanges()
{
    std::map<GridMap::Place, GridCell> cells;
    for (const auto& [place, members] : m_grid.cells) {
        const TensorPair& pair = gravestOf(*m_comparison, members);
        GridCell& cell = cells[place] = {.name = pair.name(), .text = shown(nameOf(pair.status))};
        const bool seemsFrozen = pair.status == PairStatus::Pending && pair.plottedError() == 0;
        if (seemsFrozen || pair.status == PairStatus::Identical || pair.status == PairStatus::Cast) {
            cell.tone = pair.status == PairStatus::Cast ? Tone::Good : Tone::Muted;
        } else if (pair.plottedError() < HUGE_VAL) {
            cell.value = pair.plottedError();
            cell.tone = isBookkeeping(*pair.a) ? Tone::Warning : Tone::Plain;
            cell.text = tr("relative change %1").arg(shown(displayNumber(*cell.value, 3)));
        } else if (pair.status != PairStatus::Pending) {
            cell.tone = Tone::Bad;
            cell.text = shown(pair.notesText());
        }
    }
    m_changes->setCells(m_grid, std::move(cells),
                        {{Tone::Muted, tr("frozen")},
                         {Tone::Good, tr("only cast")},
                         {Tone::Bad, tr("shape or NaN")},
                         {Tone::Warning, tr("counter or mask")}});
}

void ComparisonMap::setCurrentPair(std::size_t position)
{
    m_errors->setCurrentPair(position);
    const auto cell = std::ranges::find_if(
        m_grid.cells, [&](const auto& each) { return std::ranges::binary_search(each.second, position); });
    if (cell != m_grid.cells.end())
        m_changes->setCurrent(cell->first);
}

QSize ComparisonMap::sizeHint() const
{
    return {400, currentWidget() == m_changes ? std::min(m_changes->sizeHint().height(), 290) : 200};
}

} // namespace tl
