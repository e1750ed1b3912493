#include "views/file/group_view.h"

#include "model/browse/tensor_kinds.h"
#include "model/core/display.h"
#include "views/kit/column_fitter.h"
#include "views/kit/controls.h"
#include "views/kit/figures.h"
#include "views/kit/plain_text.h"
#include "views/kit/roles.h"
#include "views/models/tensor_tree_model.h"
#include "views/plots/grid_map.h"
#include "views/plots/ridge_plot.h"

#include <QComboBox>
#include <QLabel>
#include <QStackedWidget>
#include <QStandardItemModel>
#include <QTreeView>
#include <QVBoxLayout>

namespace tl {
namespace {

QList<Figure> bytesByDtype(const TensorList& tensors)
{
    std::map<std::pair<DType, std::string_view>, Totals> byType;
    for (const Tensor* tensor : tensors) {
        if (tensor->dtype != DType::Unknown)
            byType[{tensor->dtype, tensor->typeName()}].add(*tensor);
    }
    QList<Figure> figures;
    for (const auto& [type, totals] : byType) {
        const bool isQuantized = type.second != info(type.first).name && totals.elements != 0;
        figures.append(
            typeFigure(type.second, totals.bytes, isQuantized ? std::optional(totals.bitsPerValue()) : std::nullopt));
    }
    return figures;
}

LayerGrid gridOfTensors(const TensorList& tensors)
{
    std::vector<std::string_view> names;
    names.reserve(tensors.size());
    for (const Tensor* tensor : tensors)
        names.push_back(tensor->name);
    return LayerGrid(names);
}

enum class Statistic : std::uint8_t { Std, MaxAbs, Zeros, NonFinite };

std::optional<double> valueOf(Statistic statistic, const Summary& summary)
{
    if (statistic == Statistic::NonFinite)
        return static_cast<double>(summary.nan + summary.inf());
    if (!summary.finite)
        return std::nullopt;
    if (statistic == Statistic::Zeros)
        return 100 * static_cast<double>(summary.zeros) / static_cast<double>(summary.count);
    return statistic == Statistic::Std ? summary.finite->std : rangeOf(*summary.finite).magnitude();
}

GridCell cellOf(const Tensor& tensor, const Digest* digest, Statistic statistic)
{
    if (digest == nullptr || !digest->summary)
        return {.name = tensor.name,
                .text = digest == nullptr ? GroupView::tr("not scanned yet") : GroupView::tr("no values")};
    const std::uint64_t faults = digest->summary->nan + digest->summary->inf();
    const auto value = valueOf(statistic, *digest->summary);
    Tone tone = Tone::Plain;
    if (statistic != Statistic::NonFinite && faults != 0)
        tone = Tone::Bad;
    else if (statistic != Statistic::NonFinite && isBookkeeping(tensor))
        tone = Tone::Warning;
    return {value, tone, tensor.name,
            shown((value ? displayNumber(*value) : "no finite value") +
                  (faults != 0 ? ", " + groupDigits(faults) + " not finite" : ""))};
}

} // namespace

GroupView::GroupView(QWidget* parent)
    : QWidget(parent),
      m_totals(new FigureGrid(tr("Totals"), FigureGrid::Form::Row)),
      m_stack(new QStackedWidget),
      m_members(new QStandardItemModel(this)),
      m_statistic(makeChoice(tr("Statistic"), {tr("Std"), tr("Max abs"), tr("Zeros, in %"), tr("NaN and Inf")})),
      m_map(new GridMap),
      m_ridgeTitle(makeHeading(1.0)),
      m_ridges(new RidgePlot)
{
    useSurface(this);
    m_stack->addWidget(makeMemberList());
    m_stack->addWidget(makeLayerPage());
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(paneMargin, 8, paneMargin, 4);
    layout->setSpacing(2);
    layout->addWidget(m_totals);

    layout->addSpacing(4);
    layout->addWidget(m_stack, 1);

    connect(m_statistic, &QComboBox::activated, this, &GroupView::showCells);
    connect(m_map, &GridMap::tensorChosen, this, &GroupView::tensorChosen);
    connect(m_map, &GridMap::moduleChanged, this, &GroupView::chooseRidges);
    connect(m_ridges, &RidgePlot::ridgeChosen, this,
            [this](int ridge) { emit tensorChosen(m_ridgeTensors.at(ridge)->name); });
}

QWidget* GroupView::makeMemberList()
{
    m_members->setHorizontalHeaderLabels({tr("Largest members"), tr("Size"), tr("Share")});
    for (const int column : {1, 2})
        m_members->horizontalHeaderItem(column)->setData(alignmentData(true), Qt::TextAlignmentRole);
    QTreeView* members = makeList(tr("Largest members"), m_members);
    members->setSelectionMode(QAbstractItemView::NoSelection);
    new ColumnFitter(members, {.stretching = 2});
    return members;
}

QWidget* GroupView::makeLayerPage()
{
    QLabel* title = makeHeading(1.0, tr("Modules by layer"));
    m_ridgeTitle->setToolTip(tr("Click a module's name above to see its distributions"));
    auto* page = new QWidget;
    auto* layout = new QGridLayout(page);
    layout->setContentsMargins({});
    layout->setVerticalSpacing(2);
    layout->addWidget(title, 0, 0);
    layout->addWidget(m_statistic, 0, 1);
    layout->addWidget(m_map, 1, 0, 1, 2);
    layout->addWidget(m_ridgeTitle, 2, 0, 1, 2);
    layout->addWidget(m_ridges, 3, 0, 1, 2);
    layout->setColumnStretch(0, 1);
    layout->setRowStretch(3, 1);
    m_ridges->setMinimumHeight(150);
    return page;
}

void GroupView::showGroup(const TensorTreeModel& model, const QModelIndex& group)
{
    m_model = &model;
    m_group = group;
    if (TensorList tensors = model.tensorsAt({group}); tensors != m_tensors) {
        m_tensors = std::move(tensors);
        m_grid = LayerGrid({});
        m_dtypeSizes.clear();
        chooseRidges();
        emit layoutNeeded();
    }
    showMembers();
    refresh();
}

GroupView::Layout::Layout(const TensorList& tensors) : grid(gridOfTensors(tensors)), dtypeSizes(bytesByDtype(tensors))
{
}

void GroupView::showLayout(Layout made)
{
    m_grid = std::move(made.grid);
    m_dtypeSizes = std::move(made.dtypeSizes);
    m_stack->setCurrentIndex(m_grid.isWorthShowing() ? 1 : 0);
    refresh();
    // The largest module tends to be the one of interest.
    const auto largest = std::ranges::max_element(
        m_grid.cells, {}, [&](const auto& cell) { return m_tensors[cell.second.front()]->listedBytes(); });
    if (largest != m_grid.cells.end())
        m_map->setCurrent(largest->first);
    chooseRidges();
}

void GroupView::clear()
{
    m_model = nullptr;
    m_tensors.clear();
    m_ridgeTensors.clear();
    m_grid = LayerGrid({});
    m_stack->setCurrentIndex(0);
    m_ridges->setRidges({}, {});
}

void GroupView::showCells()
{
    const auto statistic = static_cast<Statistic>(m_statistic->currentIndex());
    std::map<GridMap::Place, GridCell> cells;
    for (const auto& [place, members] : m_grid.cells) {
        // Experts share a cell, which shows the one that stands out.
        const auto rank = [&](std::size_t member) {
            const Digest* digest = m_model->digestOf(m_tensors[member]);
            static const Summary unknown;
            const Summary& summary = digest != nullptr && digest->summary ? *digest->summary : unknown;
            return std::pair(summary.nan + summary.inf() != 0, valueOf(statistic, summary));
        };
        const Tensor* tensor = m_tensors[*std::ranges::max_element(members, {}, rank)];
        cells[place] = cellOf(*tensor, m_model->digestOf(tensor), statistic);
    }
    m_map->setCells(m_grid, std::move(cells),
                    {{Tone::Bad, tr("NaN or Inf")}, {Tone::Warning, tr("counter, mask or random state")}});
}

void GroupView::chooseRidges()
{
    constexpr std::size_t mostRidges = 128;
    std::vector<std::string> layers;
    m_ridgeTensors.clear();
    for (const auto& [place, members] : m_grid.cells) {
        if (m_grid.isWorthShowing() && place.first == m_map->currentModule() &&
            m_tensors[members.front()]->unavailable.empty() && m_ridgeTensors.size() < mostRidges) {
            m_ridgeTensors.push_back(m_tensors[members.front()]);
            layers.push_back(m_grid.layers[place.second]);
            m_ridgeTitle->setText(tr("%1 across layers").arg(shown(m_grid.modules[place.first])));
        }
    }
    m_ridgeLabels = shortLayerNames(layers);
    m_ridges->setRidges({}, {});
    emit ridgesNeeded();
}

void GroupView::showRidges(const std::vector<Histogram>& histograms)
{
    if (histograms.size() == m_ridgeTensors.size())
        m_ridges->setRidges(m_ridgeLabels, histograms);
}

void GroupView::refresh()
{
    const TensorRow row = m_model->rowAt(m_group);
    m_totals->setVisible(row.rollup.totals.tensors != 0);
    m_totals->setFigures(m_dtypeSizes + QList{faultFigure(tr("NaN found"), row.rollup.nan, Tone::Bad),
                                              faultFigure(tr("Inf found"), row.rollup.inf, Tone::Warning),
                                              faultFigure(tr("Unreadable"), row.rollup.unreadable, Tone::Bad)});
    showCells();
}

void GroupView::showMembers()
{
    const std::uint64_t allBytes = m_model->rowAt(m_group).rollup.totals.bytes;

    constexpr std::size_t mostMembers = 100;
    std::vector<std::pair<std::uint64_t, std::string_view>> members;
    for (int i = 0; i < m_model->rowCount(m_group); ++i) {
        const TensorRow member = m_model->rowAt(m_model->index(i, 0, m_group));
        members.emplace_back(member.rollup.totals.bytes, member.label);
    }
    std::ranges::stable_sort(members, [](const auto& a, const auto& b) { return a.first > b.first; });
    members.resize(std::min(members.size(), mostMembers));
    m_members->setRowCount(0);
    for (const auto& [bytes, label] : members) {
        const QList<QStandardItem*> cells{new QStandardItem(shown(label)),
                                          new QStandardItem(shown(displayBytes(bytes))),
                                          new QStandardItem(shown(displayShare(bytes, allBytes)))};
        cells[1]->setData(alignmentData(true), Qt::TextAlignmentRole);
        cells[2]->setData(alignmentData(true), Qt::TextAlignmentRole);
        cells[2]->setData(bytes == 0 ? 0 : static_cast<double>(bytes) / static_cast<double>(allBytes), BarRole);
        m_members->appendRow(cells);
    }
}

} // namespace tl
